"""The graph as a file, made a piece at a time."""
