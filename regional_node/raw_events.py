"""What the collectors know of their stored raw events, for the archive and for corrections."""

from collections.abc import Collection, Sequence

import msgspec

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.store.archive.mover import Heading
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors import declared
from regional_node.collectors.collected import parse
from regional_node.collectors.dbt import notes
from regional_node.collectors.dbt.service import DbtService
from regional_node.collectors.openlineage import events
from regional_node.collectors.privacy import without_credentials
from regional_node.collectors.sql import scripts
from regional_node.collectors.sql.service import SqlService

FORMATS = {
    "openlineage": (events.FORMAT, events.WITH_SQL),
    "sql": (scripts.FORMAT,),
    "dbt": tuple(f"dbt.{kind}" for kind in (notes.MANIFEST, notes.CATALOG, notes.RESULTS)),
    "declared": (declared.FORMAT,),
}
KINDS = {name: kind for kind, names in FORMATS.items() for name in names}


class _Fields(msgspec.Struct):
    """The few that head an event, a script or a declaration. Producers put anything anywhere."""

    producer: object = None
    event_type: object = msgspec.field(default=None, name="eventType")
    namespace: object = None
    run_id: object = None
    job: "_Job | str | None" = None
    run: "_Run | None" = None


class _Job(msgspec.Struct):
    namespace: object = None
    name: object = None


class _Run(msgspec.Struct):
    run_id: object = msgspec.field(default=None, name="runId")


_FIELDS = msgspec.json.Decoder(_Fields)


def heading_of(raw: RawEvent, text: bytes) -> Heading:
    """Only OpenLineage names its producer. For the rest, their kind stands in."""
    kind = KINDS[raw.format]
    try:
        fields = _Fields() if kind == "dbt" else parse(text, _FIELDS, "")
    except InvalidInputError:
        fields = _Fields()
    job = fields.job if isinstance(fields.job, _Job) else _Job(fields.namespace, fields.job)
    values = (
        fields.producer if kind == "openlineage" else kind,
        without_credentials(job.namespace) if isinstance(job.namespace, str) else None,
        job.name,
        fields.run.run_id if fields.run else fields.run_id,
        fields.event_type,
    )
    return Heading(*(value if isinstance(value, str) else None for value in values))


class StoredEvents:
    """dbt's notes never move: a node reads them all when it starts."""

    formats: Sequence[str] = tuple(KINDS)

    def __init__(self, sql: SqlService, dbt: DbtService) -> None:
        self._ledger = sql.ledger
        self._dbt = dbt

    def heading(self, raw: RawEvent, text: bytes) -> Heading:
        return heading_of(raw, text)

    def read_through(self) -> int:
        return self._ledger.cursor

    def in_use(self) -> Collection[bytes]:
        return self._ledger.file_versions() | self._dbt.in_use()

    def release(self, origins: Sequence[bytes]) -> None:
        self._ledger.forget(origins)
