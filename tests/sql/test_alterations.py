import pytest

from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Alteration, Column, Options

DROPPED, RENAMED, RETYPED = Alteration("a", True), Alteration("a", name="z"), Alteration("a", type="bigint")
CASES = [
    ("postgres", "DROP COLUMN IF EXISTS a CASCADE", [DROPPED]),
    (
        "postgres",
        "DROP a, ALTER b TYPE numeric(9, 2) USING b::numeric",
        [DROPPED, Alteration("b", type="numeric(9, 2)")],
    ),
    ("postgres", "RENAME a TO z", [RENAMED]),
    ("postgres", "ALTER COLUMN a SET DATA TYPE bigint", [RETYPED]),
    ("postgres", "ALTER a DROP DEFAULT, ALTER b SET NOT NULL, DROP CONSTRAINT a, OWNER TO b", []),
    ("mysql", "CHANGE a z bigint NOT NULL AFTER b", [Alteration("a", name="z", type="bigint")]),
    ("mysql", "MODIFY a bigint DEFAULT 0, DROP KEY b, RENAME KEY b TO c", [RETYPED]),
    ("spark", "DROP COLUMNS (a, b.lat)", [DROPPED, Alteration("b.lat", True)]),
    ("spark", "CHANGE COLUMN a TYPE bigint", [RETYPED]),
    ("spark", "CHANGE COLUMN a COMMENT 'first'", []),
    ("hive", "CHANGE a type string", [Alteration("a", name="type", type="string")]),
    ("tsql", "ALTER COLUMN a bigint NOT NULL", [RETYPED]),
    ("tsql", "DROP COLUMN a, b", [DROPPED, Alteration("b", True)]),
    ("oracle", "MODIFY (a bigint, b NOT NULL)", [RETYPED]),
    ("clickhouse", "MODIFY TTL a + INTERVAL 1 DAY, MODIFY COLUMN a CODEC(ZSTD), MODIFY ORDER BY (a, b)", []),
    ("snowflake", "DROP ROW ACCESS POLICY a", []),
]


def output_of(sql, dialect, columns=None):
    [statement] = Resolver(0).resolve(sql, Options(dialect), lambda _: columns).statements
    assert statement.error is None
    return statement.outputs[0]


@pytest.mark.parametrize(("dialect", "action", "expected"), CASES)
def test_alterations_are_known_without_a_schema(dialect, action, expected):
    output = output_of(f"ALTER TABLE t {action}", dialect)
    assert (list(output.altered), output.schema) == (expected, None)


def test_a_known_schema_takes_new_names_and_types():
    columns = [Column("A", "int"), Column("b", "int")]
    renamed = output_of("EXEC sp_rename 'dbo.t.a', 'z', 'COLUMN'", "tsql", columns)
    assert (renamed.table.name, renamed.altered) == ("dbo.t", (RENAMED,))
    assert renamed.schema == (Column("z", "int"), columns[1])
    assert output_of("ALTER TABLE t MODIFY a bigint, DROP b", "mysql", columns).schema == (
        Column("A", "bigint"),
    )
