"""Each parser gives a result or its own kind of error, whatever it is given."""

import json
from contextlib import contextmanager, suppress
from pathlib import Path

from catalog_resolver.file import read_catalog
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.replication import Delta, LogHead, Verdict, chain, judge
from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.summary import summarize
from lineage_mesh.wire.deltas import decode_delta, encode_delta
from lineage_mesh.wire.documents import split_documents
from tests.fuzz import samples
from tests.fuzz.mutations import damaged, damaged_text, tries
from tests.sql.support import resolve, schemas


@contextmanager
def naming(*given):
    try:
        yield
    except Exception as error:
        error.add_note(repr(given)[:3000])
        raise


def test_sql_and_its_cache():
    known, cached, failed = schemas(s="x y", t="a b"), Resolver(), set()
    for chance, label in tries("sql", 1500):
        (dialect, text), (other_dialect, donor) = chance.choices(samples.STATEMENTS, k=2)
        dialect, text = chance.choice([dialect] * 5 + [other_dialect]), damaged_text(chance, text, donor)
        with naming(label, dialect, text):
            lineage = resolve(text, dialect, known, Resolver(0))
            assert summarize(resolve(text, dialect, known, cached)) == summarize(lineage)
        failed.update(bool(statement.error) for statement in lineage.statements)
    assert failed == {True, False}


def test_documents_do_not_depend_on_chunks_and_damage_spares_the_lines_before_it():
    good = json.dumps(samples.DECLARATION).encode()
    for chance, label in tries("documents", 500):
        data = (
            good
            + b"\n"
            + damaged(chance, chance.choice([samples.DECLARATION, samples.ZIPKIN]))
            + b"\n"
            + good
        )
        size = chance.choice([1, 7, 100])
        with naming(label, data):
            whole = list(split_documents([data]))
            assert list(split_documents(data[at : at + size] for at in range(0, len(data), size))) == whole
            assert whole[0] == (1, good)


def test_catalog_files():
    outcomes = set()
    for chance, label in tries("catalog", 500):
        data = damaged(chance, samples.CATALOG)
        with naming(label, data):
            try:
                outcomes.add(bool(read_catalog(data, Path("catalog.yaml")).statements))
            except InvalidInputError as error:
                assert "catalog.yaml" in str(error)
                outcomes.add(None)
    assert outcomes >= {True, None}


def test_a_damaged_delta_is_refused_or_has_the_facts_that_were_sent():
    bodies = [b"first fact" * 9, b"second"]
    delta = Delta("eu", b"l" * 16, 1, bodies, chain(LogHead("eu", b"").digest, bodies)[-1])
    verdicts = set()
    for chance, label in tries("delta", 2000):
        data = damaged(chance, encode_delta(delta))
        with naming(label, data), suppress(InvalidInputError):
            read = decode_delta("eu", data)
            verdict, taken, _ = judge(LogHead("eu", read.log_id), read)
            assert verdict != Verdict.APPLY or list(taken) == bodies
            verdicts.add(verdict)
    assert len(verdicts) > 1


def test_damaged_facts_are_folded_or_quarantined(graph):
    for chance, _ in tries("facts", 300):
        facts = graph.facts_of(chance.choice(samples.EVENTS))
        at = chance.randrange(len(facts))
        facts[at] = damaged(chance, facts[at]) or b"\0"
        graph.add_facts(facts)
    assert 0 < graph.live.fold.quarantined < graph.live.fold.position == graph.journal.position
    assert graph.edges("table") and graph.edges("column")
