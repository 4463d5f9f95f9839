"""Brings the space into line with subjects, a batch at a time, and notices when it is no longer ours."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import structlog

from lineage_mesh.store.nebula.batch import Batch
from lineage_mesh.store.nebula.errors import NebulaError, SpaceChangedError
from lineage_mesh.store.nebula.ledger import Entry, Ledger, Origin
from lineage_mesh.store.nebula.space import Cursor, Space, Survey
from lineage_mesh.store.nebula.subjects import Definitions, Subject

_BATCH_ROWS = 20_000
# A column that several bindings touch need not be written for each of them.
_REMEMBERED_COLUMNS = 100_000

Continues = Callable[[str, int], bool]

log = structlog.get_logger()


def _stamp_step() -> int:
    """Random, so that two copies of one data folder never write the same stamps."""
    return 1 + secrets.randbelow(2**24)


class Mirror:
    """`verify` is for any thread, the rest for one."""

    def __init__(
        self, space: Space, ledger: Ledger, journal: str, stamp_step: Callable[[], int] = _stamp_step
    ) -> None:
        self.space = space
        self._ledger = ledger
        self._journal = journal
        self._stamp_step = stamp_step
        self._confirmed = self._intended = 0  # stamps of this process
        self._stored_columns: set[int] = set()

    def attach(self, origin: Origin, continues: Continues, emptying: Callable[[], None]) -> None:
        """Makes the space ours, holding what the ledger says. Calls `emptying` if that is nothing."""
        space = self.space
        if not space.exists():
            log.info("nebula_creating_space", space=space.name)
            self._forget(emptying)
            space.create()
        survey = space.survey()
        cursors = self._own_cursors(survey)
        if survey.missing:
            self._forget(emptying)
            space.create_schema()
        space.await_schema()
        if not self._in_step(cursors, continues):
            self._forget(emptying)
            self._empty(survey, cursors)
        # A stamp of our own tells any other process with a copy of this data folder to stop.
        self._intended = max([self._intended, *self._ledger.stamps(), *(each.stamp for each in cursors)])
        self._commit(origin, (), (), ())

    def is_intact(self, continues: Continues) -> bool:
        """Whether `attach` would keep what the space holds. Changes nothing."""
        if not self.space.exists():
            return False
        survey = self.space.survey()
        return self._in_step(self._own_cursors(survey), continues) and not survey.missing

    def verify(self) -> None:
        """Raises unless every partition still has all that was confirmed."""
        oldest = self._confirmed
        cursors = self.space.cursors()
        ours = sum(
            each.journal == self._journal and oldest <= each.stamp <= self._intended for each in cursors
        )
        if ours < self.space.partitions:
            raise SpaceChangedError(
                f"NebulaGraph space {self.space.name} no longer holds what was written to it"
            )

    def write(self, subjects: Iterable[Subject], definitions: Definitions, origin: Origin) -> Iterator[int]:
        """Yields the rows of each batch once it is stored. Subjects that are as written cost no request."""
        remaining = iter(subjects)
        while True:
            batch = Batch(definitions, self._stored_columns)
            before, after = self._fill(batch, remaining)
            if not after:
                return
            self.verify()
            self._commit(origin, before, batch.statements(), after)
            if len(self._stored_columns) > _REMEMBERED_COLUMNS:
                self._stored_columns.clear()
            self._stored_columns |= batch.columns
            yield len(batch)

    def _fill(self, batch: Batch, subjects: Iterator[Subject]) -> tuple[list[Entry], list[Entry]]:
        """Returns the ledger's entries for while the batch is under way, and for afterwards."""
        before: list[Entry] = []
        after: list[Entry] = []
        for topic, subject, parts in subjects:
            held = self._ledger.held(topic, subject)
            if held == parts:
                continue
            changed = [part for part in parts if held.get(part) != parts[part]]
            changed += [part for part in held if part not in parts]
            for part in changed:
                batch.set(topic, subject, part, parts.get(part), new=held.get(part) is None)
            before.append((topic, subject, held | dict.fromkeys(changed)))
            after.append((topic, subject, dict(parts)))
            if len(batch) >= _BATCH_ROWS:
                break
        return before, after

    def _commit(
        self,
        origin: Origin,
        before: Sequence[Entry],
        statements: Iterable[tuple[str, list[str]]],
        after: Sequence[Entry],
    ) -> None:
        stamp = self._intended = self._intended + self._stamp_step()
        self._ledger.intend(stamp, origin, before)
        for start, rows in statements:
            list(self.space.sessions.run_over(partial(_statement, start), rows))
        self.space.set_cursor(Cursor(self._journal, stamp))
        self._ledger.confirm(stamp, after)
        self._confirmed = stamp

    def _own_cursors(self, survey: Survey) -> list[Cursor]:
        """Raises if the space is somebody else's."""
        cursors = self.space.cursors_of(self._journal, survey)
        if self._confirmed and any(cursor.stamp > self._intended for cursor in cursors):
            raise NebulaError(
                f"another process with a copy of this data folder has taken over NebulaGraph space "
                f"{self.space.name}; give one of them another space, and restart both"
            )
        return cursors

    def _in_step(self, cursors: list[Cursor], continues: Continues) -> bool:
        stamps = self._ledger.stamps()
        return (
            len(cursors) == self.space.partitions
            and all(cursor.stamp in stamps for cursor in cursors)
            and all(continues(*origin) for origin in stamps.values())
        )

    def _forget(self, emptying: Callable[[], None]) -> None:
        emptying()
        self._ledger.forget()
        self._stored_columns.clear()

    def _empty(self, survey: Survey, cursors: list[Cursor]) -> None:
        if not cursors:
            if self.space.has_assets():
                raise self.space.refusal("holds lineage, but no cursor says whose")
        elif survey.foreign:
            raise self.space.refusal(
                f"must be filled again, which would erase what others added ({', '.join(survey.foreign)})"
            )
        else:
            log.warning("nebula_refilling", space=self.space.name)
            self.space.clear()


def _statement(start: str, rows: Sequence[str]) -> str:
    return start + ",".join(rows)
