"""Reads what `parse` is given."""
