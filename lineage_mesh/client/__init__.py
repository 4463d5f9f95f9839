"""The Python client: queries for everyone, and ingest for the emitters of custom engines."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import grpc
import msgspec

from lineage_mesh.client._annotations import AnnotationCalls
from lineage_mesh.client._changes import ChangeCalls
from lineage_mesh.client._connection import DEFAULT_SERVER as DEFAULT_SERVER
from lineage_mesh.client._credentials import Credentials as Credentials
from lineage_mesh.client._credentials import Endpoint as Endpoint
from lineage_mesh.client._exports import ExportCalls
from lineage_mesh.client._history import HistoryCalls
from lineage_mesh.client._impact import ImpactCalls
from lineage_mesh.client._incidents import IncidentCalls
from lineage_mesh.client._quality import QualityCalls
from lineage_mesh.client._replication import ReplicationCalls
from lineage_mesh.client._tags import TagCalls
from lineage_mesh.client._usage import UsageCalls
from lineage_mesh.model.answers import (
    AssetDetails,
    Edge,
    Gap,
    IdentityProblems,
    Impact,
    Receipt,
    Refreshed,
    Resolution,
    SearchResults,
    SqlReceipt,
    Status,
    Summary,
)
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.errors import UnavailableError as UnavailableError
from lineage_mesh.model.requests import DeclaredEdge, Direction, Level, Selector, SqlScript
from lineage_mesh.model.subgraph import Lineage, Subgraph
from lineage_mesh.model.times import parse_time
from lineage_mesh.v1 import admin_pb2, admin_pb2_grpc, ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from lineage_mesh.v1.graph_pb2 import ENCODING_COLUMNS
from lineage_mesh.wire.dbt import Artifact, artifact_json
from lineage_mesh.wire.graphs import read_graphs
from lineage_mesh.wire.messages import from_message, to_message
from lineage_mesh.wire.scripts import to_script_message
from lineage_mesh.wire.statuses import from_rpc_error

Event: TypeAlias = Mapping[str, Any] | str | bytes
Time: TypeAlias = datetime | str | None


class EdgeStream(Summary, frozen=True, kw_only=True):
    """All edges, read from the server as they are iterated. It can be iterated once."""

    pages: Iterator[Subgraph]

    def __iter__(self) -> Iterator[Edge]:
        return chain.from_iterable(page.edges for page in self.pages)


class LineageClient(
    ReplicationCalls,
    HistoryCalls,
    AnnotationCalls,
    ChangeCalls,
    ExportCalls,
    ImpactCalls,
    IncidentCalls,
    QualityCalls,
    TagCalls,
    UsageCalls,
):
    """Talks to a node or an aggregator over gRPC. Threads may share one.

    A call is made up to `attempts` times while the server is unreachable or overloaded. That is safe
    for ingest too: a node recognises an event that it already has. `timeout` is in seconds, per attempt.
    Without `credentials`, those in the environment are used.

    A `dataset` is a full name, the end of one, a global name, or a `Selector`.
    """

    @cached_property
    def _query(self) -> query_pb2_grpc.QueryServiceStub:
        return query_pb2_grpc.QueryServiceStub(self._channel)

    @cached_property
    def _ingest(self) -> ingest_pb2_grpc.IngestServiceStub:
        return ingest_pb2_grpc.IngestServiceStub(self._channel)

    @cached_property
    def _admin(self) -> admin_pb2_grpc.AdminServiceStub:
        return admin_pb2_grpc.AdminServiceStub(self._channel)

    def upstream(
        self,
        dataset: str | Selector,
        column: str | None = None,
        *,
        namespace: str | None = None,
        region: str | None = None,
        depth: int | None = None,
        level: Level | str | None = None,
        as_of: Time = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
    ) -> Lineage:
        """Everything that feeds an asset or column."""
        start = _selector(dataset, column, namespace, region)
        return self._walk(Direction.UPSTREAM, start, depth, level, _filter(as_of, indirect, stale, calls))

    def downstream(
        self,
        dataset: str | Selector,
        column: str | None = None,
        *,
        namespace: str | None = None,
        region: str | None = None,
        depth: int | None = None,
        level: Level | str | None = None,
        as_of: Time = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
    ) -> Lineage:
        """Everything that an asset or column feeds."""
        start = _selector(dataset, column, namespace, region)
        return self._walk(Direction.DOWNSTREAM, start, depth, level, _filter(as_of, indirect, stale, calls))

    def path(
        self,
        source: str | Selector,
        target: str | Selector,
        *,
        depth: int | None = None,
        as_of: Time = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
    ) -> Lineage:
        """A shortest path along the flow of data. It has no nodes if there is none."""
        request = query_pb2.FindPathRequest(
            source=_selector(source),
            target=_selector(target),
            depth=_count(depth, "depth"),
            filter=_filter(as_of, indirect, stale, calls),
            encoding=ENCODING_COLUMNS,
        )
        return self._lineage(self._query.FindPath, request)

    def impact(
        self,
        dataset: str | Selector,
        column: str | None = None,
        *,
        namespace: str | None = None,
        region: str | None = None,
        depth: int | None = None,
        as_of: Time = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> Impact:
        """Exact counts of what is downstream, and a page of the assets."""
        request = query_pb2.GetImpactRequest(
            start=_selector(dataset, column, namespace, region),
            depth=_count(depth, "depth"),
            filter=_filter(as_of, indirect, stale, calls),
            limit=_count(limit, "limit"),
            offset=_count(offset, "offset"),
        )
        return from_message(self._unary(self._query.GetImpact, request), Impact)

    def edges(
        self,
        level: Level | str = Level.TABLE,
        *,
        as_of: Time = None,
        indirect: bool = True,
        stale: bool = True,
    ) -> EdgeStream:
        """Every edge at one level. The stream has no time limit."""
        request = query_pb2.ListEdgesRequest(
            level=_level(level), filter=_filter(as_of, indirect, stale, False), encoding=ENCODING_COLUMNS
        )
        summary, pages = self._retry(lambda: self._open(self._query.ListEdges(request)))
        return EdgeStream(**summary, pages=pages)

    def search(
        self,
        text: str,
        *,
        region: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        columns: bool = False,
    ) -> SearchResults:
        """Assets and jobs whose names hold every word of `text`, or else `columns` that have lineage."""
        request = query_pb2.SearchRequest(
            text=text,
            columns=columns,
            region=region,
            limit=_count(limit, "limit"),
            offset=_count(offset, "offset"),
        )
        return from_message(self._unary(self._query.Search, request), SearchResults)

    def asset(
        self,
        dataset: str | Selector,
        *,
        namespace: str | None = None,
        region: str | None = None,
        as_of: Time = None,
    ) -> AssetDetails:
        request = query_pb2.GetAssetRequest(
            asset=_selector(dataset, None, namespace, region), as_of=_time(as_of, "as_of")
        )
        return from_message(self._unary(self._query.GetAsset, request), AssetDetails)

    def resolve(
        self,
        dataset: str | Selector,
        *,
        namespace: str | None = None,
        region: str | None = None,
        as_of: Time = None,
    ) -> Resolution:
        """Every name and copy of an asset, with the evidence."""
        request = query_pb2.ResolveRequest(
            asset=_selector(dataset, None, namespace, region), as_of=_time(as_of, "as_of")
        )
        return from_message(self._unary(self._query.Resolve, request), Resolution)

    def identity_problems(
        self, reason: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> IdentityProblems:
        """Conflicts, look-alikes that nothing joins, and inputs that nothing writes."""
        request = query_pb2.ListIdentityProblemsRequest(
            reason=reason, limit=_count(limit, "limit"), offset=_count(offset, "offset")
        )
        return from_message(self._unary(self._query.ListIdentityProblems, request), IdentityProblems)

    def status(self) -> Status:
        return from_message(self._unary(self._query.GetStatus, query_pb2.GetStatusRequest()), Status)

    def problems(self) -> list[Gap]:
        """What needs an operator."""
        response = self._unary(self._admin.ListProblems, admin_pb2.ListProblemsRequest())
        return [from_message(problem, Gap) for problem in response.problems]

    def reload_catalog(self) -> int:
        """Makes the server read its catalog file now; returns the number of changed entries."""
        return int(self._unary(self._admin.ReloadCatalog, admin_pb2.ReloadCatalogRequest()).changes)

    def refresh_catalogs(
        self,
        dataset: str | Selector | None = None,
        *,
        namespace: str | None = None,
        region: str | None = None,
    ) -> Refreshed:
        """Makes the server ask its live catalogs now, about one asset or about everything."""
        asset = None if dataset is None else _selector(dataset, None, namespace, region)
        request = admin_pb2.RefreshCatalogsRequest(asset=asset)
        return from_message(self._unary(self._admin.RefreshCatalogs, request), Refreshed)

    def ingest(self, events: Iterable[Event]) -> Receipt:
        """Sends OpenLineage events as one batch, of 64 MiB at most. Bad events are listed in the receipt."""
        if isinstance(events, Mapping | str | bytes):
            raise InvalidInputError("expected a list of events, not one event", field="events")
        request = ingest_pb2.StreamEventsRequest(events=[_json(*each) for each in enumerate(events)])
        # The streaming call, unlike the unary one, gives a full receipt even if every event is bad.
        [response] = self._retry(
            lambda: list(self._ingest.StreamEvents(iter([request]), timeout=self._timeout))
        )
        return from_message(response.receipt, Receipt)

    def ingest_sql(self, scripts: str | SqlScript | Iterable[str | SqlScript]) -> SqlReceipt:
        """Has the node derive lineage from SQL, 64 MiB at most. Bad statements are listed in the receipt."""
        listed = [scripts] if isinstance(scripts, str | SqlScript) else scripts
        request = ingest_pb2.IngestSqlRequest(scripts=map(to_script_message, listed))
        return from_message(self._unary(self._ingest.IngestSql, request).receipt, SqlReceipt)

    def ingest_dbt(
        self, *artifacts: Artifact, namespace: str | None = None, job_namespace: str | None = None
    ) -> Receipt:
        """Sends manifests, catalogs and run results, as paths, JSON or dicts. The receipt lists bad ones."""
        texts = [artifact_json(each, f"artifacts[{index}]") for index, each in enumerate(artifacts)]
        request = ingest_pb2.IngestDbtRequest(
            artifacts=texts, namespace=namespace, job_namespace=job_namespace
        )
        return from_message(self._unary(self._ingest.IngestDbt, request).receipt, Receipt)

    def ingest_traces(self, bodies: Iterable[bytes], *, finish: bool = True) -> Receipt:
        """Sends OTLP requests, as protobuf or JSON, or Zipkin JSON. The receipt counts spans.

        With `finish`, the node waits for no more spans, and has stored what it has once this returns.
        """
        request = ingest_pb2.IngestTracesRequest(bodies=bodies, finish=finish)
        return from_message(self._unary(self._ingest.IngestTraces, request).receipt, Receipt)

    def declare(
        self,
        namespace: str,
        job: str,
        edges: Iterable[DeclaredEdge],
        *,
        run_id: str | None = None,
        event_time: Time = None,
        allow_cycles: bool = False,
        complete: bool = False,
        region: str = "",
    ) -> Receipt:
        """States what one run of a job did.

        Raises InvalidInputError if every edge is refused, or if `region` is given and is not the node's.
        """
        declaration = {
            "job": {"namespace": namespace, "name": job, "region": region},
            "edges": list(edges),
            "run_id": run_id or str(uuid.uuid4()),
            "event_time": _time(event_time, "event_time") or datetime.now(UTC),
            "allow_cycles": allow_cycles,
            "complete": complete,
        }
        request = to_message(declaration, ingest_pb2.DeclareEdgesRequest())
        return from_message(self._unary(self._ingest.DeclareEdges, request).receipt, Receipt)

    def _walk(
        self,
        direction: Direction,
        start: query_pb2.Selector,
        depth: int | None,
        level: Level | str | None,
        edge_filter: query_pb2.EdgeFilter,
    ) -> Lineage:
        request = query_pb2.WalkRequest(
            start=start,
            direction=f"DIRECTION_{direction.name}",
            depth=_count(depth, "depth"),
            level=_level(level),
            filter=edge_filter,
            encoding=ENCODING_COLUMNS,
        )
        return self._lineage(self._query.Walk, request)

    def _lineage(self, method: Any, request: object) -> Lineage:
        def fetch() -> Lineage:
            summary, graphs = self._open(method(request, timeout=self._timeout))
            [graph] = graphs
            return Lineage(**summary, graph=graph)

        return self._retry(fetch)

    def _open(self, responses: Iterator[Any]) -> tuple[dict[str, Any], Iterator[Subgraph]]:
        def graphs() -> Iterator[Subgraph]:
            try:
                yield from read_graphs(response.chunk for response in responses)
            except grpc.RpcError as error:
                raise from_rpc_error(error, self.server) from None

        first = next(responses)
        fields = msgspec.structs.asdict(from_message(first.summary, Summary))
        if isinstance(first, query_pb2.WalkResponse):
            fields["dependencies"] = tuple(from_message(each, Edge) for each in first.dependencies)
        return fields, graphs()


def _selector(
    dataset: str | Selector,
    column: str | None = None,
    namespace: str | None = None,
    region: str | None = None,
) -> query_pb2.Selector:
    given = dataset if isinstance(dataset, Selector) else Selector(dataset)
    return query_pb2.Selector(
        dataset=given.dataset,
        column=column or given.column,
        namespace=namespace or given.namespace,
        region=region or given.region,
        column_fqn=given.column_fqn,
    )


def _filter(as_of: Time, indirect: bool, stale: bool, calls: bool) -> query_pb2.EdgeFilter:
    return query_pb2.EdgeFilter(
        as_of=_time(as_of, "as_of"),
        exclude_indirect=not indirect,
        exclude_stale=not stale,
        include_calls=calls,
    )


def _time(value: Time, field: str) -> datetime | None:
    return (
        None if value is None else parse_time(value if isinstance(value, str) else value.isoformat(), field)
    )


def _count(value: int | None, field: str) -> int | None:
    if value is not None and not 0 <= value < 2**31:
        raise InvalidInputError(f"must be from 0 to {2**31 - 1}, not {value}", field=field)
    return value


def _level(level: Level | str | None) -> str | None:
    if level is not None and level not in tuple(Level):
        raise InvalidInputError(f"must be table or column, not {level!r}", field="level")
    return None if level is None else f"LEVEL_{level.upper()}"


def _json(index: int, event: Event) -> str:
    try:
        if isinstance(event, str):
            return event
        return (event if isinstance(event, bytes) else msgspec.json.encode(event)).decode()
    except (TypeError, UnicodeError) as error:
        raise InvalidInputError(f"is not UTF-8 JSON: {error}", field=f"events[{index}]") from None
