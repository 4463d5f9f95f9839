"""The global aggregator: follows every region and stitches them into one graph."""
