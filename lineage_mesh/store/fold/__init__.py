"""Folds facts into assets, runs, timelines and identity, in a file that can always be rebuilt."""
