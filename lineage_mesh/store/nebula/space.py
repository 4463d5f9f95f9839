"""Creates and checks the space, and reads and writes the cursor that says whose it is."""

from typing import NamedTuple

from lineage_mesh.store.nebula.errors import NebulaError, PassingError
from lineage_mesh.store.nebula.literals import literals
from lineage_mesh.store.nebula.schema import ASSET, CURSOR, INDEXES, KINDS, Kind, cursor_vids
from lineage_mesh.store.nebula.sessions import Row, Sessions

# Many heartbeats, which are 10 seconds apart by default.
_SCHEMA_SECONDS = 90.0
_INDEXED_BYTES = 64


class Cursor(NamedTuple):
    journal: str
    stamp: int


class Survey(NamedTuple):
    missing: list[str]  # our tags, edge types and indexes that are not there
    foreign: list[str]  # tags and edge types that are not ours


class Space:
    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self.name = sessions.target.space
        self.partitions = 0  # known once it has been surveyed

    def exists(self) -> bool:
        return (self.name,) in self.sessions.run("SHOW SPACES", in_space=False)

    def require_hosts(self) -> None:
        target = self.sessions.target
        online = sum(row[2] == "ONLINE" for row in self.sessions.run("SHOW HOSTS", in_space=False))
        if online < target.replicas:
            raise PassingError(
                f"NebulaGraph has {online} storage hosts online, and the space needs {target.replicas}. "
                'Start storaged, register each with ADD HOSTS "HOST":9779, and watch SHOW HOSTS; '
                "or lower nebula.replicas"
            )

    def create(self) -> None:
        self.require_hosts()
        target = self.sessions.target
        options = f"partition_num = {target.partitions}, replica_factor = {target.replicas}, vid_type = INT64"
        self.sessions.run(f"CREATE SPACE IF NOT EXISTS `{self.name}`({options})", in_space=False)

    def survey(self) -> Survey:
        """Raises if anything that has one of our names is not as we would make it."""
        (described,) = self.sessions.run(f"DESCRIBE SPACE `{self.name}`", in_space=False)
        self.partitions, vid_type = described[2], described[6]
        if vid_type != "INT64":
            raise self.refusal(f"has {vid_type} vertex ids, not INT64")
        present = {(sort, row[0]) for sort in ("TAG", "EDGE") for row in self._patiently(f"SHOW {sort}S")}
        for kind in KINDS:
            if kind[:2] in present:
                self._check(kind)
        indexes = {row[0] for row in self._patiently("SHOW TAG INDEXES")}
        missing = [kind.name for kind in KINDS if kind[:2] not in present]
        foreign = sorted(name for _, name in present - {kind[:2] for kind in KINDS})
        return Survey(missing + [name for name in INDEXES if name not in indexes], foreign)

    def create_schema(self) -> None:
        for kind in KINDS:
            self._patiently(kind.create)
        for name, kind in INDEXES.items():
            self._patiently(
                f"CREATE TAG INDEX IF NOT EXISTS `{name}` ON `{kind.name}`(`name`({_INDEXED_BYTES}))"
            )

    def await_schema(self) -> None:
        """DESCRIBE proves nothing, so this reads from every partition.

        Rows written before a storage host knows an index would never be found through it.
        """
        for kind in INDEXES.values():
            self._patiently(f'LOOKUP ON `{kind.name}` WHERE `{kind.name}`.`name` == "" YIELD id(vertex)')
        edges = ",".join(f"`{kind.name}`" for kind in KINDS if kind.sort == "EDGE")
        self._patiently(f"GO FROM {self._cursor_vids} OVER {edges} YIELD dst(edge)")

    def cursors(self, *, patiently: bool = False) -> list[Cursor]:
        """Each partition has its own, written after its data, so one that lost writes gives itself away."""
        statement = (
            f"FETCH PROP ON `{CURSOR.name}` {self._cursor_vids} "
            f"YIELD `{CURSOR.name}`.`journal`, `{CURSOR.name}`.`stamp`"
        )
        return [Cursor(*row) for row in (self._patiently if patiently else self.sessions.run)(statement)]

    def cursors_of(self, journal: str, survey: Survey) -> list[Cursor]:
        """Raises if the space is not that journal's, nor free."""
        cursors = [] if CURSOR.name in survey.missing else self.cursors(patiently=True)
        if any(cursor.journal != journal for cursor in cursors):
            raise self.refusal("belongs to another data folder")
        if survey.foreign and not cursors:
            raise self.refusal(f"has tags or edge types that are not ours ({', '.join(survey.foreign)})")
        return cursors

    def set_cursor(self, cursor: Cursor) -> None:
        rows = (f"{vid}:({literals(*cursor)})" for vid in cursor_vids(self.partitions))
        self.sessions.run(CURSOR.insert + ",".join(rows))

    def has_assets(self) -> bool:
        return bool(self._patiently(f"LOOKUP ON `{ASSET.name}` YIELD id(vertex) AS id | LIMIT 1"))

    def clear(self) -> None:
        self.sessions.run(f"CLEAR SPACE `{self.name}`", in_space=False)

    def refusal(self, reason: str) -> NebulaError:
        return NebulaError(
            f"NebulaGraph space {self.name} {reason}. It was left as it is: name another space in --store, "
            f"or run DROP SPACE {self.name} if nobody needs it"
        )

    @property
    def _cursor_vids(self) -> str:
        return ",".join(map(str, cursor_vids(self.partitions)))

    def _check(self, kind: Kind) -> None:
        found = {row[0]: row[1] for row in self._patiently(f"DESCRIBE {kind.sort} `{kind.name}`")}
        wrong = [f"{name} {wanted}" for name, wanted in kind.properties.items() if found.get(name) != wanted]
        extra = sorted(found.keys() - kind.properties.keys())
        if wrong or extra:
            fault = f"lacks {', '.join(wrong)}" if wrong else f"also has {', '.join(extra)}"
            raise self.refusal(f"has a different schema: {kind.sort.lower()} {kind.name} {fault}")

    def _patiently(self, statement: str) -> list[Row]:
        return self.sessions.run(statement, schema_seconds=_SCHEMA_SECONDS)
