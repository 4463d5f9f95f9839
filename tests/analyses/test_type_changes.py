import pytest

from lineage_mesh.model.type_changes import TypeChange, is_incompatible, type_change

SAME = [
    ("INT", "integer"),
    ("long", "BIGINT"),
    ("string", "text"),
    ("int(11)", "int4"),
    ("character varying(20)", "VARCHAR( 20 )"),
    ("numeric(10, 2)", "decimal(10,2)"),
    ("decimal(10)", "decimal(10,0)"),
    ("timestamp(3) with time zone", "timestamptz(3)"),
    ("int[]", "ARRAY<integer>"),
    ("Nullable(String)", "nvarchar(max)"),
    ("struct<a:int,`b c`:string>", 'ROW(a INT, "b c" STRING)'),
    (None, ""),
]
WIDENED = [
    ("int", "bigint"),
    ("float", "double precision"),
    ("varchar(10)", "varchar(20)"),
    ("char(2)", "string"),
    ("decimal(10,2)", "decimal(14,4)"),
    ("int unsigned", "UInt64"),
    ("map<string,array<int>>", "map<string,array<long>>"),
    ("struct<a:int>", "struct<a:int,b:decimal(3,1)>"),
]
INCOMPATIBLE = [
    ("int", "string"),
    ("bigint", "double"),
    ("int", "int unsigned"),
    ("date", "timestamp"),
    ("timestamp", "timestamptz"),
    ("decimal(10,2)", "decimal(10,4)"),
    ("array<int>", "int"),
    ("struct<a:int>", "struct<b:int>"),
    ("geometry", "geography"),
    ("enum('a','b')", "enum('a')"),
    ("array<" * 5000, "int" + "[]" * 5000),
]
UNKNOWN = [(None, "int"), ("decimal", "decimal(10,2)"), ("struct", "struct<a:int>")]


@pytest.mark.parametrize(
    ("pairs", "forth", "back"),
    [
        (SAME, TypeChange.SAME, TypeChange.SAME),
        (WIDENED, TypeChange.WIDENED, TypeChange.INCOMPATIBLE),
        (INCOMPATIBLE, TypeChange.INCOMPATIBLE, TypeChange.INCOMPATIBLE),
        (UNKNOWN, TypeChange.UNKNOWN, TypeChange.UNKNOWN),
    ],
)
def test_changes_in_both_directions(pairs, forth, back):
    for old, new in pairs:
        assert (type_change(old, new), type_change(new, old)) == (forth, back), (old, new)
        assert is_incompatible(old, new) == (forth == TypeChange.INCOMPATIBLE)
