"""The real collector, journal, fold, store and queries in the test's own process.

The store is the embedded one, unless LINEAGE_MESH_TEST_NEBULA names a NebulaGraph server.
"""

import asyncio
import json
import secrets
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from catalog_resolver.descriptions import Describer
from catalog_resolver.file import read_catalog
from catalog_resolver.recorder import Recorder
from catalog_resolver.settings import CatalogSettings
from lineage_mesh.api.analyses.annotations import annotate
from lineage_mesh.api.queries import Queries, now
from lineage_mesh.model.facts import CatalogEntry, encode, pieces
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.replication import Delta, LogHead, Verdict, chain
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector
from lineage_mesh.model.times import to_micros
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR, Journal
from lineage_mesh.wire.annotations import to_request
from regional_node.collectors.openlineage.events import OpenLineageCollector
from tests.support import nebula
from tests.support.events import HIVE, at


class _Role:
    name, scope, patience_seconds = "aggregator", "global", 0

    def regions(self, applied, every_log=False):
        return ()

    def gaps(self):
        return []

    problems = gaps


def short(ref):
    return ref.name if ref.column is None else f"{ref.name}.{ref.column}"


def pairs(edges):
    """Sorted, with repeats kept so that a test sees them."""
    return sorted(f"{short(edge.source)} > {short(edge.target)}" for edge in edges)


def depths(answer):
    found = {short(node): node.depth for node in answer.nodes}
    assert len(found) == len(answer.nodes)
    return found


def embedded(journal):
    return EmbeddedStore()


class Graph:
    """Holds the logs of any regions, as an aggregator does."""

    def __init__(self, folder, rules=None, new_store=None, archive=None):
        self.archive = archive
        self._loans = ExitStack()
        if new_store is None and nebula.SERVER:
            self.space = self._loans.enter_context(nebula.spaces.lend())
            new_store = nebula.store_in(self.space)
        self._folder, self._rules, self._new_store = folder, rules or NamingRules(), new_store or embedded
        self._collector = OpenLineageCollector()
        self._logs = defaultdict(lambda: secrets.token_bytes(16))
        self._catalog_keys = set()
        self._loop = asyncio.new_event_loop()
        self._open()

    def _open(self):
        self.journal = Journal(self._folder, AGGREGATOR, self.archive)
        self.live = LiveGraph(self.journal, self._rules, self._new_store(self.journal))
        self.queries = Queries(self.live, _Role(), None)
        self.queries.on_write = self.settle
        self.settle()

    def settle(self):
        """Returns once the store has all the facts, or a failure."""
        self.live.catch_up()
        self.live.shown(self.journal.position).result(200)

    def _shut(self):
        self.queries.close()
        self.live.close()
        self.journal.close()

    def restart(self, rules=None):
        self._shut()
        self._rules = rules or self._rules
        self._open()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._shut()
        self._loop.close()
        self._loans.close()

    def facts_of(self, event):
        entry, _ = self._collector.collect(json.dumps(event).encode(), now())
        return [*entry.contents.values(), *entry.facts]

    def add(self, *events, region="eu"):
        """Folds the events as one batch."""
        self.add_facts([fact for event in events for fact in self.facts_of(event)], region)
        return self

    def add_facts(self, facts, region="eu"):
        bodies = [piece for fact in facts for piece in pieces(fact)]
        if bodies:
            log_id = self._logs[region]
            held = self.journal.heads.get(log_id) or LogHead(region, log_id)
            delta = Delta(region, log_id, held.head + 1, bodies, chain(held.digest, bodies)[-1])
            assert self.journal.apply([delta]) == [Verdict.APPLY]
            self.settle()

    def catalog(self, text, hours):
        statements = read_catalog(text.encode(), Path("catalog.yaml")).statements
        self._catalog_keys |= set(statements)
        entries = [
            CatalogEntry("file", key, to_micros(at(hours)), statements.get(key)) for key in self._catalog_keys
        ]
        self.add_facts(map(encode, entries), AGGREGATOR)

    def live_catalog(self, region, hours, *tables, database="dw", namespace=HIVE):
        """A region's catalog has just these tables at that time."""
        settings = CatalogSettings(name=f"{region}-catalog", type="any", region=region, namespace=namespace)
        describer = Describer(settings, self._rules)
        recorder = Recorder(self.live, settings.name, self.settle)
        answers = {describer.key(database, each.name): describer.table(database, each) for each in tables}
        with mock.patch("catalog_resolver.recorder.now", lambda: to_micros(at(hours))):
            return recorder.record(dict.fromkeys(recorder.held()) | answers)

    def annotate(self, *annotations, hours=None, **options):
        """As on an aggregator. Each is a dict, or an `Annotation`; `hours` is when dicts hold from."""
        dated = [{"since": at(hours), **each} for each in annotations] if hours is not None else annotations
        return self.ask(annotate(self.queries, to_request(dated, options)))

    def resolve(self, name, *, region=None, namespace=None, **options):
        return self.ask(self.queries.resolve(Selector(name, None, namespace, region), _filter(**options)))

    def identity_problems(self, reason=None, limit=None, offset=0):
        return self.ask(self.queries.identity_problems(reason, limit, offset))

    def ask(self, coroutine):
        return self._loop.run_until_complete(coroutine)

    def edges(self, level="table", **options):
        _, pages = self.ask(self.queries.edges(Level(level), _filter(**options)))
        return [edge for page in pages for edge in page.edges]

    def tables(self, **options):
        return pairs(self.edges("table", **options))

    def columns(self, **options):
        return pairs(self.edges("column", **options))

    def walk(
        self, direction, name, column=None, *, region=None, namespace=None, depth=None, level=None, **options
    ):
        start = name if isinstance(name, Selector) else Selector(name, column, namespace, region)
        return self.ask(
            self.queries.walk(start, direction, depth, level and Level(level), _filter(**options))
        )

    def up(self, *arguments, **options):
        return self.walk(Direction.UPSTREAM, *arguments, **options)

    def down(self, *arguments, **options):
        return self.walk(Direction.DOWNSTREAM, *arguments, **options)

    def path(self, source, target, depth=None, **options):
        ends = (Selector(*end) if isinstance(end, tuple) else Selector(end) for end in (source, target))
        return self.ask(self.queries.path(*ends, depth, _filter(**options)))

    def impact(self, name, column=None, *, depth=None, limit=None, offset=0, **options):
        return self.ask(self.queries.impact(Selector(name, column), depth, _filter(**options), limit, offset))

    def asset(self, name, *, region=None, namespace=None, **options):
        return self.ask(self.queries.asset(Selector(name, None, namespace, region), _filter(**options)))

    def search(self, text, region=None, limit=None, offset=0, columns=False):
        return self.ask(self.queries.search(text, region, limit, offset, columns=columns))


def _filter(as_of=None, indirect=True, stale=True):
    return EdgeFilter(
        as_of=None if as_of is None else at(as_of), exclude_indirect=not indirect, exclude_stale=not stale
    )
