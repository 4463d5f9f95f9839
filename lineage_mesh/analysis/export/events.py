"""OpenLineage: a run event for each job, and a dataset event for each asset that is fed by none."""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import TypeAlias

import msgspec
import numpy as np
from msgspec import Raw

from lineage_mesh.analysis.export.event_facets import PRODUCER, SPEC, Json, Schemas, encoded, facet
from lineage_mesh.analysis.export.event_inputs import Inputs, Output
from lineage_mesh.analysis.export.event_names import EventNames
from lineage_mesh.analysis.export.json_rows import aliases_of
from lineage_mesh.analysis.export.pages import Page
from lineage_mesh.analysis.export.source import Source
from lineage_mesh.analysis.view import shapes
from lineage_mesh.model.answers import Ref
from lineage_mesh.model.arrays import Ints, first_of_each, occurring
from lineage_mesh.model.batching import batched
from lineage_mesh.model.edges import Shape, asset_of, column_of
from lineage_mesh.model.facts import Source as Reporter
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.sqlite import connect

Job: TypeAlias = tuple[str, str, str]

_SOURCELESS = shapes(Shape.SOURCELESS)
_PIECE_BYTES = 1_000_000  # with the event that passes it, usually still one message
_BATCH_EVENTS = 512
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_encode, _encode_into = msgspec.json.Encoder().encode, msgspec.json.Encoder().encode_into


def write(source: Source) -> Iterator[bytes]:
    names, piece = EventNames(source.view), bytearray()
    with closing(connect(source.view.fold.path)) as db:
        schemas = Schemas(source.view, db) if source.head.question.level == Level.COLUMN else None
        for page in source:
            for event in _Events(source, page, names, schemas):
                _encode_into(event, piece, -1)
                piece += b"\n"
                if len(piece) > _PIECE_BYTES:
                    yield bytes(piece)
                    piece.clear()
    yield bytes(piece)


