"""Reads the lists of jobs that schedulers print."""
