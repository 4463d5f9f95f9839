"""Turn what producers send into facts."""
