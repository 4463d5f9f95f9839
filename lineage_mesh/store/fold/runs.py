"""Adds events up into runs, and turns what runs claim into rounds and marks."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from lineage_mesh.model.facts import Observation, Role, State, Use, decode, encode, short_hash
from lineage_mesh.model.runs import Change, Claim, Lane, Run, Write
from lineage_mesh.model.timeline import Member, Round, merge_rounds, patience
from lineage_mesh.store.fold.bindings import Bindings
from lineage_mesh.store.fold.contents import Contents, DescribedAsset, DescribedJob, ResolvedDerivation
from lineage_mesh.store.fold.dictionaries import Writers
from lineage_mesh.store.fold.lifecycle import Lifecycle, Mark, MarkKind
from lineage_mesh.store.fold.pruned import Pruned
from lineage_mesh.store.fold.rounds import Rounds
from lineage_mesh.store.fold.spans import Timeline
from lineage_mesh.store.precedence import give_way
from lineage_mesh.store.sqlite import insert_rows

decode_run = msgspec.msgpack.Decoder(Run).decode
_APART = "\x02"  # in a run's key: what follows is not part of its id
RHYTHM_RUNS = 24
_RHYTHM = f"""SELECT group_concat(seen), group_concat(hex(parent)) FROM (
    SELECT parent, seen FROM runs INDEXED BY runs_by_time WHERE writer = ? AND outcome = 1
    ORDER BY seen DESC, parent DESC LIMIT {RHYTHM_RUNS})"""
_decode_ends = msgspec.json.Decoder(list[int]).decode
SIBLINGS = "FROM runs INDEXED BY runs_by_parent WHERE writer = ? AND parent = ? AND parent != ''"
# Of the runs that name no dataset: an encoded run ends in its inputs and its outputs.
IS_EMPTY = "substr(state, -2) = x'9080'"
FAILED, OTHER, COMPLETE = OUTCOMES = (-1, 0, 1)


def run_id(key: str) -> str:
    return key.partition(_APART)[0]


class Event(NamedTuple):
    """An observation with its references resolved, and without excluded assets."""

    fact: Observation
    job: DescribedJob | None
    uses: list[tuple[Use, int, DescribedAsset, Write | None]]  # the int is the asset

    @classmethod
    def resolve(cls, contents: Contents, region: str, fact: Observation) -> "Event":
        uses = []
        for use in fact.uses:
            described = contents.get(region, use.asset, DescribedAsset)
            write = None
            if use.role == Role.WRITE or use.lifecycle or use.derivation:
                derivation = (
                    contents.get(region, use.derivation, ResolvedDerivation) if use.derivation else None
                )
                old = contents.get(region, use.previous, DescribedAsset) if use.previous else None
                previous = old.asset if old and not old.templated else None
                write = Write(bool(derivation and derivation.exclusive), described.kind == "view", previous)
            if described.asset is not None:
                # Dropping one partition or one day's folder does not drop them all.
                kept = msgspec.structs.replace(use, lifecycle="") if described.templated else use
                uses.append((kept, described.asset, described, write))
        return cls(fact, contents.get(region, fact.job, DescribedJob) if fact.job else None, uses)

    @property
    def run_key(self) -> str:
        if not self.fact.run_id:
            return _APART + self.fact.shape.hex()
        if self.job and self.job.snapshots:
            return f"{self.fact.run_id}{_APART}{self.fact.event_time}"
        return self.fact.run_id

    def add_to(self, run: Run) -> None:
        alone = bool(self.job and self.job.snapshots)
        fact = msgspec.structs.replace(self.fact, parent_run="") if alone else self.fact
        run.add_event(fact, alone or bool(self.job and self.job.streaming))
        for use, asset, _, write in self.uses:
            if use.role == Role.READ:
                run.inputs.add(asset)
            elif write is not None:
                run.add_output(self.fact, asset, use, write)


class _Open(NamedTuple):
    """A run that this batch has touched, and what it said before."""

    run: Run
    claims: set[Claim]
    changes: set[Change]
    failures: set[tuple[str, int, int]]
    outcome: int


class Runs:
    def __init__(
        self,
        db: sqlite3.Connection,
        contents: Contents,
        writers: Writers,
        bindings: Bindings,
        rounds: Rounds,
        lifecycle: Lifecycle,
        pruned: Pruned,
    ) -> None:
        self._db = db
        self._contents = contents
        self._writers = writers
        self._bindings = bindings
        self._rounds = rounds
        self._lifecycle = lifecycle
        self._pruned = pruned
        self._open: dict[tuple[int, str], _Open] = {}
        # Made on opening, so that an older file need not be built again.
        db.execute(f"CREATE INDEX IF NOT EXISTS empty_runs ON runs (writer, outcome, seen) WHERE {IS_EMPTY}")

    def add(self, writer: int, key: str, event: Event) -> None:
        event.add_to(self._touch(writer, key).run)

    def rebuild(self, writer: int, key: str) -> None:
        """Adds a run up again from the events that remain."""
        run, region = Run(), self._writers.key(writer)[0]
        query = "SELECT body FROM events WHERE writer = ? AND run = ?"
        for (body,) in self._db.execute(query, (writer, key)).fetchall():
            fact = decode(body)
            assert isinstance(fact, Observation)
            Event.resolve(self._contents, region, fact).add_to(run)
        self._open[writer, key] = self._touch(writer, key)._replace(run=run)

    def settle(self) -> None:
        touched, self._open = self._open, {}
        self._save(touched)
        regroup: dict[tuple[int, str], set[int]] = defaultdict(set)
        additions: list[tuple[int, str, Claim]] = []
        for (writer, key), (run, old_claims, old_changes, old_failures, _) in touched.items():
            for parent, output, _ in old_failures ^ _failures(run):
                regroup[writer, parent].add(output)
            claims, changes = set(run.claims()), set(run.changes())
            for claim in old_claims - claims:
                if claim.parent:
                    regroup[writer, claim.parent].add(claim.output)
                else:
                    self._rounds.remove(Timeline(claim.output, writer, claim.lane), (claim.at, key))
            additions.extend((writer, key, claim) for claim in claims - old_claims)
            for mark in self._marks(writer, key, old_changes - changes):
                self._lifecycle.remove(mark)
            for mark in self._marks(writer, key, changes - old_changes):
                self._lifecycle.add(mark)
        for writer, _, claim in additions:
            if claim.parent and self._has_failure(writer, claim.parent):
                regroup[writer, claim.parent].add(claim.output)
        # All removals come first: a run that moves to another parent keeps its place in time.
        for (writer, parent), outputs in regroup.items():
            for output in outputs:
                self._rounds.remove_under(output, writer, parent)
        for (writer, parent), outputs in regroup.items():
            self._regroup(writer, parent, outputs)
        for writer, key, claim in additions:
            if claim.output not in regroup.get((writer, claim.parent), ()):
                self._add_claim(writer, key, claim)
        for writer in {
            w for (w, _), each in touched.items() if COMPLETE in (each.outcome, _outcome(each.run))
        }:
            self._writers.update(writer, self._writers.patience, self._patience(writer))

    def _touch(self, writer: int, key: str) -> _Open:
        held = self._open.get((writer, key))
        if held is None:
            query = "SELECT state FROM runs WHERE writer = ? AND run = ?"
            row = self._db.execute(query, (writer, key)).fetchone()
            if row:
                run = decode_run(row[0])
                held = _Open(run, set(run.claims()), set(run.changes()), _failures(run), _outcome(run))
            else:
                held = _Open(Run(), set(), set(), set(), OTHER)
            self._open[writer, key] = held
        return held

    def _save(self, touched: dict[tuple[int, str], _Open]) -> None:
        rows = []
        for key, (run, *_) in touched.items():
            if run.started > run.seen:  # every event was retracted
                self._db.execute("DELETE FROM runs WHERE writer = ? AND run = ?", key)
            else:
                rows.append((*key, run.parent, _outcome(run), run.seen, encode(run)))
        insert_rows(self._db, "REPLACE INTO runs", rows)

    def _round(self, writer: int, key: str, claim: Claim) -> Round:
        if claim.lane == Lane.BARE:
            return Round(claim.at, key, ())
        binding = self._bindings.intern(writer, claim.output, claim.inputs, claim.derivations)
        run = run_id(key)
        parent = short_hash(claim.parent, 4) if claim.parent else 0
        member = Member(binding, claim.at, run, claim.seen, key, run, claim.standing, parent)
        return Round(claim.at, key, (member,))

    def _add_claim(self, writer: int, key: str, claim: Claim) -> None:
        give_way()
        timeline, new = Timeline(claim.output, writer, claim.lane), self._round(writer, key, claim)
        if claim.parent and (held := self._rounds.under(claim.output, claim.parent).get(writer)):
            self._rounds.remove(timeline, held[:2])
            new = merge_rounds((held, new))
        self._rounds.add(timeline, new, claim.parent)

    def _has_failure(self, writer: int, parent: str) -> bool:
        return bool(
            self._db.execute(f"SELECT 1 {SIBLINGS} AND outcome = ?", (writer, parent, FAILED)).fetchone()
        )

    def _regroup(self, writer: int, parent: str, outputs: set[int]) -> None:
        """A script whose last write to an output failed is unfinished, so its earlier ones retire nothing."""
        rounds: dict[int, list[Round]] = defaultdict(list)
        failed_at: dict[int, int] = {}
        for key, state in self._db.execute(f"SELECT run, state {SIBLINGS}", (writer, parent)).fetchall():
            run = decode_run(state)
            for output in run.failed_to_write():
                failed_at[output] = max(run.end[0], failed_at.get(output, run.end[0]))
            for claim in run.claims():
                if claim.parent and claim.output in outputs:
                    rounds[claim.output].append(self._round(writer, key, claim))
        for output, parts in rounds.items():
            merged = merge_rounds(parts)
            lane = Lane.PROVISIONAL if failed_at.get(output, merged.at) > merged.at else Lane.SETTLED
            self._rounds.add(Timeline(output, writer, lane), merged, parent)

    def _marks(self, writer: int, key: str, changes: set[Change]) -> Iterator[Mark]:
        for asset, at, previous in changes:
            if previous is None:
                yield Mark(asset, at, key, MarkKind.DROPPED, -1, writer)
            else:
                yield Mark(previous, at, key, MarkKind.RENAMED_AWAY, asset, writer)
                yield Mark(asset, at, key, MarkKind.RENAMED_ONTO, previous, writer)

    def _patience(self, writer: int) -> int:
        """Runs under one parent count as one."""
        give_way()
        listed, parents = self._db.execute(_RHYTHM, (writer,)).fetchone()
        ends = _decode_ends(f"[{listed or ''}]")
        if self._pruned.periods and ends:
            self._pruned.touch(writer, min(ends))
        if parents and parents.strip(","):
            in_order = sorted(zip(ends, parents.split(","), strict=True))
            ends = list({parent or index: end for index, (end, parent) in enumerate(in_order)}.values())
        return patience(ends)


def _outcome(run: Run) -> int:
    if run.streaming:
        return OTHER
    return COMPLETE if run.state == State.COMPLETE else FAILED if run.state >= State.ABORTED else OTHER


def _failures(run: Run) -> set[tuple[str, int, int]]:
    """(parent, output, time) of the writes that failed within a script."""
    return {(run.parent, output, run.end[0]) for output in run.failed_to_write()} if run.parent else set()
