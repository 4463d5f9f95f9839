"""Short ways to write OpenLineage events. Times are hours after the start of 2025."""

from datetime import UTC, datetime, timedelta

DB = "postgres://db.example.com:5432"
HIVE = "hive://metastore:9083"


def at(hours):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=hours)


def dataset(
    name, namespace=DB, *, schema=None, lineage=None, symlink=None, lifecycle=None, renamed=None, **facets
):
    """`lineage` maps each column to its inputs, as `field` writes them or as "table.column"."""
    if schema is not None:
        facets["schema"] = {"fields": [{"name": column, "type": "text"} for column in schema]}
    if lineage is not None:
        fields = {
            column: {"inputFields": [_input(each, namespace) for each in inputs]}
            for column, inputs in lineage.items()
        }
        facets["columnLineage"] = {"fields": fields}
    if symlink is not None:
        facets["symlinks"] = {"identifiers": [{"namespace": symlink[0], "name": symlink[1], "type": "TABLE"}]}
    if lifecycle is not None:
        facets["lifecycleStateChange"] = {"lifecycleStateChange": lifecycle}
    if renamed is not None:
        previous = {"namespace": namespace, "name": renamed}
        facets["lifecycleStateChange"] = {"lifecycleStateChange": "RENAME", "previousIdentifier": previous}
    return {"namespace": namespace, "name": name, "facets": facets}


def field(dotted, *transformations, namespace=DB, expression=""):
    """A transformation is written "DIRECT/IDENTITY"."""
    name, _, column = dotted.rpartition(".")
    steps = [
        dict(zip(("type", "subtype"), each.split("/"), strict=True), description=expression)
        for each in transformations
    ]
    return {"namespace": namespace, "name": name, "field": column, "transformations": steps}


def _input(given, namespace):
    return field(given, namespace=namespace) if isinstance(given, str) else given


def run_event(
    job,
    hours,
    inputs=(),
    outputs=(),
    kind="COMPLETE",
    *,
    run=None,
    parent=None,
    run_facets=None,
    **job_facets,
):
    facets = dict(run_facets or {})
    if parent is not None:
        facets["parent"] = {"run": {"runId": parent}, "job": {"namespace": "jobs", "name": "scheduler"}}
    return {
        "eventTime": at(hours).isoformat(),
        "eventType": kind,
        "producer": "https://example.com/tests",
        "run": {"runId": run or f"{job}@{hours}", "facets": facets},
        "job": {"namespace": "jobs", "name": job, "facets": job_facets},
        "inputs": [dataset(each) if isinstance(each, str) else each for each in inputs],
        "outputs": [dataset(each) if isinstance(each, str) else each for each in outputs],
    }


def job_event(job, hours, inputs, outputs):
    return {
        key: value
        for key, value in run_event(job, hours, inputs, outputs).items()
        if key not in ("run", "eventType")
    }


def dataset_event(hours, subject):
    return {"eventTime": at(hours).isoformat(), "producer": "https://example.com/tests", "dataset": subject}


def drop(name, hours, namespace=DB):
    return run_event(
        "drop", hours, outputs=[dataset(name, namespace, lifecycle="DROP")], run=f"drop {name}@{hours}"
    )


def rename(old, new, hours):
    return run_event("rename", hours, outputs=[dataset(new, renamed=old)], run=f"rename {old}@{hours}")


def copy(job, hours, source, target, *columns, namespace=DB, **more):
    """A run that copies columns by name."""
    output = dataset(
        target, namespace, schema=columns, lineage={each: [f"{source}.{each}"] for each in columns}
    )
    return run_event(job, hours, [dataset(source, namespace)], [output], **more)


STREAMING = {"processingType": "STREAMING", "integration": "FLINK"}
