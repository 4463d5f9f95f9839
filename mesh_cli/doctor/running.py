"""What a running server says of itself, with the remedy for each problem."""

from collections.abc import Iterator
from itertools import groupby

from lineage_mesh.client import Credentials, LineageClient
from lineage_mesh.model.errors import LineageError, UnavailableError
from mesh_cli.doctor.findings import Finding, Verdict, failed, ok, skipped
from mesh_cli.output.labels import duration_label

_IN_THE_REGION = "run `lineage-mesh doctor` in that region, and check its leaf link to the hub"
_RELOADED = "correct the file; the last good one is in force until then"
_FAILURES = {
    "stale_region": _IN_THE_REGION,
    "missing_region": f"start its node, or take it out of `regions` in the catalog file; or {_IN_THE_REGION}",
    "journal_unwritable": "free or enlarge the disk of the data folder",
    "relay_blocked": "check that NATS has JetStream and room, and lets the node's user publish",
    "feed_blocked": "let the server's NATS user publish changes, or turn off watch.publish",
    "store_unavailable": "bring NebulaGraph back; the journal keeps what arrives meanwhile",
    "diverged_log": "it is being replaced; `lineage-mesh verify` says when both sides match",
    "damaged_log": "check the disk; `lineage-mesh verify --deep` says whether the copy has been mended",
    "quarantined_fact": "upgrade this server to the release of the region that wrote the fact",
    "catalog_refused": _RELOADED,
    "certificate_refused": _RELOADED,
    "tokens_refused": _RELOADED,
    "catalog_failing": "start the catalog, or correct its entry on the server that asks it",
    "archive_failing": "restore access to the archive, then run `lineage-mesh archive run`",
    "audit_failing": "free the disk of audit.log_file",
    "issuer_unavailable": "check that this server can reach the issuer",
    "kafka_unavailable": "start the brokers, or correct [kafka]",
    "kafka_blocked": "free or enlarge the disk of the data folder",
}
_WARNINGS = {
    "certificate_expiring": "renew it; the server takes up the new files without a restart",
    "unreachable_facts": "start that node again on its data folder",
    "identity_conflict": "`lineage-mesh resolve --problems` lists them; settle each in the catalog file",
    "unmatched_name": "correct the name in the catalog file; `lineage-mesh search` finds the one in use",
    "unmapped_address": "name the store by a rule in [traces]",
    "unreadable_span_sql": "raise the limit on the length of span attributes in that service",
    "too_many_names": "have the service send routes and not paths, or raise the limits in [traces]",
}
_PASSING = "it should pass by itself; if it stays, read the server's log"
_LISTED = 3


def check_server(
    address: str, credentials: Credentials, seconds: float, *, scope: str | None = None
) -> Iterator[Finding]:
    """With a `scope`, the address is only where that server's settings say that it listens."""
    try:
        with LineageClient(address, timeout=seconds, attempts=1, credentials=credentials) as client:
            status, problems = client.status(), client.problems()
    except LineageError as error:
        fix = "give --server, with --token-file and --ca-file before the command if it needs them"
        if scope is None and isinstance(error, UnavailableError):
            fix = "start the server, or correct --server; to check one that is stopped, give its --config"
        yield (skipped if scope else failed)(f"cannot ask the server at {address}: {error}", fix)
        return
    if scope not in (None, status.scope):
        yield skipped(f"{address} is another server, of scope {status.scope}", "give --server")
        return
    yield ok(f"the {status.role} at {address} answers, with version {status.version}")
    if status.bus == "disconnected":
        yield failed(
            "it is not connected to NATS", "run `lineage-mesh doctor` with its settings for the cause"
        )
    lags = {
        each.region: f"{each.region}, {duration_label(each.lag_seconds)} behind" for each in status.regions
    }
    gaps = sorted({*status.gaps, *problems})
    for reason, alike in groupby(gaps, lambda gap: gap.reason):
        subjects = [
            lags.get(it.subject, it.subject) if reason == "stale_region" else it.subject for it in alike
        ]
        more = f"; and {len(subjects) - _LISTED:,} more" * (len(subjects) > _LISTED)
        verdict = Verdict.FAILED if reason in _FAILURES else Verdict.WARNING
        fix = (_FAILURES | _WARNINGS).get(reason, _PASSING)
        yield Finding(verdict, f"{reason}: {'; '.join(subjects[:_LISTED])}{more}", fix)
