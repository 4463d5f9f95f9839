"""Reads a YAML file of annotations. docs/annotations.md gives its shape."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from catalog_resolver.yaml_nodes import fault, fields, items, optional_text, read_yaml, text
from lineage_mesh.model.annotation_rules import check, sla_fields, tag_fields
from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import parse_time
from lineage_mesh.wire.text import decoded

Nodes = dict[str, yaml.Node]
_WHY = ("reason", "since")
_PLACE = ("column", "namespace", "region")
_LISTS = ("assets", "jobs", "add_edges", "remove_edges", "masking", "policies")
_OF_COLUMNS = ("tags", "untag", "block", "masking", "waiver")
_OF_ASSETS = ("owner", "owners", "sla", "deprecated", *_OF_COLUMNS)
_OF_JOBS = ("owner", "owners", "tags", "untag", "retired", "expected", "masking", "waiver")
# For a key that takes `true` or a mapping: its kind, the mapping's keys, and the one that a text stands for.
_DETAILED = {
    "sla": (Kind.SLA, ("deadline", "timezone", "days", "max_age"), ""),
    "deprecated": (Kind.DEPRECATE, ("successor",), "successor"),
    "waiver": (Kind.WAIVER, ("expires", "source"), "expires"),
    "block": (Kind.BLOCK, ("tag",), "tag"),
    "masking": (Kind.MASKING, ("tag", "function"), "tag"),
    "retired": (Kind.RETIRE, ("idle",), ""),
    "expected": (Kind.EXPECT, ("every", "engine", "owners"), ""),
}
_TRUTHS = {**dict.fromkeys(("true", "yes", "on"), True), **dict.fromkeys(("false", "no", "off"), False)}


class AnnotationFile(NamedTuple):
    annotations: list[tuple[Annotation, str]]  # each with its file and line
    group: str = ""


def read_annotations(path: Path) -> AnnotationFile:
    origin = "standard input" if str(path) == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"cannot be read: {error.strerror}", field=origin) from None
    data = "".join(decoded([data])).encode()
    return read_yaml(data, origin, lambda root: _Reader(root, origin).read(), AnnotationFile([]))


class _Reader:
    def __init__(self, root: yaml.Node, origin: str) -> None:
        self._top = fields(root, "the file", (), (*_LISTS, "group", "region", "namespace", *_WHY))
        self._origin = origin
        self._found: list[tuple[Annotation, str]] = []

    def read(self) -> AnnotationFile:
        why = self._values(self._top, _WHY)
        for node in self._items("assets"):
            self._asset(node, why)
        for node in self._items("jobs"):
            given = fields(node, "a job", ("name",), ("namespace", "region", *_OF_JOBS, *_WHY))
            self._subject(node, given, why | {"job": self._named(given, is_job=True)}, _OF_JOBS)
        for key, kind, extra in (
            ("add_edges", Kind.ADD_EDGE, "indirect"),
            ("remove_edges", Kind.REMOVE_EDGE, "job"),
        ):
            for node in self._items(key):
                given = fields(node, "an edge", ("source", "target"), (extra, *_WHY))
                self._add(node, kind, why | self._values(given) | {"asset": self._name(given["target"])})
        for node in self._items("masking"):
            given = fields(node, "a masking", ("function",), ("tag", "region", *_WHY))
            self._add(node, Kind.MASKING, why | self._values(given))
        for node in self._items("policies"):
            given = fields(node, "a policy", ("tag", "allowed_regions"), ("value", "region", *_WHY))
            self._add(node, Kind.POLICY, why | self._values(given))
        return AnnotationFile(self._found, optional_text(self._top, "group"))

    def _items(self, key: str) -> list[yaml.Node]:
        return items(self._top.get(key), key)

    def _asset(self, node: yaml.Node, why: dict[str, Any]) -> None:
        given = fields(node, "an asset", ("name",), (*_PLACE, *_OF_ASSETS, "columns", *_WHY))
        common = why | self._values(given, _WHY)
        if "columns" not in given or not given.keys().isdisjoint(_OF_ASSETS):
            self._subject(node, given, common | {"asset": self._named(given)}, _OF_ASSETS)
        for column, said in _entries(given["columns"], "columns") if "columns" in given else ():
            about = fields(said, f"the column {column.value}", (), (*_OF_COLUMNS, *_WHY))
            self._subject(
                said, about, common | {"asset": self._named(given | {"column": column})}, _OF_COLUMNS
            )

    def _subject(self, node: yaml.Node, given: Nodes, common: dict[str, Any], keys: tuple[str, ...]) -> None:
        if given.keys().isdisjoint(keys):
            raise fault(node, f"this says nothing; give it one of {', '.join(keys)}")
        common = common | self._values(given, _WHY)
        for key, value in given.items():
            if key in ("owner", "owners"):
                self._add(value, Kind.OWNER, common | {"owners": _texts(value, key)})
            elif key == "tags":
                for tag in _tags(value):
                    self._add(value, Kind.TAG, common | tag)
            elif key == "untag":
                for name in _texts(value, key):
                    self._add(value, Kind.UNTAG, common | {"tag": name})
            elif key in _DETAILED:
                for each in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if (details := self._details(key, each)) is not None:
                        self._add(each, _DETAILED[key][0], common | details)

    def _details(self, key: str, node: yaml.Node) -> dict[str, Any] | None:
        """None for `false`."""
        _, keys, short = _DETAILED[key]
        if isinstance(node, yaml.MappingNode):
            return self._values(fields(node, key, (), (*keys, *_WHY)))
        said = text(node, key).strip()
        if said.lower() in _TRUTHS:
            return {} if _TRUTHS[said.lower()] else None
        if key == "sla":
            return sla_fields(said)
        if not short:
            raise fault(node, f"{key} must be true, false, or a mapping with {', '.join(keys)}")
        return self._values({short: node})

    def _values(self, given: Nodes, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
        wanted = (key for key in given if key != "target" and (keys is None or key in keys))
        return {key: self._value(key, given[key]) for key in wanted}

    def _value(self, key: str, node: yaml.Node) -> Any:
        if key in ("source", "successor", "job"):
            return self._name(node, is_job=key == "job")
        if key in ("owners", "allowed_regions", "days"):
            return _texts(node, key)
        said = text(node, key).strip()
        if key == "indirect":
            if said.lower() not in _TRUTHS:
                raise fault(node, "indirect must be true or false")
            return _TRUTHS[said.lower()]
        try:
            return parse_time(said, key) if key in ("since", "expires") else said
        except InvalidInputError as error:
            raise fault(node, str(error)) from None

    def _name(self, node: yaml.Node, *, is_job: bool = False) -> Named:
        given = (
            fields(node, "a name", ("name",), _PLACE)
            if isinstance(node, yaml.MappingNode)
            else {"name": node}
        )
        return self._named(given, is_job=is_job)

    def _named(self, given: Nodes, *, is_job: bool = False) -> Named:
        defaults = {key: self._top[key] for key in ("region", "namespace")[: 2 - is_job] if key in self._top}
        place = (optional_text(defaults | given, key).strip() for key in _PLACE)
        return Named(text(given["name"], "name").strip(), *place)

    def _add(self, node: yaml.Node, kind: Kind, values: dict[str, Any]) -> None:
        annotation = Annotation(kind, **values)
        try:
            check(annotation)
        except InvalidInputError as error:
            raise fault(node, str(error)) from None
        self._found.append((annotation, f"{self._origin}:{node.start_mark.line + 1}"))


def _entries(node: yaml.Node, what: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """With those whose value is empty, which `fields` takes for absent."""
    merged = fields(node, what, (), None)
    written = {key.value: (key, value) for key, value in node.value if key.value != "<<"}
    return [
        *written.values(),
        *(
            (yaml.ScalarNode("", key, it.start_mark, it.end_mark), it)
            for key, it in merged.items()
            if key not in written
        ),
    ]


def _texts(node: yaml.Node, what: str) -> tuple[str, ...]:
    if what in ("allowed_regions", "days") and isinstance(node, yaml.ScalarNode):
        return tuple(each.strip() for each in node.value.split(","))
    return tuple(
        text(each, what).strip() for each in (node.value if isinstance(node, yaml.SequenceNode) else [node])
    )


def _tags(node: yaml.Node) -> Iterator[dict[str, str]]:
    """From `pii`, `tier=gold`, a mapping, or a list of these."""
    for each in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if not isinstance(each, yaml.MappingNode):
            yield tag_fields(text(each, "a tag"))
            continue
        for key, value in _entries(each, "tags"):
            yield {"tag": key.value, "value": text(value, "a tag's value") if value.value != "" else ""}
