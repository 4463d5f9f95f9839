"""Dataset facets, as descriptions and as measurements."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from lineage_mesh.model import facts
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import Assertion, AssetDescription, Field, Name, Symlink
from lineage_mesh.model.names import MAX_NAME_LENGTH, last_segment, place_of
from regional_node.collectors.collected import Packed, checked_name, pack
from regional_node.collectors.openlineage import spec
from regional_node.collectors.openlineage.spec import FacetReader

DESCRIBING_FACETS = ("schema", "symlinks", "datasetType", "dbt_model", "documentation", "ownership", "tags")
_KINDS = {
    "table": "table", "incremental": "table", "snapshot": "table", "seed": "table",
    "view": "view", "materialized_view": "view", "file": "path", "topic": "topic", "stream": "topic",
    "model": "model", "dashboard": "dashboard", "report": "dashboard",
}  # fmt: skip
ASSERTING_FACETS = ("dataQualityAssertions", "greatExpectations_assertions")
_VERDICTS = {"pass": True, "fail": False, "warn": False}
_DBT_TEST_ID = re.compile(r"^test\.\w+\.(\w+)(?:\.[0-9a-f]+)?$")
_MAX_PARTITIONS = 100
_MAX_SCHEMA_CHARACTERS = 32 << 20
_LONG_PATH = f"has a column whose dotted path is longer than {MAX_NAME_LENGTH} characters"
_LONG_SCHEMA = f"has over {_MAX_SCHEMA_CHARACTERS >> 20} MiB of column paths"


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
    columns = _columns(facets)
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


def _columns(facets: FacetReader) -> tuple[Field, ...] | None:
    schema = facets.get("schema", spec.Schema)
    if schema is None or not (schema.fields or schema.deleted):
        return None
    columns: list[Field] = []
    # Each nested field repeats the names around it, so a small facet can stand for any amount of text.
    pending, characters = [("", iter(schema.fields or ()))], 0
    while pending:
        prefix, fields = pending[-1]
        for field in fields:
            path = prefix + field.name
            characters += len(path)
            if len(path) > MAX_NAME_LENGTH or characters > _MAX_SCHEMA_CHARACTERS:
                reason = _LONG_PATH if len(path) > MAX_NAME_LENGTH else _LONG_SCHEMA
                facets.ignore(InvalidInputError(reason, field=f"{facets.field}.schema"))
                return None
            columns.append(Field(path, field.type, field.description or None, field.nullable))
            if field.fields:
                pending.append((f"{path}.", iter(field.fields)))
                break
        else:
            pending.pop()
    return tuple(columns)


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
    sent = (facets.get(key, spec.Assertions) for key in ASSERTING_FACETS)
    return _worst_of_each(
        Assertion(
            it.name or it.assertion or it.expectation_type or "unnamed",
            it.success,
            it.column or None,
            it.severity,
        )
        for facet in sent
        if facet
        for it in facet.assertions or ()
    )


def run_tests(facets: FacetReader) -> tuple[Assertion, ...]:
    """The results that a run gives without saying of which dataset."""
    facet = facets.get("test", spec.TestResults) or spec.TestResults()
    return _worst_of_each(
        Assertion(_DBT_TEST_ID.sub(r"\1", each.name), _VERDICTS[each.status.lower()], None, each.severity)
        for each in facet.tests or ()
        if each.status.lower() in _VERDICTS
    )


def _worst_of_each(results: Iterable[Assertion]) -> tuple[Assertion, ...]:
    """A name and a column are all that tell checks apart, so a pass must not hide a namesake's failure."""
    worst: dict[tuple[str, str | None], Assertion] = {}
    for each in results:
        if worst.setdefault((each.name, each.column), each).success > each.success:
            worst[each.name, each.column] = each
    return tuple(worst.values())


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
