"""Reads names out of syntax trees."""

from sqlglot import exp

from lineage_mesh.sql.dialects import Dialect
from lineage_mesh.sql.text.tokens import Spelling, spelling_of

_FILE_FORMATS = frozenset(("parquet", "csv", "json", "orc", "text", "avro", "delta", "binaryfile", "iceberg"))
_FILE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zst", ".xlsx")
_NAME_HOLDERS = (exp.Table, exp.TableAlias, exp.Dot, exp.Column)
_DOTS_IN_QUOTES = ("hive", "spark", "ansi")  # `db.table`


def column_parts(node: exp.Expr) -> list[str]:
    args = node.args
    if args.get("table") is None:
        return [node.name]
    return [part.name for key in ("catalog", "db", "table", "this") if (part := args.get(key))]


def is_dotted_name(node: exp.Expr) -> bool:
    return all(isinstance(part, (exp.Identifier, exp.Dot)) for part in node.walk())


def with_columns_restored(receiver: exp.Expr) -> exp.Expr:
    """In f(x).g(), the parser takes every column before the dot for part of a function's name."""
    for node in list(receiver.walk(prune=is_dotted_name)):
        is_name = node.arg_key in ("alias", "using", "columns") or isinstance(node.parent, _NAME_HOLDERS)
        if is_dotted_name(node) and not is_name:
            *qualifier, name = node.find_all(exp.Identifier, bfs=False)
            node.replace(exp.Column(this=name.copy(), table=qualifier[-1].copy() if qualifier else None))
    return receiver


def table_spelling(node: exp.Table, dialect: Dialect) -> Spelling | None:
    """None if the table is given by a function or an expression."""
    this = node.this
    if isinstance(this, exp.Parameter):
        return Spelling((f"@{this.name}",))
    if not isinstance(this, exp.Identifier) and not (isinstance(this, exp.Dot) and is_dotted_name(this)):
        return None
    parts: list[str] = []
    quoted = False
    for key in ("catalog", "db", "this"):
        part = node.args.get(key)
        if part == "" and parts:
            parts.append("")
        elif isinstance(part, exp.Expr):
            for name in part.find_all(exp.Identifier, bfs=False) if isinstance(part, exp.Dot) else (part,):
                parts.append(name.name)
                quoted = quoted or bool(name.args.get("quoted"))
    if (
        quoted
        and len(parts) == 1
        and dialect.name in _DOTS_IN_QUOTES
        and not file_named(Spelling(tuple(parts), True))
    ):
        parts = parts[0].split(".")
    if not parts[-1].startswith("#"):  # the parser takes the signs off
        parts[-1] = ("##" if this.args.get("global_") else "#" * bool(this.args.get("temporary"))) + parts[-1]
    return Spelling(tuple(parts), quoted)


def file_named(spelling: Spelling) -> str | None:
    """The path in Spark's parquet.`/data` or DuckDB's 'data.csv'."""
    *qualifier, name = map(str.lower, spelling.parts)
    if qualifier:
        is_file = len(qualifier) == 1 and qualifier[0] in _FILE_FORMATS and ("/" in name or "." in name)
    else:
        is_file = spelling.quoted and ("://" in name or name.endswith(_FILE_SUFFIXES))
    return spelling.parts[-1] if is_file else None


def spelling_in(node: exp.Expr) -> Spelling | None:
    """Of a table that a function's argument names, in a string or bare."""
    if node.is_string or isinstance(node, exp.RawString):
        return spelling_of(node.name)
    return Spelling(tuple(column_parts(node))) if isinstance(node, exp.Column) else None


def alias_columns(node: exp.Expr) -> list[str]:
    alias = node.args.get("alias")
    return [column.name for column in alias.columns] if isinstance(alias, exp.TableAlias) else []
