"""OpenLineage: a run event for each job, and a dataset event for each asset that is fed by none."""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
import numpy as np

from lineage_mesh import __version__
from lineage_mesh.analysis.descriptions import said_of, schema_of
from lineage_mesh.analysis.export.event_names import EventNames
from lineage_mesh.analysis.export.json_rows import aliases_of
from lineage_mesh.analysis.export.pages import Page
from lineage_mesh.analysis.export.source import Source
from lineage_mesh.analysis.view import View, shapes
from lineage_mesh.model.arrays import Ints, distinct
from lineage_mesh.model.edges import CALL_KINDS, INDIRECT, REPLICATION, RESPONSE, Shape, asset_of, column_of
from lineage_mesh.model.facts import AssetDescription
from lineage_mesh.model.facts import Source as Reporter
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.subgraph import SUBTYPE_SEPARATOR
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.sqlite import connect

Json: TypeAlias = dict[str, Any]
Job: TypeAlias = tuple[str, str, str]

_PRODUCER = f"urn:lineage-mesh:{__version__}"
_SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_FACETS = "https://openlineage.io/spec/facets/"
_SCHEMAS = {
    "columnLineage": f"{_FACETS}1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet",
    "schema": f"{_FACETS}1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet",
    "datasetType": f"{_FACETS}1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet",
    "jobLineage": f"{_FACETS}1-0-0/LineageFacet.json#/$defs/LineageJobFacet",
    "datasetLineage": f"{_FACETS}1-0-0/LineageFacet.json#/$defs/LineageDatasetFacet",
    "own": f"{_SPEC}BaseFacet",
}
_SUBTYPES = {"group": "GROUP_BY", "condition": "CONDITIONAL"}
_SOURCELESS = shapes(Shape.SOURCELESS)
_PIECE_BYTES = 1 << 20
_encode, _encode_into = msgspec.json.Encoder().encode, msgspec.json.Encoder().encode_into


def write(source: Source) -> Iterator[bytes]:
    names, piece = EventNames(source.view), bytearray()
    with closing(connect(source.view.fold.path)) as db:
        schemas = _Schemas(source.view, db)
        for page in source:
            for event in _Events(source, page, names, schemas):
                _encode_into(event, piece, -1)
                piece += b"\n"
                if len(piece) > _PIECE_BYTES:
                    yield bytes(piece)
                    piece.clear()
    yield bytes(piece)


def _facet(kind: str, **fields: object) -> Json:
    return {"_producer": _PRODUCER, "_schemaURL": _SCHEMAS[kind], **fields}


def _transformations(kind: str, subtypes: str, masking: int, expression: str) -> list[Json]:
    kind_name = "CALL" if kind in CALL_KINDS else "INDIRECT" if kind == INDIRECT else "DIRECT"
    step = {"type": kind_name, "masking": bool(masking)} | ({"description": expression} if expression else {})
    listed = [kind] if kind == REPLICATION else filter(None, subtypes.split(SUBTYPE_SEPARATOR))
    return [step | {"subtype": _SUBTYPES.get(it) or it.upper()} for it in listed] or [step]


class _Input(msgspec.Struct, omit_defaults=True, gc=False):
    """There is one for each edge, and a struct is much quicker to make than a dict."""

    namespace: str
    name: str
    transformations: msgspec.Raw
    field: str | None = None
    type: str | None = None

    def typed(self) -> "_Input":
        return msgspec.structs.replace(self, type="DATASET")


