"""The quality checks that have failed on some assets."""

from typing import NamedTuple

import msgspec

from lineage_mesh.analysis.run_history import RunHistory
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.facts import Assertion
from lineage_mesh.store.fold.runs import run_id
from lineage_mesh.store.fold.sightings import CHECK

# Skips from one check to the next. MessagePack's false is the byte c2, which spares decoding most passes.
_FAILURES = f"""WITH RECURSIVE checks(asset, name) AS (SELECT value, '{CHECK}' FROM json_each(:keys) UNION ALL
    SELECT asset, (SELECT min(name) FROM measures m WHERE m.asset = checks.asset AND m.name > checks.name
        AND m.name < '{CHECK[:-1]};') FROM checks WHERE name IS NOT NULL),
    latest(asset, name, at) AS MATERIALIZED (SELECT asset, name, (SELECT max(at) FROM measures m
        WHERE m.asset = checks.asset AND m.name = checks.name AND at <= :until)
        FROM checks WHERE name > '{CHECK}')
    SELECT m.asset, m.name, m.at, latest.at, writer, body, (SELECT run FROM events INDEXED BY events_by_origin
        WHERE origin = m.origin AND events.writer = m.writer)
    FROM latest CROSS JOIN measures m WHERE m.asset = latest.asset AND m.name = latest.name
    AND m.at BETWEEN min(:since, latest.at) AND latest.at AND (m.at <= :end OR m.at = latest.at)
    AND instr(body, x'c2') ORDER BY m.at, m.origin"""
_decode = msgspec.msgpack.Decoder(Assertion).decode


class FailedCheck(NamedTuple):
    asset: int
    assertion: Assertion
    first: int  # failure in the period, or else the latest one
    last: int
    is_failing: bool  # its latest result is a failure
    writer: int
    run: str

    @property
    def is_warning(self) -> bool:
        return (self.assertion.severity or "").lower().startswith(("warn", "info"))


def failed_checks(view: View, history: RunHistory, assets: Ints, since: int, until: int) -> list[FailedCheck]:
    """Those that failed in a period, and those that are failing still."""
    found: dict[tuple[int, str], FailedCheck] = {}
    rows = history.rows(_FAILURES, history.names(assets), since=since, end=until)
    for name, check, at, latest, writer, body, run in sorted(rows, key=lambda row: row[2]):
        if not (assertion := _decode(body)).success and view.shows_job(writer):
            asset = view.snapshot.shown_as.item(name)
            first = FailedCheck(asset, assertion, at, at, False, writer, run_id(run or ""))
            found[asset, check] = found.get((asset, check), first)._replace(last=at, is_failing=at == latest)
    return list(found.values())
