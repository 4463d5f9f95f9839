"""Lineage from SQL: scripts, logged queries, and the `sql` facet of OpenLineage events."""
