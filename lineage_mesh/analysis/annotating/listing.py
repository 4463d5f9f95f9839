"""Lists annotations: who said what, when and why."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from typing import Any

from msgspec.structs import replace

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.annotated import inherited_keys, own_keys, shows_version
from lineage_mesh.analysis.annotating.naming import wildcard
from lineage_mesh.analysis.annotating.remarks import Remarks
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import AnnotationRecord, ListAnnotations, Named
from lineage_mesh.model.ledger import History, Key, Version, order, speaking
from lineage_mesh.model.names import place_of
from lineage_mesh.model.requests import Selector
from lineage_mesh.model.times import to_datetime, to_micros
from lineage_mesh.store.sqlite import connect

_INHERITED = ("owner", "tag", "untag", "deprecate")


def list_annotations(view: View, question: ListAnnotations) -> dict[str, Any]:
    """The fields of `AnnotationList`, but for its summary. The newest come first."""
    ledger, fits = view.snapshot.ledger, _filter(view, question)
    fits_column = _column_filter(view, question)
    histories = [ledger.history(question.id.strip().lower())] if question.id else ledger.histories()
    rows = [
        (version, state)
        for history in histories
        for version, state in _states(view, history, question.history)
        if (fits(version) or fits_column(version)) and shows_version(view, version)
    ]
    rows.sort(
        key=lambda row: (
            -order(row[0])[0],
            row[0].asset or row[0].job or (),
            row[0].annotation.kind,
            row[0].id,
        )
    )
    with closing(connect(view.fold.path)) as db:
        remarks = Remarks(view, db)
        page = tuple(
            _record(it, state, remarks.on(it) if state == "active" else "")
            for it, state in question.page(rows)
        )
    return {"annotations": page, "total": len(rows), "next_offset": question.next_offset(len(rows))}


def _states(view: View, history: History, every: bool) -> Iterator[tuple[Version, str]]:
    at = view.snapshot.at
    current = speaking(history, at)
    if current and not current.entry.undone:
        expires = current.annotation.expires
        yield current, "expired" if expires and to_micros(expires) <= view.now else "active"
    begun = [it for it in history if it.entry.time <= at] if every else []
    for version, following in zip(begun, [*begun[1:], None], strict=False):
        if version.entry.undone:
            yield version, "undo"
        elif following:
            yield version, "undone" if following.entry.undone else "replaced"


def _record(version: Version, state: str, remark: str) -> AnnotationRecord:
    entry = version.entry
    recorded = to_datetime(entry.recorded_time)
    assert recorded is not None
    return AnnotationRecord(
        id=version.id,
        annotation=entry.annotation,
        state=state,
        author=entry.author,
        recorded=recorded,
        recorded_by=version.log_region or "aggregator",
        group=entry.group,
        remark=remark,
    )


def _filter(view: View, question: ListAnnotations) -> Callable[[Version], bool]:
    own, inherited = _keys(view, question)
    dataset, job = wildcard(question.dataset or ""), wildcard(question.job or "")
    namespace = place_of(question.namespace or "").namespace

    def is_there(named: Named) -> bool:
        return question.region in (None, named.region) and namespace in (
            "",
            place_of(named.namespace).namespace,
        )

    def is_about(version: Version) -> bool:
        said = version.annotation
        if question.job and not (said.job and job(said.job.name) and is_there(said.job)):
            return False
        if question.dataset:
            named = filter(None, (said.asset, said.source, said.successor))
            return (
                not own.isdisjoint((version.asset, version.other))
                or (version.asset in inherited and said.kind in _INHERITED)
                or any(dataset(it.name) and is_there(it) for it in named)
            )
        return bool(question.job) or is_there(said.subject or Named("", region=said.region))

    return lambda it: (
        (not question.kinds or it.annotation.kind in question.kinds)
        and question.group in (None, it.entry.group)
        and question.author in (None, it.entry.author)
        and (not (question.dataset or question.job or question.region or namespace) or is_about(it))
    )


def _column_filter(view: View, question: ListAnnotations) -> Callable[[Version], bool]:
    """Reads the name as ASSET.COLUMN."""
    name = question.dataset or ""
    of_asset = cache(lambda asset: _filter(view, replace(question, dataset=asset)))

    def fits(version: Version) -> bool:
        said = version.annotation
        ends = (f".{it.column.lower()}" for it in (said.asset, said.source) if it and it.column)
        return any(name[1:].lower().endswith(end) and of_asset(name[: -len(end)])(version) for end in ends)

    return fits if "." in name else lambda _: False


def _keys(view: View, question: ListAnnotations) -> tuple[set[Key], set[Key]]:
    """Of all the assets that the name fits."""
    selector = Selector(question.dataset, None, question.namespace, question.region)
    found = lookup.fitting(view, question.dataset, selector) if question.dataset else []
    assets = [asset for each in found for asset in each.assets]
    own, inherited = (
        {key for asset in assets for key in keys(view, asset)} for keys in (own_keys, inherited_keys)
    )
    return own, inherited
