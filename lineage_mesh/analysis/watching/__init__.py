"""The changes that each stretch of the journal made.

Nothing is stored for watchers. Their changes are worked out when they read, from the facts after their
cursor and the graph's history, so a reader costs no memory while it is away and ingest pays nothing.
"""
