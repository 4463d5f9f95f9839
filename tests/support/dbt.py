"""Short ways to write dbt's artifacts, for a project called shop. Times are hours after the start of 2025."""

from tests.support.events import at

INT = "integer"


def _metadata(kind, version, hours, invocation):
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v{version}.json",
        "generated_at": at(hours).isoformat(),
        "invocation_id": invocation or f"call-{hours}",
    }


def node(unique_id, sql=None, *parents, schema=None, compiled=True, config=None, **more):
    """An id is written without its package, as "model.orders"."""
    kind, *_, name = unique_id.split(".")
    return {
        "unique_id": full_id(unique_id),
        "resource_type": kind,
        "name": name,
        "database": "dw",
        "schema": schema or ("raw" if kind == "source" else "main"),
        "checksum": {"checksum": sql},
        "config": {"materialized": "table" if kind == "model" else kind, **(config or {})},
        "depends_on": {"nodes": list(map(full_id, parents))},
        **({"compiled_code": sql} if compiled and sql else {}),
        **more,
    }


def full_id(short):
    return short.replace(".", ".shop.", 1)


def manifest(hours, *nodes, invocation=None, version=12):
    sections = {"nodes": {}, "macros": {"macro.dbt.unread": {}}}
    for each in nodes:
        kind = each["resource_type"]
        section = "nodes" if kind in ("model", "seed", "snapshot", "test") else f"{kind}s"
        sections.setdefault(section, {})[each["unique_id"]] = each
    metadata = _metadata("manifest", version, hours, invocation) | {"adapter_type": "postgres"}
    return {"metadata": metadata | ({"project_name": "shop"} if version >= 10 else {}), **sections}


def catalog(hours, *tables):
    """A table is a node and its columns."""
    sections = {"nodes": {}, "sources": {}}
    for each, *columns in tables:
        sections["sources" if each["resource_type"] == "source" else "nodes"][each["unique_id"]] = {
            "metadata": {key: each[key] for key in ("database", "schema", "name")},
            "columns": {
                name: {"name": name, "index": columns.index(name), "type": INT} for name in sorted(columns)
            },
            "stats": {"row_count": {"value": 7.0}, "has_stats": {"value": True}},
        }
    return {"metadata": _metadata("catalog", 1, hours, None), **sections}


def results(hours, statuses, *, invocation=None, command="build", **more):
    """The runs end at `hours`, and began a tenth of an hour before."""
    timing = [{"started_at": at(hours - 0.1).isoformat(), "completed_at": at(hours).isoformat()}]
    listed = [
        {"unique_id": full_id(key), "status": status, "timing": [] if status == "skipped" else timing, **more}
        for key, status in statuses.items()
    ]
    return {
        "metadata": _metadata("run-results", 6, hours, invocation),
        "args": {"which": command},
        "results": listed,
    }


def lineage(node, level="column", reporter="dbt"):
    """The edges that one source reports, as text: > is direct and ~ indirect."""

    def short(ref):
        return ref.name.rpartition(".")[2] + (f".{ref.column}" if ref.column else "")

    def arrow(edge):
        return "~" if edge.kind == "indirect" and level == "column" else ">"

    return sorted(
        {
            f"{short(edge.source)} {arrow(edge)} {short(edge.target)}"
            for edge in node.client.edges(level)
            if reporter in (None, edge.reported_by)
        }
    )
