"""Functions that turn values into rows, and the columns that they give."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate
from lineage_mesh.sql.queries.functions import name_of
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.queries.types import is_map, members_of
from lineage_mesh.sql.relations import Field, Item, Unknown
from lineage_mesh.sql.values import JOIN, TRANSFORMATION, Route, merged

# Each of these columns comes from all the arguments.
_FIXED_COLUMNS = {
    "FLATTEN": ("SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"),
    "SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "STRTOK_SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "STRING_SPLIT": ("value",),
    "OPENJSON": ("key", "value", "type"),
    **dict.fromkeys(("JSON_EACH", "JSONB_EACH", "JSON_EACH_TEXT", "JSONB_EACH_TEXT"), ("key", "value")),
}
_COLUMN_DEFINITIONS = (exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)
_EXPLODES = ("EXPLODE", "EXPLODE_OUTER", "POSEXPLODE", "POSEXPLODE_OUTER")


def generated_columns(call: exp.Expr, scope: Scope, names: Sequence[str]) -> list[Item] | None:
    """For the functions that give several columns even in a select list. `names` are their aliases."""
    name = name_of(call)
    if name in _EXPLODES:
        value = evaluate(call, scope)
        position = [Field("pos", value.member(""))] if name.startswith("POS") else []
        if is_map(value) or len(names) - len(position) == 2:
            return [*position, Field("key", value.member("key")), Field("value", value.member("value"))]
        return [*position, Field("col", value)]
    if name in ("INLINE", "INLINE_OUTER"):
        value = evaluate(call, scope)
        return (
            [*members] if (members := members_of(value)) else [Unknown(value=value.member(""), subject=name)]
        )
    if name in ("JSON_TUPLE", "PARSE_URL_TUPLE"):
        value = evaluate(call, scope)
        return [Field(f"c{number}", value) for number in range(len(call.expressions) - 1)]
    if name == "STACK" and len(call.expressions) > 1 and call.expressions[0].is_int:
        return _stacked(int(call.expressions[0].name), call.expressions[1:], scope)
    return None


def function_columns(call: exp.Expr, scope: Scope, names: Sequence[str]) -> list[Item]:
    """For any function in FROM. What it is given decides how many rows each row becomes."""
    if (generated := generated_columns(call, scope, names)) is not None:
        return generated
    name = name_of(call)
    declared = [column.name for column in call.find_all(*_COLUMN_DEFINITIONS, bfs=False) if column.name]
    value = evaluate(call, scope).member("")
    scope.rows.add(value, JOIN)
    if fixed := declared or _FIXED_COLUMNS.get(name):
        return [Field(column, value) for column in fixed]
    return [Unknown(value=value, subject=name)]


def unnested_columns(node: exp.Unnest, scope: Scope, count: int) -> list[Item]:
    """`count` is the number of aliases."""
    route = Route(TRANSFORMATION, operators=frozenset(("UNNEST",)))
    arrays = [evaluate(array, scope) for array in node.expressions]
    scope.rows.add(merged(arrays, JOIN))
    elements = [array.through(route) for array in arrays]
    items: list[Item] = []
    for array, element in zip(arrays, elements, strict=True):
        element.type = array.type
        members = members_of(element)
        if count == len(arrays) or not (members or is_map(array) or count):
            items.append(Field("unnest", element))
        elif members or is_map(array):
            items += members or [Field("key", element), Field("value", element)]
        else:
            items.append(Unknown(value=element, subject="UNNEST"))
    return items


def _stacked(rows: int, arguments: list[exp.Expr], scope: Scope) -> list[Item]:
    width = -(-len(arguments) // max(rows, 1))
    route = Route(TRANSFORMATION, operators=frozenset(("STACK",)))
    return [
        Field(
            f"col{number}", merged((evaluate(node, scope) for node in arguments[number::width]), route=route)
        )
        for number in range(width)
    ]
