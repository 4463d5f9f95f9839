"""Walks and reports over a view of the graph."""
