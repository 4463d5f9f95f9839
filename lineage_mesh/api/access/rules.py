"""What each route and RPC needs. Once authentication is on, nobody can call one that is not here."""

from enum import StrEnum

from lineage_mesh.api.analyses import OPERATIONS
from lineage_mesh.web.routes import PAGE_OPERATIONS


class Need(StrEnum):
    NOTHING = "nothing"
    IDENTITY = "identity"  # valid credentials, whatever their grants
    INGEST = "ingest"
    READ = "read"
    ADMIN = "admin"


METRICS = "GET /metrics"
WATCHES = ("GET /v1/watch", "lineage_mesh.v1.WatchService/Watch")

_ROUTES = {
    Need.NOTHING: ("GET /healthz", "GET /readyz", *PAGE_OPERATIONS),
    Need.IDENTITY: ("GET /", "GET /openapi.json", "HEAD /openapi.json"),
    Need.INGEST: (
        "POST /api/v1/lineage",
        "POST /api/v1/lineage/",
        "POST /api/v1/lineage/batch",
        "POST /v1/lineage/events",
        "POST /v1/lineage/sql",
        "POST /v1/lineage/dbt",
        "POST /v1/traces",
        "POST /api/v2/spans",
    ),
    Need.READ: (
        METRICS,
        "GET /v1/lineage/upstream",
        "GET /v1/lineage/downstream",
        "GET /v1/lineage/path",
        "GET /v1/lineage/impact-report",
        "GET /v1/lineage/edges",
        "GET /v1/export",
        "GET /graphql",
        "POST /graphql",
        "GET /v1/search",
        "GET /v1/asset",
        "GET /v1/resolve",
        "GET /v1/resolve/problems",
        "GET /v1/status",
        "GET /v1/problems",
        "GET /v1/verify",
    ),
    Need.ADMIN: ("POST /v1/catalog/reload", "POST /v1/catalog/refresh"),
}
_RPCS = {
    Need.NOTHING: (
        "grpc.health.v1.Health/Check",
        "grpc.health.v1.Health/List",
        "grpc.health.v1.Health/Watch",
    ),
    Need.IDENTITY: ("grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",),
    Need.INGEST: (
        "lineage_mesh.v1.IngestService/IngestEvents",
        "lineage_mesh.v1.IngestService/StreamEvents",
        "lineage_mesh.v1.IngestService/DeclareEdges",
        "lineage_mesh.v1.IngestService/IngestSql",
        "lineage_mesh.v1.IngestService/IngestDbt",
        "lineage_mesh.v1.IngestService/IngestTraces",
        "opentelemetry.proto.collector.trace.v1.TraceService/Export",
    ),
    Need.READ: (
        "lineage_mesh.v1.QueryService/Walk",
        "lineage_mesh.v1.QueryService/FindPath",
        "lineage_mesh.v1.QueryService/ListEdges",
        "lineage_mesh.v1.QueryService/GetImpact",
        "lineage_mesh.v1.QueryService/Search",
        "lineage_mesh.v1.QueryService/GetAsset",
        "lineage_mesh.v1.QueryService/Resolve",
        "lineage_mesh.v1.QueryService/ListIdentityProblems",
        "lineage_mesh.v1.QueryService/GetStatus",
        "lineage_mesh.v1.ExportService/Export",
        "lineage_mesh.v1.AdminService/ListProblems",
        "lineage_mesh.v1.ReplicationService/Verify",
    ),
    Need.ADMIN: (
        "lineage_mesh.v1.AdminService/ReloadCatalog",
        "lineage_mesh.v1.AdminService/RefreshCatalogs",
        "lineage_mesh.v1.HistoryService/Backup",
        "lineage_mesh.v1.HistoryService/Reprocess",
        "lineage_mesh.v1.HistoryService/GetArchive",
        "lineage_mesh.v1.HistoryService/RunRetention",
    ),
}

RULES = {operation: need for table in (_ROUTES, _RPCS) for need in table for operation in table[need]}
RULES |= dict.fromkeys(WATCHES, Need.READ)
RULES |= {name: Need.ADMIN if it.writes else Need.READ for it in OPERATIONS for name in it.names}
# These count against `limits.queries`. A scrape must get through when they are refused; watches have a limit.
QUERIES = frozenset(operation for operation, need in RULES.items() if need == Need.READ) - {METRICS, *WATCHES}
