"""Dataset facets, as descriptions and as measurements."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from lineage_mesh.model import facts
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import Assertion, AssetDescription, Field, Name, Symlink
from lineage_mesh.model.names import last_segment, place_of
from regional_node.collectors.collected import Packed, checked_name, pack
from regional_node.collectors.openlineage import spec
from regional_node.collectors.openlineage.spec import FacetReader

DESCRIBING_FACETS = ("schema", "symlinks", "datasetType", "dbt_model", "documentation", "ownership", "tags")
_KINDS = {
    "table": "table", "incremental": "table", "snapshot": "table", "seed": "table",
    "view": "view", "materialized_view": "view", "file": "path", "topic": "topic", "stream": "topic",
    "model": "model", "dashboard": "dashboard", "report": "dashboard",
}  # fmt: skip
_MAX_PARTITIONS = 100


class Described(NamedTuple):
    content: Packed
    name: Name
    aliases: tuple[Name, ...]
    phantom: bool  # dbt names tables that it never makes: an ephemeral model's, and one for a test's failures

    def columns(self) -> list[str]:
        description = facts.decode(self.content.body)
        assert isinstance(description, AssetDescription)
        return [field.path for field in description.columns or ()]


def dataset_name(namespace: str, name: str, job: str, field: str) -> Name:
    checked = checked_name(namespace, name, field)
    # Flink's in-memory catalog lasts as long as the job.
    return msgspec.structs.replace(checked, scope=job) if name.startswith("default_catalog.") else checked


def describe(name: Name, facets: FacetReader, job: str, default_tags: facts.Tags | None) -> Described:
    schema = facets.get("schema", spec.Schema)
    columns = (
        tuple(_flatten(schema.fields or [], "")) if schema and (schema.fields or schema.deleted) else None
    )
    sent, symlinks = name, _symlinks(facets, job)
    aliases = tuple(link.name for link in symlinks or ())
    if symlinks:
        tables = (link.name for link in symlinks if not link.is_location)
        name = _located(name, next(tables, None))
        symlinks = tuple(
            Symlink(_located(link.name, sent), True) if link.is_location else link for link in symlinks
        )
    dbt = (facets.get("dbt_model", spec.DbtModel) or spec.DbtModel()).config or {}
    stated = (facets.get("datasetType", spec.DatasetType) or spec.DatasetType()).dataset_type
    kind = _KINDS.get(str(stated or dbt.get("materialized")).lower())
    labels = tags(facets)
    description = AssetDescription(
        b"", name, columns, symlinks, kind, documentation(facets), owners(facets),
        default_tags if labels is None else labels,
    )  # fmt: skip
    built_as = dbt.get("materialized")
    phantom = built_as == "ephemeral" or (built_as == "test" and not dbt.get("store_failures"))
    return Described(pack(description), name, (sent, *aliases), phantom)


def _located(path: Name, table: Name | None) -> Name:
    if table is None or not place_of(path.namespace).holds_paths or place_of(table.namespace).holds_paths:
        return path
    return msgspec.structs.replace(path, table=last_segment(table.name))


def documentation(facets: FacetReader) -> str | None:
    facet = facets.get("documentation", spec.Documentation)
    return None if facet is None else facet.description or ""


def owners(facets: FacetReader) -> facts.Owners | None:
    facet = facets.get("ownership", spec.Ownership)
    return None if facet is None else tuple((owner.name, owner.type) for owner in facet.owners or ())


def tags(facets: FacetReader) -> facts.Tags | None:
    facet = facets.get("tags", spec.Tags)
    if facet is None:
        return None
    kept = [tag for tag in facet.tags or () if tag.source != "OPENLINEAGE_CLIENT"]
    if facet.tags and not kept:
        return None
    return tuple((tag.key, _tag_value(tag.value), tag.field or None) for tag in kept)


def _tag_value(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else str(value).lower()


def _flatten(fields: list[spec.SchemaField], prefix: str) -> Iterator[Field]:
    for field in fields:
        yield Field(prefix + field.name, field.type, field.description or None, field.nullable)
        if field.fields:
            yield from _flatten(field.fields, f"{prefix}{field.name}.")


def _symlinks(facets: FacetReader, job: str) -> tuple[Symlink, ...] | None:
    facet = facets.get("symlinks", spec.Symlinks)
    if facet is None or facet.deleted:
        return None if facet is None else ()
    links = []
    for index, each in enumerate(facet.identifiers or ()):
        try:
            name = dataset_name(
                each.namespace, each.name, job, f"{facets.field}.symlinks.identifiers[{index}]"
            )
            links.append(Symlink(name, (each.type or "").upper() == "LOCATION"))
        except InvalidInputError as error:
            facets.ignore(error)
    return tuple(links) or None


def assertions(facets: FacetReader) -> tuple[Assertion, ...]:
    facet = facets.get("dataQualityAssertions", spec.Assertions)
    return tuple(
        Assertion(each.name or each.assertion or "unnamed", each.success, each.column or None, each.severity)
        for each in (facet.assertions or () if facet else ())
    )


def statistics(facets: FacetReader) -> tuple[tuple[str, int], ...]:
    """Counts only: a column's minimum or sum would be data."""
    figures: dict[str, float | None] = {}
    for key in ("dataQualityMetrics", "outputStatistics"):
        if facet := facets.get(key, spec.Statistics):
            size = facet.size if facet.bytes is None else facet.bytes
            figures.update(rows=facet.row_count, bytes=size, files=facet.file_count)
            for column, metrics in (facet.column_metrics or {}).items():
                if metrics is not None:
                    figures[f"nulls:{column}"] = metrics.null_count
                    figures[f"distinct:{column}"] = metrics.distinct_count
    return tuple(
        (name, int(value)) for name, value in figures.items() if value is not None and 0 <= value < 2**63
    )


def partitions(facets: FacetReader) -> tuple[str, ...]:
    facet = facets.get("subset", spec.Subset)
    condition = facet and (facet.output_condition or facet.input_condition)
    listed = (condition.partitions or [] if condition else [])[:_MAX_PARTITIONS]
    return tuple("/".join(f"{k}={v}" for k, v in (each.dimensions or {}).items())[:256] for each in listed)
