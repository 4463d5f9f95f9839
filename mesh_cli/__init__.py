"""The lineage-mesh command."""
