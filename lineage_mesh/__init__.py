"""Cross-region, column-level data lineage. Start with `lineage_mesh.client.LineageClient`."""

__version__ = "0.1.0"
