"""What this release's collectors make of stored raw events. Nothing here writes."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import structlog
from msgspec.structs import replace

from lineage_mesh.model.errors import LineageError, UnavailableError
from lineage_mesh.model.facts import WHOLE, Derivation, Name, Observation, Source, decode, encode
from lineage_mesh.model.requests import Dataset
from lineage_mesh.store.fold.content_reader import ContentReader
from lineage_mesh.store.journal import Entry
from regional_node.collectors import declared
from regional_node.collectors.dbt.service import DbtService
from regional_node.collectors.openlineage import events
from regional_node.collectors.sql.facets import Facet
from regional_node.collectors.sql.resolving import Outcome
from regional_node.collectors.sql.scripts import Script
from regional_node.collectors.sql.service import SqlService
from regional_node.collectors.sql.work import Work
from regional_node.corrections.selection import Stored
from regional_node.raw_events import KINDS

_LOST = "its raw event has expired, or is on another disk; it can only be retracted"

log = structlog.get_logger()


@dataclass
class Remade:
    stored: Stored
    said: dict[Source, list[Observation]] = field(default_factory=dict)
    contents: dict[bytes, bytes] = field(default_factory=dict)
    sql: Outcome | None = None
    refusal: str = ""  # why it is left as it is

    @property
    def observations(self) -> list[Observation]:
        return [each for some in self.said.values() for each in some]

    def changed_sources(self) -> list[Source]:
        old, new = self.stored.said, self.said
        return [each for each in Source if _meaning(old.get(each, ())) != _meaning(new.get(each, ()))]


def _meaning(observations: Iterable[Observation]) -> set[bytes]:
    return {encode(replace(each, generation=0, recorded_time=0)) for each in observations}


class Remaker:
    def __init__(self, region: str, contents: ContentReader, sql: SqlService, dbt: DbtService) -> None:
        self._region = region
        self._contents = contents
        self._sql, self._dbt = sql, dbt
        self._collector = events.OpenLineageCollector()

    async def remake(self, batch: Sequence[Stored], restoring: set[bytes]) -> list[Remade]:
        """`restoring` are the origins whose retraction is being undone."""
        remade = {each.raw.origin: Remade(each) for each in batch if not each.is_lost}
        works = await asyncio.to_thread(lambda: list(self._collect(remade.values())))
        for outcome in await self._sql.resolving.resolve(works):
            each = remade[outcome.work.origin]
            each.sql, each.said[Source.PARSER] = outcome, outcome.made.observations
            each.contents.update(outcome.made.contents)
        artifacts = [origin for origin, each in remade.items() if KINDS[each.stored.raw.format] == "dbt"]
        async for origin, report in self._dbt.previews(artifacts, restoring):
            if isinstance(report, str):
                remade[origin].refusal = report
            elif report is None:
                remade[origin].said = remade[origin].stored.said
            else:
                remade[origin].said, remade[origin].contents = (
                    {Source.DBT: report.observations},
                    report.contents,
                )
        lost = await asyncio.to_thread(
            lambda: [self._as_it_was(each, restoring) for each in batch if each.is_lost]
        )
        return [*remade.values(), *lost]

    def _as_it_was(self, lost: Stored, restoring: set[bytes]) -> Remade:
        if lost.raw.origin not in restoring:
            return Remade(lost, refusal=_LOST)
        remade = Remade(lost, lost.last_said)
        for fact in remade.observations:
            used = (key for use in fact.uses for key in (use.asset, use.derivation, use.previous))
            for key in (fact.job, *used):
                if key and (body := self._contents.body(self._region, key)):
                    remade.contents[key] = body
        return remade

    def _collect(self, batch: Iterable[Remade]) -> Iterator[Work]:
        """Fills in what needs no SQL, and yields the SQL."""
        readers = {"openlineage": self._event, "sql": self._script, "declared": self._declaration}
        for each in batch:
            try:
                if (read := readers.get(KINDS[each.stored.raw.format])) and (work := read(each)):
                    yield work
            except UnavailableError:
                raise
            except LineageError as error:
                each.refusal = str(error)
            except Exception as error:
                log.exception("collector_failed")
                each.refusal = f"could not be read ({type(error).__name__})"

    def _event(self, remade: Remade) -> Work | None:
        raw, text = remade.stored.raw, remade.stored.text()
        entry, _ = self._collector.collect(text, raw.recorded_time)
        _take(remade, Source.EMITTER, entry)
        if entry.raw and events.WITH_SQL in (entry.raw.format, raw.format) and self._sql.parses_facets:
            return Facet(self._collector, raw, text)
        return None

    def _script(self, remade: Remade) -> Work | None:
        raw = remade.stored.raw
        script = Script.stored(raw, remade.stored.text())
        if script.file and self._sql.ledger.is_replaced(script.file, raw.event_time, raw.recorded_time):
            return None
        return script

    def _declaration(self, remade: Remade) -> None:
        """Which edges closed a cycle, and which targets it ended, depended on the graph of its day."""
        raw, first = remade.stored.raw, remade.stored.first
        request = declared.read(remade.stored.text(), self._region, raw.recorded_time)
        request = request._replace(event_time=raw.event_time)
        found = (
            self._contents.content(self._region, use.derivation) for use in (first.uses if first else ())
        )
        derivations = [each for each in found if isinstance(each, Derivation)]
        ended = [each.output for each in derivations if not each.edges]
        entry = declared.to_journal(request, list(request.edges), raw.recorded_time, ended)
        # The origin is a hash of which edges were admitted.
        if entry.raw and entry.raw.origin != raw.origin and not request.allow_cycles:
            held = {edge for each in derivations for edge in column_edges(each)}
            admitted = [
                index
                for index, edge in request.edges.items()
                if not (edge.source.column and edge.target.column)
                or (_name(edge.source), edge.source.column, _name(edge.target), edge.target.column) in held
            ]
            entry = declared.to_journal(request, admitted, raw.recorded_time, ended)
        _take(remade, Source.DECLARED, entry)


def _name(dataset: Dataset) -> Name:
    return Name(dataset.namespace, dataset.name, dataset.region)


def _take(remade: Remade, source: Source, entry: Entry) -> None:
    facts = (fact for fact in map(decode, entry.facts) if isinstance(fact, Observation))
    remade.said[source] = [replace(fact, origin=remade.stored.raw.origin) for fact in facts]
    remade.contents.update(entry.contents)


def column_edges(derivation: Derivation) -> Iterator[tuple[Name, str, Name, str]]:
    """An empty column is the whole asset."""
    columns, edges = {WHOLE: "", **dict(enumerate(derivation.columns))}, derivation.edges
    for source, left, right in zip(edges[0::4], edges[1::4], edges[2::4], strict=True):
        yield derivation.sources[source], columns[left], derivation.output, columns[right]
