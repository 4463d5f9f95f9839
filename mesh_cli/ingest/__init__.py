"""Sends files to a regional node."""
