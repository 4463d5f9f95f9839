"""The columns that dbt adds to a snapshot's query."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from lineage_mesh.model.names import column_key
from lineage_mesh.sql.results import Column, Edge, Output
from regional_node.collectors.dbt.artifacts import Config, words

_Use = tuple[Literal["direct", "indirect"], str]
_COPIED: _Use = ("direct", "transformation")
_DECIDING: _Use = ("indirect", "condition")


def with_history_columns(output: Output, config: Config) -> Output:
    keys, stamps = words(config.unique_key), words(config.updated_at)
    checked = list(output.written) if config.check_cols == "all" else words(config.check_cols)
    versioned = {_COPIED: stamps, _DECIDING: checked}
    added = {
        "dbt_scd_id": {_COPIED: keys + stamps},
        "dbt_updated_at": versioned,
        "dbt_valid_from": versioned,
        "dbt_valid_to": {_COPIED: stamps, _DECIDING: keys + checked},
    }
    if config.hard_deletes == "new_record":
        added["dbt_is_deleted"] = {_DECIDING: keys}
    renamed = config.snapshot_meta_column_names or {}
    names = [renamed.get(column) or column for column in added]
    edges = [
        Edge(edge.source, edge.source_column, name, *_through(edge, use), masking=column == "dbt_scd_id")
        for name, (column, uses) in zip(names, added.items(), strict=True)
        for use, expressions in uses.items()
        for edge in _edges_into(output, expressions)
    ]
    fed = {edge.target_column for edge in edges}
    return replace(
        output,
        edges=(*output.edges, *edges),
        written=(*output.written, *names),
        sourceless=(*output.sourceless, *(name for name in names if name not in fed and not output.stars)),
        schema=output.schema and (*output.schema, *map(Column, names)),
    )


def _through(edge: Edge, use: _Use) -> tuple[Literal["direct", "indirect"], tuple[str, ...]]:
    return (use[0], (use[1],)) if edge.kind == "direct" else (edge.kind, edge.subtypes)


def _edges_into(output: Output, expressions: Iterable[str]) -> Iterator[Edge]:
    """Into the query's columns that the settings name. A setting may be an expression over several."""
    for expression in expressions:
        unquoted = re.sub(r"'[^']*'", " ", expression)
        named = {column_key(each) for each in (expression, *re.findall(r"\w+", unquoted))}
        found = [
            edge for edge in output.edges if edge.target_column and column_key(edge.target_column) in named
        ]
        yield from found
        if not found and re.fullmatch(r"\w+", expression):
            yield from (Edge(table, expression, expression, "direct", ()) for table in output.stars)
