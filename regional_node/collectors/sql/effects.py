"""What a script leaves behind once all its statements have run, in order."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_mesh.model.facts import Field, Name, Role, Symlink
from lineage_mesh.model.names import column_key, last_segment, place_of
from lineage_mesh.sql.results import Column, Output, Statement, Table
from regional_node.collectors.sql.naming import NameOf, physical_name


@dataclass
class Made:
    """What the script has said of one table."""

    role: Role = Role.WRITE
    outputs: list[Output] = field(default_factory=list)
    columns: tuple[Field, ...] | None = None
    kind: str | None = None
    location: Symlink | None = None
    created: bool = False


class Effects:
    """Writes follow their table through renames. A drop that the script makes up for is a replacement,
    and like any CREATE it leaves other jobs' edges alone.

    `spelled` gives the name that a table with a physical one has in SQL.
    """

    def __init__(self, statements: Iterable[Statement], name_of: NameOf, spelled: NameOf) -> None:
        self._name_of = name_of
        self._spelled = spelled
        self.made: dict[Name, Made] = {}
        self.mapped: dict[Name, tuple[Field, ...] | None] = {}  # by connectors, with the columns they list
        self.renames: list[list[tuple[Name, Name]]] = []  # steps of (old, new); a swap is one step
        self.dropped: set[Name] = set()
        self.read: dict[Name, dict[str, str]] = {}  # by queries: their columns, by key
        for statement in statements:
            self._add_statement(statement)

    def _add_statement(self, statement: Statement) -> None:
        renames = [output for output in statement.outputs if output.action == "rename"]
        if len(renames) == 2 and (renames[0].previous, renames[1].previous) == (
            renames[1].table,
            renames[0].table,
        ):
            self._rename(renames)
            return
        for output in statement.outputs:
            if output.table is None:
                self._read(output)
            elif output.action == "rename":
                self._rename([output])
            elif output.action == "drop":
                self._drop(output.table)
            elif name := self._name_of(output.table):
                self._write(name, output.table, output)
        for output in statement.loose_ends:
            self._read(output)

    def _read(self, output: Output) -> None:
        for name in filter(None, map(self._name_of, output.sources)):
            self.read.setdefault(name, {})
        for edge in output.edges:
            if source := self._name_of(edge.source):
                self.read.setdefault(source, {}).setdefault(
                    column_key(edge.source_column), edge.source_column
                )

    def _write(self, name: Name, table: Table, output: Output) -> None:
        self.dropped.discard(name)
        columns = fields_of(output.schema)
        if table.physical and table.kind != "path" and output.action in ("create", "alter"):
            self._map(name, table, columns)
            if output.mapping and not output.sources:
                return
            columns = None if output.mapping else columns
        made = self.made.setdefault(name, Made())
        made.role = Role.WRITE
        made.outputs.append(output)
        made.columns = columns or made.columns
        if output.action == "create":
            made.created = True
            if place_of(name.namespace).kind == "table" and not table.physical:
                made.kind = table.kind
        if output.location:
            made.location = _location(physical_name(output.location), name)

    def _map(self, name: Name, table: Table, columns: tuple[Field, ...] | None) -> None:
        self.mapped[name] = columns
        alias = None if table.local else self._spelled(table)
        if alias is not None and alias != name:
            # Other scripts know the table only by this name.
            self.dropped.discard(alias)
            self.made[alias] = Made(Role.DESCRIBED, columns=columns, location=Symlink(name, True))

    def _drop(self, table: Table) -> None:
        """Dropping a connector's table leaves the topic or table behind it."""
        name = self._name_of(table)
        if name is not None and not table.local and not table.physical:
            self.dropped.add(name)

    def _rename(self, outputs: list[Output]) -> None:
        step, moved = [], {}
        for output in outputs:
            if output.table is None or output.previous is None or output.table.physical:
                continue
            old, new = self._name_of(output.previous), self._name_of(output.table)
            if old is not None and new is not None and old != new:
                step.append((old, new))
                made = moved[new] = self.made.pop(old, Made())
                made.columns = fields_of(output.schema) or made.columns
        self.made.update(moved)
        self.dropped.difference_update(moved)
        if step:
            self.renames.append(step)


def fields_of(schema: tuple[Column, ...] | None) -> tuple[Field, ...] | None:
    """Each name once, so that tables that are built from each other's stars stop growing."""
    fields: dict[str, Field] = {}
    for each in schema or ():
        fields.setdefault(column_key(each.name), Field(each.name, each.type, each.description, each.nullable))
    return tuple(fields.values()) or None


def _location(path: Name, table: Name) -> Symlink:
    if place_of(path.namespace).holds_paths:
        path = replace(path, table=last_segment(table.name))
    return Symlink(path, True)