class _Events:
    """Events are numbered by job. Those of assets that no job makes come after them."""

    def __init__(self, source: Source, page: Page, names: EventNames, schemas: Schemas | None) -> None:
        self._view, self._head, self._schemas = source.view, source.head, schemas
        graph = self._graph = page.graph
        self._assets = page.assets
        self._job_names = names.of_job
        self._names = names.of_assets(page.assets)
        self._aliases = aliases_of(graph)
        self._described = cache(self._describe)
        self._about = {"scope": self._head.scope, "complete": self._head.complete, "asOf": self._head.as_of}
        self._inputs = Inputs(graph, self._names)
        self._sourceless = self._find_sourceless(occurring(self._inputs.targets, len(page.assets)))

    def __iter__(self) -> Iterator[Json]:
        jobs, events = self._number_events()
        latest = self._latest_makers(events, len(jobs))
        if self._schemas:
            self._schemas.promise(self._assets.take(self._inputs.targets))
        grouped = groupby(self._inputs.outputs(events), attrgetter("event"))
        for batch in batched((list(outputs) for _, outputs in grouped), _BATCH_EVENTS):
            if self._schemas:
                written = [it.asset for outputs in batch for it in outputs]
                read = [asset for outputs in batch for it in outputs for asset in it.tables]
                self._schemas.load(self._assets.take(written), self._assets.take(np.array(read, np.intp)))
            for outputs in batch:
                number = outputs[0].event
                if number < len(jobs):
                    yield self._run_event(jobs[number], outputs, latest[number])
                else:
                    yield self._dataset_event(outputs[0], latest[number])

    def _number_events(self) -> tuple[list[Job], Ints]:
        """The jobs, and each edge's event."""
        graph, jobs = self._graph, dict[Job, int]()
        places = zip(graph.maker_place.tolist(), graph.maker_job, strict=True)
        numbers = [
            jobs.setdefault((graph.place_region[at], graph.place_namespace[at], name), len(jobs))
            if name
            else -1
            for at, name in places
        ]
        job = np.array(numbers, np.int32).take(graph.edge_maker)
        return list(jobs), np.where(job < 0, len(jobs) + self._inputs.targets.astype(np.int32), job)

    def _latest_makers(self, events: Ints, job_count: int) -> dict[int, int]:
        """A job's maker has one event, so one of its edges will do."""
        some_edge = np.full(len(self._graph.maker_job), -1)
        some_edge[self._graph.edge_maker] = np.arange(len(events))
        edges = np.union1d(some_edge[some_edge >= 0], np.flatnonzero(events >= job_count))
        events, makers = events.take(edges), self._graph.edge_maker.take(edges)
        chosen = first_of_each([events], [~self._graph.maker_last_seen.take(makers), makers])
        return dict(zip(events.take(chosen).tolist(), makers.take(chosen).tolist(), strict=True))

    def _find_sourceless(self, outputs: Ints) -> dict[tuple[Job | None, int], list[str]]:
        """The columns that a job says come from no input. No edge shows them."""
        view, found = self._view, defaultdict(list)
        assets = self._assets.take(outputs) if self._head.question.level == Level.COLUMN else outputs[:0]
        for start in range(0, len(assets), 2048):
            columns = view.columns_ever(assets[start : start + 2048])
            hops = view.shaped(view.hops(columns, Direction.UPSTREAM), _SOURCELESS)
            columns, writers = columns.take(hops.owner), view.fold.bindings.writer.values.take(hops.binding)
            for asset, column, writer in zip(
                *(it.tolist() for it in (asset_of(columns), column_of(columns), writers)), strict=True
            ):
                is_named = view.fold.writers.name[writer] and view.shows_job(writer)
                found[view.fold.writers.key(writer) if is_named else None, asset].append(
                    view.column_name(asset, column)
                )
        return found

    def _opening(self, kind: str, maker: int) -> Json:
        seen = to_datetime(self._graph.maker_last_seen.item(maker)) or self._head.as_of
        return {"eventTime": min(seen, self._head.as_of), "producer": PRODUCER, "schemaURL": SPEC + kind}

    def _dataset_event(self, output: Output, maker: int) -> Json:
        self._add_sourceless(None, output)
        dataset = self._output(output)
        dataset["facets"]["lineage"] = facet("datasetLineage", **self._entry(output))
        dataset["facets"]["lineageMesh_export"] = facet("own", **self._about)
        return self._opening("DatasetEvent", maker) | {"dataset": dataset}

    def _run_event(self, job: Job, outputs: list[Output], maker: int) -> Json:
        graph, entries, inputs = self._graph, [], dict[int, object]()
        for output in outputs:
            self._add_sourceless(job, output)
            namespace, name = self._names[output.asset]
            entries.append({"namespace": namespace, "name": name, "type": "DATASET", **self._entry(output)})
            inputs |= output.tables
        run, reporter = graph.maker_run[maker], graph.reporters[graph.maker_reporter.item(maker)]
        origin = facet("own", region=job[0], run=run or None, reportedBy=reporter, **self._about)
        namespace, name = self._job_names(*job)
        return self._opening("RunEvent", maker) | {
            "eventType": "COMPLETE",
            "run": {"runId": _run_id(job, run, reporter), "facets": {"lineageMesh_export": origin}},
            "job": {
                "namespace": namespace,
                "name": name,
                "facets": {"lineage": facet("jobLineage", entries=entries)},
            },
            "inputs": [self._dataset(asset, is_input=True) for asset in inputs],
            "outputs": [self._output(output) for output in outputs],
        }

    def _add_sourceless(self, job: Job | None, output: Output) -> None:
        if not (listed := self._sourceless.get((job, self._assets.item(output.asset)))):
            return
        fed = {self._graph.column_names[it] for it in set(output.columns.tolist()) if it >= 0}
        columns = [_encode(it) for it in dict.fromkeys(listed) if it not in fed]
        output.fields = _commas([output.fields, *(it + b':{"inputFields":[]}' for it in columns)])
        if output.entry_fields:
            output.entry_fields = _commas([output.entry_fields, *(it + b':{"inputs":[]}' for it in columns)])

    def _entry(self, output: Output) -> Json:
        """Which inputs feed it. Its columns are left to `columnLineage`, unless that cannot say them."""
        names = self._names
        inputs: list[Json | Raw] = [
            {"namespace": names[it][0], "name": names[it][1], "type": "DATASET", "transformations": steps}
            for it, steps in output.tables.items()
        ]
        if not output.entry_fields:
            return {"inputs": inputs}
        if output.entry_influences:
            inputs.append(Raw(output.entry_influences))  # several items, with their commas
        return {"inputs": inputs, "fields": Raw(b"{%s}" % output.entry_fields)}

    def _output(self, output: Output) -> Json:
        dataset = self._dataset(output.asset, is_input=False)
        if output.fields or output.influences:
            fields, influences = Raw(b"{%s}" % output.fields), Raw(b"[%s]" % output.influences)
            dataset["facets"]["columnLineage"] = facet("columnLineage", fields=fields, dataset=influences)
        return dataset

    def _dataset(self, asset: int, *, is_input: bool) -> Json:
        graph, (namespace, name) = self._graph, self._names[asset]
        sort = graph.asset_kind.item(asset), graph.asset_place.item(asset), self._aliases.get(asset, ())
        facets = self._described(*sort).copy()
        if self._schemas and (schema := self._schemas.take(self._assets.item(asset), is_input=is_input)):
            facets["schema"] = schema
        return {"namespace": namespace, "name": name, "facets": facets}

    def _describe(self, kind_number: int, place: int, aliases: tuple[Ref, ...]) -> Json:
        graph, kind = self._graph, self._graph.kinds[kind_number]
        own = {"region": graph.place_region[place], "namespace": graph.place_namespace[place]}
        facets = {
            "datasetType": facet("datasetType", datasetType="FILE" if kind == "path" else kind.upper()),
            "lineageMesh_asset": facet("own", **own, aliases=aliases),
        }
        return {name: encoded(it) for name, it in facets.items()}


def _commas(texts: Iterable[bytes]) -> bytes:
    return b",".join(filter(None, texts))


def _run_id(job: Job, run: str, reporter: str) -> str:
    """It must be a UUID, and one job's alone."""
    if reporter == Reporter.EMITTER:
        with suppress(ValueError):
            return run if _UUID.fullmatch(run) else str(uuid.UUID(run))
    return str(uuid.uuid5(uuid.NAMESPACE_URL, _encode([*job, run]).decode()))
