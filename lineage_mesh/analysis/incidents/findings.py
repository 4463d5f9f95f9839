"""A diagnosis in words."""

from lineage_mesh.model.answers import Ref, Summary
from lineage_mesh.model.changes import Change, ChangeKind
from lineage_mesh.model.incidents import CauseKind, RootCause

VALUES_NOTE = (
    "A change in values alone is outside lineage: "
    "bad rows that came with no failure and no change of schema, SQL or edges cannot be seen here."
)
NO_RUNS_NOTE = "No run is known to have written it or its inputs, so it may be late without showing here."
_PHRASES = {
    ChangeKind.ASSET_RENAMED: "was renamed to {after}",
    ChangeKind.ASSET_DROPPED: "was dropped",
    ChangeKind.SQL_CHANGED: "began to be made by other SQL",
    ChangeKind.COLUMN_ADDED: "was added",
    ChangeKind.COLUMN_REMOVED: "was removed",
    ChangeKind.COLUMN_CHANGED: "changed from {before} to {after}",
    ChangeKind.EDGE_ADDED: "began to draw on {source}",
    ChangeKind.EDGE_REMOVED: "stopped drawing on {source}",
    ChangeKind.EDGE_CHANGED: "began to draw on {source} in another way",
}


def change_phrase(change: Change) -> str:
    source = _dotted(change.edge.source) if change.edge else ""
    values = {"before": change.before or "unknown", "after": change.after or "unknown", "source": source}
    return _PHRASES[ChangeKind(change.kind)].format(**values)


def finding(first: RootCause | None, *, is_likely: bool, is_endpoint: bool) -> str:
    if first is None:
        nothing = "no failed or late run, failed check or change was found upstream."
        return f"Nothing points to the data: {nothing}" if is_endpoint else nothing.capitalize()
    is_of_job = first.job is not None and first.kind in (CauseKind.FAILED_RUN, CauseKind.LATE_RUN)
    subject = first.job if first.job and is_of_job else first.asset
    name = subject.name if is_of_job else _dotted(first.asset)
    lead = ("Data is a likely cause" if is_endpoint else "Likely cause") if is_likely else "Possible cause"
    owners = ", ".join(owner.name for owner in first.owners)
    details = (
        f"{first.time:%Y-%m-%d %H:%M} UTC",
        first.error_class,
        first.run and f"run {first.run}",
        "its latest runs may be missing" if first.uncertain else None,
    )
    told = f"{lead}: {name} in {subject.region} {first.what} ({', '.join(filter(None, details))})."
    return f"{told} Owner: {owners}." if owners else f"{told} It has no known owner."


def caveat(answer: Summary, *, has_cause: bool) -> str | None:
    """What must be read with the finding, lest the wrong team be paged, or none."""
    if answer.scope != "global":
        return "A node sees only its own region: ask the aggregator whether the trouble began in another."
    if not (has_cause or answer.complete):
        return "The answer has gaps, so there may be a cause that cannot be seen."
    return None


def _dotted(ref: Ref) -> str:
    return ref.name if ref.column is None else f"{ref.name}.{ref.column}"
