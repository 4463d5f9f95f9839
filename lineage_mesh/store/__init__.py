"""The journal, the fold over it, and the graph stores."""
