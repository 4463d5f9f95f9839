"""Work on the data folder of a stopped server."""
