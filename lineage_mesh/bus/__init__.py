"""The message bus between regions and aggregators."""
