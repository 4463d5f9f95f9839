"""Edges that operators add. Each is a binding of a writer with no name, so every store holds it."""

from collections.abc import Iterator

from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.edges import DIRECT, INDIRECT
from lineage_mesh.model.facts import (
    WHOLE,
    AssetDescription,
    Derivation,
    Source,
    Transform,
    addressed,
    encode,
)
from lineage_mesh.model.ledger import History, Version, speaking, stored_name
from lineage_mesh.model.names import column_key
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Span
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.bindings import Bindings
from lineage_mesh.store.fold.contents import Contents, DescribedAsset
from lineage_mesh.store.fold.dictionaries import Writers
from lineage_mesh.store.fold.sightings import Sightings
from lineage_mesh.store.fold.spans import Spans, Timeline

# Spans under one parent add up, even where they name one asset in two ways.
_PARENT = 1


class AddedEdges:
    def __init__(
        self, contents: Contents, writers: Writers, bindings: Bindings, spans: Spans, sightings: Sightings
    ) -> None:
        self._contents = contents
        self._writers = writers
        self._bindings = bindings
        self._spans = spans
        self._sightings = sightings

    def follow(self, history: History) -> None:
        """Brings the spans of one edge into line with all that has been said of it."""
        additions = [it for it in history if it.annotation.kind == Kind.ADD_EDGE]
        if not additions:
            return
        key, region = additions[0].id, additions[0].annotation.home
        # Every spelling is registered, so that the order of arrival leaves no trace.
        ends = {it: [self._described(region, end) for end in _ends(it.annotation)] for it in additions}
        source, target = (end.asset for end in ends[additions[0]])
        if source is None or target is None:
            return
        writer = self._writers.intern(region, "", "", Source.OPERATOR)
        spans, sighted = [], []
        for version, start, end in _periods(history):
            derivation = _derivation(version.annotation)
            self._contents.add(region, derivation, encode(derivation))
            binding = self._bindings.intern(writer, target, (), (derivation.id,))
            spans.append(Span(binding, start, "", start, key, start, "", start, key, True, _PARENT, end))
            sighted = [(it, start) for it in ends[version]] if end == FOREVER else []
        timeline = Timeline(target, writer, len(Lane) + int(key[:15], 16))
        self._spans.replace(timeline, self._spans.overlapping(timeline, None, None), spans)
        self._sightings.replace_stated(writer, bytes.fromhex(key), (source, target), sighted)

    def _described(self, region: str, named: Named) -> DescribedAsset:
        description = addressed(AssetDescription(b"", stored_name(named)))
        self._contents.add(region, description, encode(description))
        return self._contents.get(region, description.id, DescribedAsset)


def _ends(said: Annotation) -> tuple[Named, Named]:
    assert said.source is not None
    assert said.asset is not None
    return said.source, said.asset


def _periods(history: History) -> Iterator[tuple[Version, int, int]]:
    times = sorted({version.entry.time for version in history})
    starts = {speaking(history, time): time for time in reversed(times)}
    turns = sorted(starts.items(), key=lambda turn: turn[1])
    for (version, start), end in zip(turns, [*(time for _, time in turns[1:]), FOREVER], strict=True):
        if version and version.annotation.kind == Kind.ADD_EDGE and not version.entry.undone:
            yield version, start, end


def _derivation(said: Annotation) -> Derivation:
    source, target = _ends(said)
    # In their normal form, so that the assets keep the spelling that producers gave their columns.
    columns = tuple(column_key(end.column) for end in (source, target) if end.column)
    edge = (0, 0 if source.column else WHOLE, len(columns) - 1 if target.column else WHOLE, 0)
    transform = Transform(INDIRECT if said.indirect else DIRECT)
    names = (stored_name(target), (stored_name(source),))
    return addressed(Derivation(b"", *names, columns, (transform,), edge, exact=bool(columns)))