class _Field(msgspec.Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None


class _Schemas:
    """They cost more to read than the edges do, so an input has its own only if no event gives it yet."""

    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view, self._db = view, db
        self.given = np.zeros(len(view.snapshot.shown_as), bool)
        self.of = lru_cache(4096)(self._read)

    def _read(self, asset: int) -> Json:
        self.given[asset] = True
        schema = schema_of(said_of(self._view, self._db, self._view.every_name(asset), AssetDescription))
        if not schema.whole:
            return {}
        fields = [_Field(it.path, it.type or None) for it in schema.fields]
        return {"schema": msgspec.Raw(_encode(_facet("schema", fields=fields)))}


class _Output:
    """How one job makes one asset."""

    def __init__(self) -> None:
        self.tables: dict[int, list[Json]] = {}  # by source asset: the transformations
        self.implied: dict[int, str] = {}  # the type of each table edge that column edges imply
        self.fields: dict[str, list[_Input]] = defaultdict(list)
        self.influences: list[_Input] = []
        self.has_whole_input = False  # of a column: an endpoint, which has none of its own


class _Events:
    def __init__(self, source: Source, page: Page, names: EventNames, schemas: _Schemas) -> None:
        self._view, self._head, self._page = source.view, source.head, page
        self._schemas = schemas if source.head.question.level == Level.COLUMN else None
        graph = self._graph = page.graph
        self._job_names = names.of_job
        self._pairs = list(map(names.of_asset, page.assets.tolist()))
        self._names = [{"namespace": namespace, "name": name} for namespace, name in self._pairs]
        self._aliases = aliases_of(graph)
        labels = graph.label_kind, graph.label_subtypes, graph.label_masking.tolist(), graph.label_expression
        self._steps = list(map(_transformations, *labels))
        self._encoded_steps = [msgspec.Raw(_encode(steps)) for steps in self._steps]

    def __iter__(self) -> Iterator[Json]:
        graph, jobs = self._graph, dict[Job, int]()
        places = zip(graph.maker_place.tolist(), graph.maker_job, strict=True)
        numbers = [
            jobs.setdefault((graph.place_region[at], graph.place_namespace[at], name), len(jobs))
            if name
            else -1
            for at, name in places
        ]
        # What a caller calls is part of how it is made, whichever way the data flows.
        turned = np.array([it in CALL_KINDS and it != RESPONSE for it in graph.label_kind], bool).take(
            graph.edge_label
        )
        ends = graph.edge_source, graph.edge_target
        sources, targets = np.where(turned, *ends[::-1]), np.where(turned, *ends)
        job, outputs = np.array(numbers, np.int32).take(graph.edge_maker), graph.node_asset.take(targets)
        if self._schemas:
            self._schemas.given[self._page.assets.take(outputs)] = True
        keys = np.where(job < 0, len(jobs) + outputs.astype(np.int32), job)
        order, listed, sourceless = (
            keys.argsort(kind="stable"),
            list(jobs),
            self._sourceless(distinct(outputs)),
        )
        for rows in np.split(order, np.flatnonzero(np.diff(keys.take(order))) + 1) if len(order) else ():
            made = self._outputs(sources.take(rows), targets.take(rows), rows)
            maker = listed[number] if (number := job.item(rows[0])) >= 0 else None
            for asset, output in made.items():
                for column in sourceless.get((maker, self._page.assets.item(asset)), ()):
                    output.fields.setdefault(column, [])
            makers = sorted(set(graph.edge_maker.take(rows).tolist()))
            yield self._event(maker, made, max(makers, key=graph.maker_last_seen.item))

    def _sourceless(self, outputs: Ints) -> dict[tuple[Job | None, int], list[str]]:
        """The columns that a job says come from no input. No edge shows them."""
        view, found = self._view, defaultdict(list)
        assets = self._page.assets.take(outputs) if self._head.question.level == Level.COLUMN else outputs[:0]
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

    def _outputs(self, sources: Ints, targets: Ints, rows: Ints) -> dict[int, _Output]:
        graph, made = self._graph, defaultdict[int, _Output](_Output)
        ends = (
            part.take(nodes).tolist()
            for nodes in (sources, targets)
            for part in (graph.node_asset, graph.node_column)
        )
        hows = graph.edge_label.take(rows).tolist(), graph.edge_possible.take(rows).tolist()
        columns, pairs, labelled, encoded = graph.column_names, self._pairs, self._steps, self._encoded_steps
        for source, column, target, into, label, possible in dict.fromkeys(zip(*ends, *hows, strict=True)):
            output, steps = made[target], labelled[label]
            if possible or (column < 0 and into < 0):
                known = output.tables.setdefault(source, [])
                known += [step for step in steps if step not in known]
                continue
            namespace, name = pairs[source]
            given = _Input(namespace, name, encoded[label])
            if column >= 0:
                given.field = columns[column]
            else:
                output.has_whole_input = True
            (output.fields[columns[into]] if into >= 0 else output.influences).append(given)
            if output.implied.get(source) != "DIRECT":
                output.implied[source] = steps[0]["type"]
        return made

    def _event(self, job: Job | None, made: dict[int, _Output], latest: int) -> Json:
        graph, head = self._graph, self._head
        seen = to_datetime(graph.maker_last_seen.item(latest)) or head.as_of
        event: Json = {"eventTime": min(seen, head.as_of), "producer": _PRODUCER}
        about = {"scope": head.scope, "complete": head.complete, "asOf": head.as_of}
        outputs = [self._dataset(asset, output) for asset, output in made.items()]
        if job is None:
            [dataset], [output] = outputs, made.values()
            dataset["facets"]["lineage"] = _facet("datasetLineage", **self._entry(output))
            dataset["facets"]["lineageMesh_export"] = _facet("own", **about)
            return event | {"schemaURL": f"{_SPEC}DatasetEvent", "dataset": dataset}
        run, reporter = graph.maker_run[latest], graph.reporters[graph.maker_reporter.item(latest)]
        entries = [
            {**self._names[it], "type": "DATASET", **self._entry(output)} for it, output in made.items()
        ]
        inputs = dict.fromkeys(it for output in made.values() for it in (*output.tables, *output.implied))
        origin = _facet("own", region=job[0], run=run or None, reportedBy=reporter, **about)
        namespace, name = self._job_names(*job)
        return event | {
            "schemaURL": f"{_SPEC}RunEvent",
            "eventType": "COMPLETE",
            "run": {"runId": _run_id(job, run, reporter), "facets": {"lineageMesh_export": origin}},
            "job": {
                "namespace": namespace,
                "name": name,
                "facets": {"lineage": _facet("jobLineage", entries=entries)},
            },
            "inputs": [
                self._names[asset] | {"facets": self._facets(asset, is_input=True)} for asset in inputs
            ],
            "outputs": outputs,
        }

    def _entry(self, output: _Output) -> Json:
        """Which inputs feed it. Its columns are left to `columnLineage`, unless that cannot say them."""
        tables = {source: [{"type": kind}] for source, kind in output.implied.items()} | output.tables
        entry: Json = {
            "inputs": [
                self._names[it] | {"type": "DATASET", "transformations": steps}
                for it, steps in tables.items()
            ]
        }
        if output.has_whole_input:
            entry["inputs"] += [given.typed() for given in output.influences]
            entry["fields"] = {
                name: {"inputs": [it.typed() for it in inputs]} for name, inputs in output.fields.items()
            }
        return entry

    def _dataset(self, asset: int, output: _Output) -> Json:
        facets, columns = self._facets(asset, is_input=False), output.fields
        # The standard facet has no way to say that an endpoint, which has no columns, fills one.
        if output.has_whole_input:
            columns = {
                name: named
                for name, inputs in columns.items()
                if (named := [it for it in inputs if it.field is not None]) or not inputs
            }
        fields = {name: {"inputFields": inputs} for name, inputs in columns.items()}
        if fields or output.influences:
            facets["columnLineage"] = _facet("columnLineage", fields=fields, dataset=output.influences)
        return self._names[asset] | {"facets": facets}

    def _facets(self, asset: int, *, is_input: bool) -> Json:
        graph, schemas, stored = self._graph, self._schemas, self._page.assets.item(asset)
        kind, place = graph.kinds[graph.asset_kind.item(asset)], graph.asset_place.item(asset)
        own = {"region": graph.place_region[place], "namespace": graph.place_namespace[place]}
        facets: Json = {
            "datasetType": _facet("datasetType", datasetType="FILE" if kind == "path" else kind.upper()),
            "lineageMesh_asset": _facet("own", **own, aliases=self._aliases.get(asset, ())),
        }
        if schemas and not (is_input and schemas.given.item(stored)):
            facets |= schemas.of(stored)
        return facets


def _run_id(job: Job, run: str, reporter: str) -> str:
    """It must be a UUID, and one job's alone."""
    if reporter == Reporter.EMITTER:
        with suppress(ValueError):
            return str(uuid.UUID(run))
    return str(uuid.uuid5(uuid.NAMESPACE_URL, _encode([*job, run]).decode()))
