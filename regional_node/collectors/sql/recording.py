"""Writes what was resolved to the journal, and then to the ledger."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from msgspec.structs import replace

from lineage_mesh.api.queries import now
from lineage_mesh.model.facts import Derived, Retraction, Source, encode
from lineage_mesh.store.journal import Entry, Journal
from regional_node.collectors.sql.ledger import Ledger
from regional_node.collectors.sql.resolving import Outcome
from regional_node.collectors.sql.work import Made

Commit = Callable[[Sequence[Entry]], Awaitable[list[bool]]]
Note = Callable[[Sequence[Outcome], Sequence[bytes]], Awaitable[None]]


class Recorder:
    """A crash between the two writes only makes the node resolve the SQL again, as a new generation."""

    def __init__(self, journal: Journal, ledger: Ledger, commit: Commit) -> None:
        self._journal = journal
        self._ledger = ledger
        self._commit = commit
        self.lock = asyncio.Lock()
        # Stored by requests and noted, so the follower can pass them by.
        self.noted: set[bytes] = set()
        self.unreviewed: set[str] = set()  # names whose schemas may have changed while they were in use

    async def add(self, outcomes: Sequence[Outcome]) -> list[bool]:
        """Stores new SQL with its facts. False for what the journal already has."""
        # A caller that gives up must not come between the two writes.
        return await asyncio.shield(self._add(outcomes))

    async def _add(self, outcomes: Sequence[Outcome]) -> list[bool]:
        async with self.lock:
            outcomes = self._unless_retracted(outcomes)
            later = self._next_generation()
            entries = await asyncio.to_thread(
                lambda: [_entry(each, 0, later)._replace(raw=each.work.raw) for each in outcomes]
            )
            fresh = await self._commit(entries)
            stored = [each for each, is_fresh in zip(outcomes, fresh, strict=True) if is_fresh]
            await self._note(stored, later)
            self.noted.update(each.work.origin for each in stored)
            return fresh

    async def renew(
        self, outcomes: Sequence[Outcome], *, first: bool = False, known: bool = False
    ) -> list[bytes]:
        """Gives stored SQL new facts where they differ from its last, and returns those origins.

        `first`: it has had none. `known`: it was in the ledger, so if it is not now it has been replaced.
        """
        async with self.lock:
            held = await asyncio.to_thread(self._ledger.facts_of, [each.work.origin for each in outcomes])
            outcomes = [
                each for each in self._unless_retracted(outcomes) if not known or each.work.origin in held
            ]
            changed = [
                each
                for each in outcomes
                if (each.made.observations or not first)
                and (held.get(each.work.origin) != each.record.facts or each.record.neighbours.replaced)
            ]
            later = self._next_generation()
            await self._commit([_entry(each, 0 if first else later, later) for each in changed])
            await self._note(outcomes, later)
            return [each.work.origin for each in changed]

    @contextlib.asynccontextmanager
    async def correcting(self, above: int) -> AsyncIterator[tuple[int, Note]]:
        """Gives a generation for facts, and a function to tell what was remade and what retracted."""
        async with self.lock:
            generation = max(self._next_generation(), above + 1)

            async def note(outcomes: Sequence[Outcome], retracted: Sequence[bytes]) -> None:
                await self._note(outcomes, generation)
                # So that the later versions of a retracted file are made without it.
                await asyncio.to_thread(self._ledger.outdate, retracted)

            yield generation, note

    def _unless_retracted(self, outcomes: Sequence[Outcome]) -> Sequence[Outcome]:
        retracted = self._journal.retracted
        return [_emptied(each) if each.work.origin in retracted else each for each in outcomes]

    async def _note(self, outcomes: Sequence[Outcome], generation: int) -> None:
        records = [each.record for each in outcomes]
        self.unreviewed.update(watch.name for each in records for watch in each.watches)
        await asyncio.to_thread(self._ledger.record, records, generation)

    def _next_generation(self) -> int:
        """The time, so that it is higher than any before even if the ledger has been lost."""
        return max(now(), self._ledger.generation + 1)


def _emptied(outcome: Outcome) -> Outcome:
    """It stays in the ledger, to be recognised if it comes again, and remade if another node restores it."""
    fed = outcome.record.neighbours.fed_before
    return outcome._replace(made=Made([], [], fed), record=outcome.record._replace(facts=b"", fed=fed))


def _entry(outcome: Outcome, generation: int, later: int) -> Entry:
    origin, at, recorded = outcome.work.origin, outcome.work.raw.event_time, now()
    facts: list[Derived] = [
        Retraction(each, Source.PARSER, later, recorded, at) for each in outcome.record.neighbours.replaced
    ]
    facts += [
        replace(each, generation=generation, recorded_time=recorded) for each in outcome.made.observations
    ]
    if generation and not outcome.made.observations:
        facts.append(Retraction(origin, Source.PARSER, generation, recorded, at))
    return Entry([encode(fact) for fact in facts], dict(outcome.made.contents), None)
