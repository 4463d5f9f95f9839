"""A whole mesh on one machine, loaded with an example company."""
