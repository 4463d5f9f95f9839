"""Column lineage of TPC-DS, side by side with other parsers. Every cache of results is off.

    python -m benchmarks.sql FOLDER [--peers PYTHON]

FOLDER holds the queries as .sql files, and schema.json. PYTHON is an interpreter that has DataHub's parser
or sqllineage installed; they pin other versions of sqlglot than ours.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

DATABASE = "tpcds"
Schema = dict[str, dict[str, str]]
Parser = Callable[[str], int]  # resolves a statement, and counts its edges


def ours(schema: Schema, cache_size: int = 0) -> Parser:
    from lineage_mesh.sql.resolver import Resolver
    from lineage_mesh.sql.results import Column, Options
    from lineage_mesh.sql.summary import schemas_from

    resolver, options = Resolver(cache_size), Options("spark", DATABASE)
    known = schemas_from(
        {name: [Column(*each) for each in columns.items()] for name, columns in schema.items()}
    )

    def parse(sql: str) -> int:
        [statement] = resolver.resolve(sql, options, known).statements
        [output] = statement.outputs
        assert not output.unresolved
        return sum(edge.target_column is not None for edge in output.edges)

    return parse


def sqlglot_lineage(schema: Schema, tuned: bool = False) -> Parser:
    """One call for all the columns, with the schema built once. Tuned, it skips its copies of the tree."""
    import sqlglot
    from sqlglot.lineage import lineage
    from sqlglot.schema import MappingSchema

    known = MappingSchema(
        {name.rpartition(".")[2]: columns for name, columns in schema.items()}, dialect="spark"
    )

    def parse(sql: str) -> int:
        query = sqlglot.parse_one(sql, read="spark").expression
        columns = lineage(None, query, known, dialect="spark", copy=not tuned, trim_selects=not tuned)
        return sum(
            len({node.name for node in root.walk() if not node.downstream}) for root in columns.values()
        )

    return parse


def datahub(schema: Schema) -> Parser:
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.sqlglot_lineage import sqlglot_lineage

    known = SchemaResolver(platform="spark")
    for name, columns in schema.items():
        known.add_raw_schema_info(f"urn:li:dataset:(urn:li:dataPlatform:spark,{name},PROD)", columns)

    def parse(sql: str) -> int:
        result = sqlglot_lineage(sql, known, default_db=DATABASE)
        if result.debug_info.error:
            raise result.debug_info.error
        return sum(len(column.upstreams) for column in result.column_lineage or ())

    return parse


def sqllineage(schema: Schema) -> Parser:
    from sqllineage.core.metadata.dummy import DummyMetaDataProvider
    from sqllineage.runner import LineageRunner

    os.environ["SQLLINEAGE_DEFAULT_SCHEMA"] = DATABASE
    known = DummyMetaDataProvider({name: list(columns) for name, columns in schema.items()})
    return lambda sql: len(LineageRunner(sql, "sparksql", known).get_column_lineage())


PARSERS: dict[str, Callable[[Schema], Parser]] = {
    "lineage-mesh": ours,
    "lineage-mesh, from its cache": lambda schema: ours(schema, 4096),
    "sqlglot.lineage": sqlglot_lineage,
    "sqlglot.lineage, tuned": lambda schema: sqlglot_lineage(schema, tuned=True),
    "DataHub": datahub,
    "sqllineage": sqllineage,
}
PEERS_ELSEWHERE = ("DataHub", "sqllineage")


def measure(name: str, folder: Path, seconds: float) -> str:
    logging.disable(logging.CRITICAL)
    parse = PARSERS[name](json.loads((folder / "schema.json").read_text()))
    statements = [f"CREATE TABLE result AS\n{path.read_text()}" for path in sorted(folder.glob("*.sql"))]
    parse(statements[0])
    rates: list[float] = []
    deadline = time.process_time() + seconds
    while not rates or time.process_time() < deadline:
        started, edges, failed = time.process_time(), 0, 0
        for statement in statements:
            try:
                edges += parse(statement)
            except Exception:
                failed += 1
        rates.append(len(statements) / (time.process_time() - started))
    return f"| {name} | {sorted(rates)[len(rates) // 2]:,.1f} | {failed} of {len(statements)} | {edges:,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU for each parser; at least one pass")
    parser.add_argument("--only", choices=PARSERS)
    arguments = parser.parse_args()
    if arguments.only:
        print(measure(arguments.only, arguments.folder, arguments.seconds))
        return
    print("| Parser | Statements per CPU-second | Failed | Edges to columns |\n|---|---|---|---|", flush=True)
    quiet = {"DATAHUB_TELEMETRY_ENABLED": "false", "DATAHUB_SQL_PARSE_CACHE_SIZE": "0"}
    for name in PARSERS:
        if python := arguments.peers if name in PEERS_ELSEWHERE else sys.executable:
            command = [
                python,
                "-P",
                __file__,
                arguments.folder,
                "--seconds",
                str(arguments.seconds),
                "--only",
                name,
            ]
            subprocess.run(command, env=os.environ | quiet, check=True)


if __name__ == "__main__":
    main()
