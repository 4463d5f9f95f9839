"""How deep a query is and what it may cost, worked out before any of it runs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLField,
    GraphQLSchema,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    get_named_type,
    value_from_ast_untyped,
)

from lineage_mesh.model.questions import MAX_PAGE

DEFAULT_LIMIT = 20
LOOKUP, SCAN = 10, 500
COST = "cost"  # the key of a field's own, in its metadata
# The usual lengths of the lists that have no limit.
_LENGTHS = {"aliases": 3, "owners": 3, "tags": 5, "copies": 3, "gaps": 100, "regions": 10}
_LENGTHS |= {"types": 50, "fields": 6, "args": 2, "directives": 6}


class Size(NamedTuple):
    depth: int = 0
    cost: int = 0  # of a page: apart from its items
    item_cost: int = 0


def size_of(
    schema: GraphQLSchema,
    document: DocumentNode,
    operation: OperationDefinitionNode,
    given: Mapping[str, Any],
) -> Size:
    """Of a valid document. A fragment is measured once, however often it is spread."""
    fragments = {it.name.value: it for it in document.definitions if isinstance(it, FragmentDefinitionNode)}
    defaults = (it for it in operation.variable_definitions or () if it.default_value)
    variables = {it.variable.name.value: _value(it.default_value) for it in defaults} | dict(given)
    measured: dict[str, Size] = {}

    def of_selections(selections: SelectionSetNode | None, parent: Any) -> Size:
        sizes = [of_selection(it, parent) for it in selections.selections] if selections else [Size()]
        depths, costs, item_costs = zip(*sizes, strict=True)
        return Size(max(depths), sum(costs), sum(item_costs))

    def of_selection(node: object, parent: Any) -> Size:
        if isinstance(node, InlineFragmentNode):
            return of_selections(node.selection_set, parent)
        if isinstance(node, FragmentSpreadNode):
            if (name := node.name.value) not in measured:
                measured[name] = of_selections(fragments[name].selection_set, parent)
            return measured[name]
        assert isinstance(node, FieldNode)
        name = node.name.value
        field = _field(schema, parent, name)
        inner = of_selections(node.selection_set, get_named_type(field.type))
        if name == "items":
            return Size(1 + inner.depth, 1, 1 + inner.cost)
        definition = field.extensions.get("strawberry-definition")
        own = definition.metadata.get(COST, 1) if definition else 1
        cost = own + _LENGTHS.get(name, 1) * inner.cost + _limit(field, node, variables) * inner.item_cost
        # Tools ask for the schema with queries that are deep but small.
        return Size(1 if name.startswith("__") else 1 + inner.depth, cost)

    return of_selections(operation.selection_set, schema.query_type)


def _value(node: Any, variables: dict[str, Any] | None = None) -> Any:
    return value_from_ast_untyped(node, variables)


def _field(schema: GraphQLSchema, parent: Any, name: str) -> GraphQLField:
    field = schema.get_field(parent, name)
    assert field is not None
    return field


def _limit(field: GraphQLField, node: FieldNode, variables: dict[str, Any]) -> int:
    """One that is out of range is refused later, with a better message."""
    if "limit" not in field.args:
        return 0
    given = next(
        (_value(it.value, variables) for it in node.arguments or () if it.name.value == "limit"), None
    )
    if not isinstance(given, int | float):
        return DEFAULT_LIMIT
    return int(given) if 1 <= given <= MAX_PAGE else 1
