"""Rewrites what sqlglot cannot parse into what it can, with the same lineage."""
