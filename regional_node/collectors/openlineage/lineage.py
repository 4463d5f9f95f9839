"""The columnLineage and lineage facets, as derivations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from lineage_mesh.model.edges import CALL, DIRECT, INDIRECT
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import ALL_COLUMNS, Name, Transform, digest
from lineage_mesh.model.names import column_key, place_of
from regional_node.collectors.collected import (
    DerivationBuilder,
    Packed,
    bare_description,
    checked_text,
    subtype,
)
from regional_node.collectors.openlineage import spec
from regional_node.collectors.openlineage.datasets import Described, dataset_name
from regional_node.collectors.privacy import without_literals

_ROW_INFLUENCES = {"join", "filter", "group", "sort"}


class Derived(NamedTuple):
    derivation: Packed
    cited: tuple[Packed, ...]  # descriptions of the sources that the event does not list as inputs
    whole: bool  # it gives the origin of every column that the output is known to have


class _Step(NamedTuple):
    """One transformation of one input."""

    kind: str
    subtype: str
    masking: bool
    expression: str


_UNTYPED = frozenset([_Step(DIRECT, "", False, "")])
_UNTYPED_INFLUENCE = frozenset([_Step(INDIRECT, "", False, "")])


class Scope:
    """What the names inside one event's lineage facets can mean."""

    def __init__(self, job: Name | None, inputs: Sequence[Described], sql: Callable[[], str]) -> None:
        self.job = job
        self.inputs = inputs
        self.inputs_id = digest(b"".join([each.content.id for each in inputs]))
        self._read_sql = sql
        self._bound: dict[tuple[str, str], Name] = {}

    def entity(self, given: spec.Input | spec.LineageEntry, field: str) -> Name:
        if (given.type or "").upper() == "JOB":
            job = self.job if given.name is None and self.job else self._name(given, field)
            return Name(f"job://{job.namespace}", job.name)
        return self._name(given, field)

    def source(self, given: spec.Input, field: str) -> tuple[Name, str | None] | None:
        """The asset and column that an input stands for; None if it is no dataset and cannot be placed."""
        key = (given.namespace or "", given.name or "")
        name = self._bound.get(key) if given.type in (None, "DATASET") else self.entity(given, field)
        if name is None:
            name = self._bound[key] = self._bind(self._name(given, field))
        if given.field and name not in self._names and self._is_struct_access(name.name, given.field):
            column = name.name.rpartition(".")[2]
            holders = [each for each in self.inputs if column_key(column) in map(column_key, each.columns())]
            holders = holders or list(self.inputs)
            return (holders[0].name, column) if len(holders) == 1 else None
        return name, given.field or None

    def cited(self, sources: Iterable[Name]) -> tuple[Packed, ...]:
        return tuple(bare_description(name) for name in sorted(sources) if name not in self._names)

    @cached_property
    def listed(self) -> dict[tuple[str | None, str | None], Name]:
        """The inputs by the names that need no interpreting, as nearly all are."""
        return {(name.namespace, name.name): name for name in self._names}

    @cached_property
    def _sql(self) -> str:
        return self._read_sql()

    @cached_property
    def _names(self) -> set[Name]:
        return {each.name for each in self.inputs}

    def _name(self, given: spec.Input | spec.LineageEntry, field: str) -> Name:
        return dataset_name(given.namespace or "", given.name or "", self.job.name if self.job else "", field)

    def _bind(self, name: Name) -> Name:
        """An input's alias, or its name without the database, is that input."""
        if name in self._names:
            return name
        place, ending = place_of(name.namespace), f".{name.name.lower()}"
        fitting = {each.name for each in self.inputs if name in each.aliases} or {
            each
            for each in self._names
            if not place.holds_paths
            and place_of(each.namespace) == place
            and each.name.lower().endswith(ending)
        }
        return fitting.pop() if len(fitting) == 1 else name

    def _is_struct_access(self, table: str, column: str) -> bool:
        """dbt's parser reads `s.geo.lat` as the column lat of a table s.geo."""
        sql = self._sql
        if table.count(".") != 1 or f"{table}.{column}".lower() not in sql.lower():
            return False
        return not re.search(rf"(?<![\w.]){re.escape(table)}(?![\w.])", sql, re.I)


