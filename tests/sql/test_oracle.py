"""DuckDB as an independent judge: it runs generated queries, with one source column changed at a time."""

import os
import random
from collections import Counter

import duckdb
import pytest

from tests.sql.generated import TABLES, Queries
from tests.sql.support import resolve, schemas

QUERIES = int(os.environ.get("LINEAGE_MESH_TEST_ORACLE_QUERIES", "120"))
COLUMNS = [(table, column) for table, columns in TABLES.items() for column in columns]
KNOWN = schemas(**{table: " ".join(columns) for table, columns in TABLES.items()})


@pytest.fixture(scope="module")
def database():
    """The schema `main` has the tables, and `t1_a` the same with other values in t1.a."""
    numbers = random.Random(1)

    def values():
        return [numbers.choice([None, 0, 1, 1, 2, 2, 3, 4, 5]) for _ in range(9)]

    original = {column: values() for column in COLUMNS}
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        for changed in (None, *COLUMNS):
            schema = "_".join(changed) if changed else "main"
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            for table, columns in TABLES.items():
                lists = [values() if (table, name) == changed else original[table, name] for name in columns]
                listed = ", ".join(f"unnest(?::BIGINT[]) AS {name}" for name in columns)
                connection.execute(f"CREATE TABLE {schema}.{table} AS SELECT {listed}", lists)
        yield connection


def run(database, schema, query):
    """Each output column's values, in no order."""
    database.execute(f"USE {schema}")
    rows = database.execute(query).fetchall()
    return {
        name: Counter(row[place] for row in rows) for place, (name, *_) in enumerate(database.description)
    }


def test_every_change_that_reaches_an_output_is_an_edge(database):
    judged = reported = confirmed = 0
    for seed in range(QUERIES):
        query, _ = Queries(seed).query(depth=2)
        try:
            before = run(database, "main", query)
            after = {column: run(database, "_".join(column), query) for column in COLUMNS}
        except duckdb.Error:
            continue  # the generator does not know all of DuckDB's limits
        judged += 1
        [statement] = resolve(query, "duckdb", KNOWN).statements
        assert statement.error is None, query
        [output] = statement.outputs
        assert (list(output.written), output.unresolved) == (list(before), ()), query
        edges = {((edge.source.name, edge.source_column), edge.target_column) for edge in output.edges}
        changes = {
            (source, name) for source in COLUMNS for name in before if after[source][name] != before[name]
        }
        assert {
            change for change in changes if change not in edges and (change[0], None) not in edges
        } == set(), query
        to_columns = {edge for edge in edges if edge[1] and any(before[edge[1]])}
        reported += len(to_columns)
        confirmed += len(to_columns & changes)

    assert judged > 0.9 * QUERIES
    # Reporting everything would pass the check above. Nine rows cannot show every true edge.
    assert confirmed > 0.75 * reported
    print(f"{judged} queries; {confirmed} of {reported} edges to columns were seen to matter")
