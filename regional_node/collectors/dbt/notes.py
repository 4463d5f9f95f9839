"""What the node remembers of each artifact, to know which belong together without reading them."""

import asyncio
import re
from collections.abc import Collection, Sequence
from enum import IntEnum

import msgspec
import zstandard
from msgspec import Struct

from lineage_mesh.api.queries import now
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.facts import Name, digest, encode
from lineage_mesh.store.journal import Entry, Journal, RawEvent
from regional_node.collectors.dbt.artifacts import Catalog, Manifest, RunResults, read_artifact
from regional_node.collectors.dbt.project import dotted, is_built, package_of, project_name
from regional_node.collectors.sql.recording import Commit

MANIFEST, CATALOG, RESULTS = "manifest", "catalog", "run_results"
_PAGE = 500


class Strength(IntEnum):
    ASSETS = 1  # the node knows the project's tables in this namespace alone
    EVENTS = 2  # dbt's events say that its models wrote them there


class Evidence(Struct, frozen=True, array_like=True):
    strength: Strength
    namespace: str
    job_namespace: str | None = None


class Note(Struct, frozen=True, omit_defaults=True):
    """A stored format: fields may be added, with defaults."""

    origin: bytes
    kind: str
    time: int
    invocation: str
    packages: tuple[str, ...]  # of a manifest, only the project's own
    schemas: tuple[str, ...]  # those of its models, which tell one target from another
    default_namespace: str = ""
    namespace: str | None = None  # as the sender gave them
    job_namespace: str | None = None
    evidence: Evidence | None = None
    # Of its latest facts.
    generation: int = -1
    made_from: bytes = b""
    facts: bytes = b""
    asked: tuple[Name, ...] = ()  # the tables whose schemas came from the node
    answers: bytes = b""


def note_of(artifact: Manifest | Catalog | RunResults, time: int) -> Note:
    """Its origin does not depend on spacing, or on the parts that are not read."""
    origin = digest(msgspec.json.encode((type(artifact).__name__, artifact), order="sorted"))
    default = ""
    if isinstance(artifact, Manifest):
        models = [
            node for node in artifact.nodes.values() if node.resource_type == "model" and is_built(node)
        ]
        kind, packages = MANIFEST, {project_name(artifact)}
        schemas = {dotted(node.database, node.schema) for node in models}
        default = _default_namespace(artifact, min((node.database or "" for node in models), default=""))
    elif isinstance(artifact, Catalog):
        places = [table.metadata for key, table in artifact.tables.items() if key.startswith("model.")]
        kind, packages = CATALOG, set(map(package_of, artifact.tables))
        schemas = {dotted(place.database, place.schema) for place in places}
    else:
        relations = (each.relation_name for each in artifact.results if each.unique_id.startswith("model."))
        kind, packages = RESULTS, {package_of(each.unique_id) for each in artifact.results}
        schemas = {re.sub(r'["`\[\]]', "", each).rpartition(".")[0] for each in relations if each}
    invocation = (artifact.metadata.invocation_id or origin.hex())[:256]
    lowered = tuple(sorted({each.lower() for each in schemas}))
    return Note(origin, kind, time, invocation, tuple(sorted(packages)), lowered, default)


def _default_namespace(manifest: Manifest, database: str) -> str:
    adapter = manifest.metadata.adapter_type
    if adapter == "duckdb" and database:
        return f"duckdb://{database}.duckdb"  # dbt names the database after its file
    return "bigquery" if adapter == "bigquery" else f"dbt://{project_name(manifest)}"


class Notebook:
    """Notes are raw events, so each commits with the facts that it is about. For one task at a time.

    The origin of the nth is a hash of n, which finds them among any number of other events.
    """

    def __init__(self, journal: Journal, commit: Commit) -> None:
        self._journal = journal
        self._commit = commit
        self._count = 0
        self.notes: dict[bytes, Note] = {}
        decompressor = zstandard.ZstdDecompressor()
        while page := journal.raw_events([_origin(self._count + step) for step in range(_PAGE)]):
            for raw in page:
                note = msgspec.msgpack.decode(decompressor.decompress(raw.zstd), type=Note)
                self.notes[note.origin] = note
            self._count += len(page)

    def standing(self, restoring: Collection[bytes] = ()) -> list[Note]:
        """Without the retracted, but for those that are about to be restored."""
        retracted = self._journal.retracted.difference(restoring)
        return [note for origin, note in self.notes.copy().items() if origin not in retracted]

    async def add(self, note: Note, artifact: bytes) -> None:
        packed = await asyncio.to_thread(zstandard.compress, artifact)
        await self._write(
            note, [], {}, Entry([], {}, RawEvent(note.origin, f"dbt.{note.kind}", note.time, now(), packed))
        )

    async def update(
        self, note: Note, facts: Sequence[bytes] = (), contents: dict[bytes, bytes] | None = None
    ) -> None:
        await self._write(note, facts, contents or {})

    def artifact(self, note: Note) -> Manifest | Catalog | RunResults:
        held = self._journal.raw_events([note.origin])
        raw = held[0] if held else self._journal.archive.find_raw_event(note.origin, note.time)
        if raw is None:
            raise NotFoundError(
                f"the {note.kind} of invocation {note.invocation} has expired from the archive"
            )
        return read_artifact(zstandard.decompress(raw.zstd))

    async def _write(
        self, note: Note, facts: Sequence[bytes], contents: dict[bytes, bytes], *more: Entry
    ) -> None:
        raw = RawEvent(_origin(self._count), "dbt.note", note.time, now(), zstandard.compress(encode(note)))
        await self._commit([*more, Entry(facts, contents, raw)])
        self._count += 1
        self.notes[note.origin] = note


def _origin(number: int) -> bytes:
    return digest(b"dbt.note %d" % number)
