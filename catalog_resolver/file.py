"""The catalog file: identity that an operator states by hand."""

import re
from collections.abc import Collection, Iterator

import yaml

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import ExpectedRegions, GlobalTable, Home, Name, Same, Statement, digest, encode
from lineage_mesh.model.names import REGION_PATTERN, REGION_RULE, NamingRules, place_of

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_catalog(data: bytes, origin: str) -> dict[str, Statement]:
    """Statements by a key that stays the same when one is edited. `origin` names the file in errors."""
    try:
        root = yaml.compose(data, _Loader)
        return {} if root is None else _Reader().read(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InvalidInputError(
            str(error.problem), field=f"{origin}:{mark.line + 1 if mark else 1}"
        ) from None
    except yaml.YAMLError as error:
        raise InvalidInputError(
            f"is not UTF-8 or UTF-16 text: {str(error).splitlines()[0]}", field=origin
        ) from None


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _pairs(node: yaml.Node, what: str) -> Iterator[tuple[yaml.Node, yaml.Node, bool]]:
    """Keys and values, and whether they came by a merge key."""
    if not isinstance(node, yaml.MappingNode):
        raise _fault(node, f"{what} must be a mapping")
    for key, value in sorted(node.value, key=lambda pair: pair[0].tag == _MERGE):
        if key.tag != _MERGE:
            yield key, value, False
            continue
        for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            if merged.start_mark.index <= node.start_mark.index < merged.end_mark.index:
                raise _fault(key, f"{what} merges itself")
            yield from ((inner, its_value, True) for inner, its_value, _ in _pairs(merged, what))


def _fields(
    node: yaml.Node, what: str, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, yaml.Node]:
    fields: dict[str, yaml.Node] = {}
    for key, value, merged in _pairs(node, what):
        name = _text(key, "a key")
        if name not in required and name not in optional:
            raise _fault(key, f"{what} has no key {name!r}; its keys are {', '.join([*required, *optional])}")
        if name in fields and not merged:
            raise _fault(key, f"{name} is given twice")
        fields.setdefault(name, value)
    for name in required:
        if name not in fields:
            raise _fault(node, f"{what} lacks {name}")
    return {name: value for name, value in fields.items() if value.tag != _NULL or name in required}


def _items(node: yaml.Node | None, what: str) -> list[yaml.Node]:
    if node is not None and not isinstance(node, yaml.SequenceNode):
        raise _fault(node, f"{what} must be a list")
    return list(node.value) if node else []


def _text(node: yaml.Node, what: str) -> str:
    """Always as written: a region named `no` or a table named `1.10` is not a boolean or a number."""
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise _fault(node, f"{what} must be text that is not empty")
    return str(node.value)


def _region(node: yaml.Node) -> str:
    if not re.fullmatch(REGION_PATTERN, region := _text(node, "a region")):
        raise _fault(node, f"{region!r} {REGION_RULE}")
    return region


def _name(node: yaml.Node) -> Name:
    fields = _fields(node, "an asset", ("region", "namespace", "name"))
    return Name(
        _text(fields["namespace"], "namespace"), _text(fields["name"], "name"), _region(fields["region"])
    )


class _Reader:
    def __init__(self) -> None:
        self._statements: dict[str, Statement] = {}
        self._copies: dict[tuple[str, str, str], str] = {}
        self._rules = NamingRules(builtin_templates=False)

    def read(self, root: yaml.Node) -> dict[str, Statement]:
        if root.tag == _NULL:
            return {}
        sections = _fields(root, "the catalog", (), ("regions", "global_tables", "same", "namespaces"))
        if regions := {_region(node) for node in _items(sections.get("regions"), "regions")}:
            self._statements["regions"] = ExpectedRegions(tuple(sorted(regions)))
        for node in _items(sections.get("global_tables"), "global_tables"):
            self._global_table(node)
        for node in _items(sections.get("same"), "same"):
            names = tuple(sorted({_name(each) for each in _items(node, "an entry of same")}))
            if len(names) < 2:
                raise _fault(node, "an entry of same needs two or more different names")
            self._statements[f"same:{digest(encode(names)).hex()}"] = Same(names)
        for node in _items(sections.get("namespaces"), "namespaces"):
            fields = _fields(node, "a namespace", ("namespace", "home"))
            home = Home(_text(fields["namespace"], "namespace"), _region(fields["home"]))
            self._add(node, f"home:{place_of(home.namespace).namespace}", home, f"namespace {home.namespace}")
        return self._statements

    def _global_table(self, node: yaml.Node) -> None:
        fields = _fields(node, "a global table", ("name",), ("primary", "replicas"))
        name = _text(fields["name"], "name")
        primary = self._copy(fields["primary"], name) if "primary" in fields else None
        replicas = tuple(
            sorted(self._copy(each, name) for each in _items(fields.get("replicas"), "replicas"))
        )
        if primary is None and not replicas:
            raise _fault(node, f"global table {name} has neither a primary nor replicas")
        self._add(node, f"global:{name}", GlobalTable(name, primary, replicas), f"global table {name}")

    def _copy(self, node: yaml.Node, table: str) -> Name:
        name = _name(node)
        normal = self._rules.asset(name)
        key = (name.region, normal.namespace, normal.name)
        if key in self._copies:
            raise _fault(node, f"{name.name} in {name.region} is already a copy of {self._copies[key]}")
        self._copies[key] = table
        return name

    def _add(self, node: yaml.Node, key: str, statement: Statement, what: str) -> None:
        if key in self._statements:
            raise _fault(node, f"{what} is listed twice")
        self._statements[key] = statement
