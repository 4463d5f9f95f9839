"""OpenLineage run, job and dataset events."""
