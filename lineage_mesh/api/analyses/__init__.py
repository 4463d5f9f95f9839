"""The analyses that node and aggregator serve, a module for each proto service."""

from lineage_mesh.api.analyses import annotations, changes, impact, incidents, quality, tags, usage

OPERATIONS = tuple(
    operation
    for module in (annotations, changes, impact, incidents, quality, tags, usage)
    for operation in module.OPERATIONS
)
