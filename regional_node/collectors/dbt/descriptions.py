"""What a manifest and a catalog say of a node, beside its lineage."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from lineage_mesh.model.facts import AssetDescription, Field, Name, Owners, Tags
from lineage_mesh.model.names import column_key
from lineage_mesh.sql.results import Column
from regional_node.collectors.dbt.artifacts import Catalog, CatalogTable, Contact, Documented, Node, words
from regional_node.collectors.dbt.project import Project, dotted

_VIEWS = ("view", "materialized_view", "dynamic_table")
_STATISTICS = {
    "row_count": "rows",
    "num_rows": "rows",
    "rows": "rows",
    "bytes": "bytes",
    "num_bytes": "bytes",
}


def catalogued(project: Project, catalog: Catalog | None) -> dict[str, CatalogTable]:
    """By id, the catalog's entries that are of the same tables as the manifest's."""
    return {
        unique_id: table
        for unique_id, table in (catalog.tables if catalog else {}).items()
        if unique_id in project.tables
        and table.columns
        and f".{project.tables[unique_id].name}".lower().endswith(
            f".{dotted(table.metadata.schema, table.metadata.name)}".lower()
        )
    }


def catalog_columns(table: CatalogTable) -> tuple[Column, ...]:
    ordered = sorted(table.columns.values(), key=lambda column: column.index)
    return tuple(Column(each.name, each.type, each.comment or None) for each in ordered if each.name)


def statistics(table: CatalogTable | None) -> tuple[tuple[str, int], ...]:
    figures = {
        _STATISTICS[key]: each.value
        for key, each in (table.stats if table else {}).items()
        if key in _STATISTICS
    }
    return tuple(sorted((name, int(value)) for name, value in figures.items() if is_count(value)))


def is_count(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**63


def describe(
    project: Project, node: Node, name: Name, columns: Sequence[Column] | None, table: CatalogTable | None
) -> AssetDescription:
    """`columns` are all that the table has. What is left empty is deleted, as a manifest is whole."""
    comment = table.metadata.comment if table else None
    return AssetDescription(
        b"",
        name,
        _fields(node, columns, table) if columns else None,
        kind=_kind(node),
        description=node.description or comment or "",
        owners=owners(project, node),
        tags=(
            *tags(node),
            *(tag for each in node.columns.values() for tag in tags(each, _unquoted(each.name))),
        ),
    )


def documented_fields(node: Node) -> tuple[Field, ...]:
    return tuple(
        Field(_unquoted(each.name), each.data_type, each.description or None)
        for each in node.columns.values()
        if _unquoted(each.name)
    )


def owners(project: Project, node: Node) -> Owners:
    named = _meta(node).get("owner")
    listed = words(named) if isinstance(named, str | list) else []
    found: list[tuple[str, str | None]] = [(each, None) for each in listed]
    found += _contacts(node.owner)
    group = project.groups.get(node.config.group or "")
    return tuple(dict.fromkeys((*found, *_contacts(group.owner if group else None))))


def tags(subject: Documented, column: str | None = None) -> Tags:
    """In the form that dbt's OpenLineage events give them."""
    labels = dict.fromkeys((*words(subject.tags), *words(subject.config.tags)), "true")
    labels |= {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in _meta(subject).items()
    }
    if isinstance(subject, Node) and subject.resource_type == "exposure":
        labels |= {
            key: value for key, value in (("type", subject.type), ("maturity", subject.maturity)) if value
        }
    return tuple((key, value, column) for key, value in labels.items())


def _meta(subject: Documented) -> dict[str, Any]:
    inherited = subject.source_meta if isinstance(subject, Node) else None
    return (inherited or {}) | (subject.meta or {}) | (subject.config.meta or {})


def _contacts(contact: Contact | None) -> Iterator[tuple[str, str | None]]:
    if contact and contact.name:
        yield contact.name, None
    yield from ((address, "email") for address in words(contact.email if contact else None))


def _kind(node: Node) -> str | None:
    if node.resource_type == "exposure":
        return "model" if node.type == "ml" else "dashboard"
    if node.resource_type == "source":
        return None
    return "view" if node.config.materialized in _VIEWS else "table"


def _fields(node: Node, columns: Sequence[Column], table: CatalogTable | None) -> tuple[Field, ...]:
    documented = {column_key(each.path): each for each in documented_fields(node)}
    stored = {column_key(each.name): each for each in (catalog_columns(table) if table else ())}
    fields: dict[str, Field] = {}
    for column in columns:
        key = column_key(column.name)
        real, said = stored.get(key, Column(column.name)), documented.get(key, Field(key))
        fields.setdefault(
            key, Field(real.name, real.type or said.type or column.type, said.description or real.description)
        )
    # The members of structs, which some catalogs list and some people document.
    members = {
        key: Field(each.name, each.type, each.description) for key, each in stored.items()
    } | documented
    fields |= {
        key: each for key, each in members.items() if key not in fields and key.partition(".")[0] in fields
    }
    return tuple(fields.values())


def _unquoted(name: str) -> str:
    return name.strip('"`[] ')