class Deriver:
    """Builds one output's derivation. `ignore` is told of each input that cannot be used."""

    def __init__(self, output: Described, scope: Scope, ignore: Callable[[InvalidInputError], None]) -> None:
        self._output = output
        self._scope = scope
        self._ignore = ignore
        self._builder = DerivationBuilder(output.name)
        self._steps: dict[tuple[Name, str | None, str | None], frozenset[_Step]] = {}
        self._parsed: dict[tuple[spec.Transformation, ...], frozenset[_Step]] = {}
        self._columns: set[str] = set()
        # These take columns in without having any of their own.
        self._is_columnless = place_of(output.name.namespace).kind in ("endpoint", "external", "dashboard")

    def from_column_lineage(self, facet: spec.ColumnLineage, field: str) -> Derived | None:
        self._add_column_lineage(facet, field)
        return self._finish(exclusive=False) if self._steps or facet.deleted else None

    def from_entries(
        self, entries: Sequence[spec.LineageEntry], field: str, fallback: spec.ColumnLineage | None
    ) -> Derived:
        """Entries without fields take those of the column lineage facet, for their own inputs only."""
        for entry in entries:
            self._add_inputs(entry.inputs or (), None, _UNTYPED, f"{field}.inputs")
            self._add_fields(entry.fields or {}, f"{field}.fields")
        if fallback is not None and not self._columns:
            stated = {source for source, _, _ in self._steps}
            self._add_column_lineage(fallback, "columnLineage")
            self._steps = {key: steps for key, steps in self._steps.items() if key[0] in stated}
        return self._finish(exclusive=True)

    def _add_column_lineage(self, facet: spec.ColumnLineage, field: str) -> None:
        self._add_fields(facet.fields or {}, f"{field}.fields")
        self._add_inputs(facet.dataset or (), None, _UNTYPED, f"{field}.dataset")

    def _add_fields(self, fields: dict[str, spec.ColumnInputs | None], field: str) -> None:
        for column, given in fields.items():
            if given is None:
                continue
            inputs = given.input_fields or given.inputs
            try:
                self._columns.add(checked_text(column, field))
            except InvalidInputError as error:
                self._ignore(InvalidInputError(f"a column name {error.message}", field=field))
                continue
            if inputs:
                typed = given.transformation_type or given.transformation_description
                self._add_inputs(inputs, column, self._parse(_legacy(given)) if typed else _UNTYPED, field)
            else:
                self._builder.sourceless.add(column)

    def _add_inputs(
        self, inputs: Iterable[spec.Input], target: str | None, default: frozenset[_Step], field: str
    ) -> None:
        listed, steps_by_edge = self._scope.listed, self._steps
        for given in inputs:
            steps = self._parse(given.transformations) if given.transformations else default
            name, column = listed.get((given.namespace, given.name)), given.field
            if target is None and column and self._is_columnless and not given.transformations:
                steps = _UNTYPED_INFLUENCE
            if name is None or given.type is not None or not column or column == "*":
                self._add_unusual(given, target, steps, field if target is None else f"{field}.{target}")
            elif steps_by_edge.setdefault((name, column, target), steps) is not steps:
                self._add((name, column, target), steps)

    def _add_unusual(
        self, given: spec.Input, target: str | None, steps: frozenset[_Step], field: str
    ) -> None:
        try:
            source = self._scope.source(given, field)
        except InvalidInputError as error:
            self._ignore(error)
            return
        if source is not None and source[1] == "*":
            star = _Step(DIRECT, ALL_COLUMNS * (target == "*"), False, "")
            self._add((source[0], None, None), frozenset([star]))
        elif source is not None and not source[1] and place_of(source[0].namespace).holds_endpoints:
            if target is None and any(
                (it.type or "").upper() == "CALL" for it in given.transformations or ()
            ):
                steps = frozenset(step._replace(kind=CALL) for step in steps)
            self._add((source[0], None, target), steps)  # an endpoint fills a column as a whole
        elif source is not None:
            self._add((*source, target if source[1] else None), steps)

    def _add(self, edge: tuple[Name, str | None, str | None], steps: frozenset[_Step]) -> None:
        self._steps[edge] = steps.union(self._steps.get(edge, ()))

    def _parse(self, transformations: tuple[spec.Transformation, ...]) -> frozenset[_Step]:
        steps = self._parsed.get(transformations)
        if steps is None:
            steps = self._parsed[transformations] = frozenset(
                _Step(
                    INDIRECT if (each.type or "").upper() == "INDIRECT" else DIRECT,
                    subtype(each.subtype or ""),
                    bool(each.masking),
                    each.description or "",
                )
                for each in transformations
            )
        return steps

    def _lift_row_influences(self) -> None:
        """Spark repeats a filter or a join under every column. It is one influence on the whole table."""
        targets: dict[tuple[Name, str | None, _Step], list[str]] = defaultdict(list)
        for (source, column, target), steps in self._steps.items():
            for step in steps:
                if step.kind == INDIRECT and target is not None and step.subtype in _ROW_INFLUENCES:
                    targets[source, column, step].append(target)
        for (source, column, step), repeats in targets.items():
            if len(repeats) == len(self._columns) - len(self._builder.sourceless):
                self._add((source, column, None), frozenset([step]))
                for target in repeats:
                    self._steps[source, column, target] -= {step}

    def _finish(self, *, exclusive: bool) -> Derived:
        builder = self._builder
        explained = {target for _, _, target in self._steps if target is not None}
        if any(step.kind == INDIRECT for steps in self._parsed.values() for step in steps):
            self._lift_row_influences()
        transforms = {steps: self._combine(steps, False) for steps in set(self._steps.values())}
        by_rows = not self._is_columnless
        builder.edges = {
            (source, column, target, transform)
            for (source, column, target), steps in self._steps.items()
            for transform in (
                self._combine(steps, True) if by_rows and target is None and column else transforms[steps]
            )
        }
        builder.sources = {edge[0] for edge in builder.edges}
        # A column such as count(*) is left with only the influences on the whole table.
        builder.sourceless |= explained - {edge[2] for edge in builder.edges}
        if stated := explained | builder.sourceless:
            schema = {name for name in self._output.columns() if "." not in name}
            left_out = (schema | self._columns) - stated - {"*"}
            covered = {column_key(name).partition(".")[0] for name in stated} if left_out else set()
            builder.uncovered = {name for name in left_out if column_key(name) not in covered}
            builder.schema_unknown = not schema and not exclusive
        starred = any(ALL_COLUMNS in each.subtypes for some in transforms.values() for each in some)
        whole = bool(stated) and not (builder.uncovered or builder.schema_unknown or starred)
        return Derived(builder.build(exclusive=exclusive), self._scope.cited(builder.sources), whole)

    def _combine(self, steps: frozenset[_Step], influence: bool) -> list[Transform]:
        """At most one direct and one indirect edge between two columns."""
        by_kind: dict[str, list[_Step]] = defaultdict(list)
        for step in steps:
            by_kind[INDIRECT if influence else step.kind].append(step)
        return [
            Transform(
                kind,
                tuple(sorted({step.subtype for step in alike if step.subtype})),
                all(step.masking for step in alike),
                "; ".join(
                    sorted({without_literals(s.expression, self._identifiers) for s in alike if s.expression})
                ),
            )
            for kind, alike in by_kind.items()
        ]

    @cached_property
    def _identifiers(self) -> set[str]:
        names = (f"{source.name}.{column}.{target}" for source, column, target in self._steps)
        return {part for name in names for part in name.lower().split(".")}


def _legacy(column: spec.ColumnInputs) -> tuple[spec.Transformation, ...]:
    """The deprecated per-column fields, which Airflow still sends."""
    kind = (column.transformation_type or "").upper()
    named = {"IDENTITY": "IDENTITY", "MASKED": "TRANSFORMATION"}.get(kind)
    return (spec.Transformation(kind, named, column.transformation_description, kind == "MASKED"),)
