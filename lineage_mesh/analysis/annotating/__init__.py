"""Turns a request to annotate into facts, and lists what has been said."""
