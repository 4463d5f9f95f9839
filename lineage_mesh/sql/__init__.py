"""Table and column lineage from SQL scripts."""
