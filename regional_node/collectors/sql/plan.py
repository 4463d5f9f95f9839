"""Turns what the resolver found in a script into facts, but for their run and time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineage_mesh.model.facts import AssetDescription, Field, Name, Role, Use
from lineage_mesh.sql.results import Statement
from regional_node.collectors.collected import DerivationBuilder, Packed, bare_description, pack
from regional_node.collectors.sql.derivations import derive, says_something
from regional_node.collectors.sql.effects import Effects, Made
from regional_node.collectors.sql.naming import Naming


class Plan(NamedTuple):
    """What one job does: the script itself, or a routine that it defines."""

    steps: list[tuple[Use, ...]]  # each is a run, since a run's renames, writes and drops have no order
    contents: list[Packed]
    fed: frozenset[Name]  # the tables that it leaves with incoming edges
    touched: frozenset[Name]  # ... and those that it renames or drops
    teaches: bool  # it gives a schema


def plans_of(statements: Sequence[Statement], naming: Naming) -> dict[str, Plan]:
    """By routine; the script's own has an empty name."""
    bodies: dict[str, list[Statement]] = {"": []}
    for statement in statements:
        bodies.setdefault(statement.routine or "", []).append(statement)
    plans = {}
    for routine, body in bodies.items():
        effects = Effects(body, naming, naming.spelled)
        if routine:
            # Defining a routine runs nothing, so it drops and renames only what it has built itself.
            effects.renames.clear()
            effects.dropped.intersection_update(name for name, made in effects.made.items() if made.created)
        plans[routine] = _Planner(effects, naming).plan()
    return plans


def ending(names: Iterable[Name]) -> tuple[tuple[Use, ...], list[Packed]]:
    """The uses, and their content, by which a job says that it no longer feeds these tables."""
    uses, contents = [], []
    for name in sorted(names):
        nothing = DerivationBuilder(name)
        nothing.exact = True
        contents += [bare_description(name), nothing.build(exclusive=True)]
        uses.append(Use(contents[-2].id, Role.DESCRIBED, contents[-1].id))
    return tuple(uses), contents


class _Planner:
    def __init__(self, effects: Effects, naming: Naming) -> None:
        self._effects = effects
        self._naming = naming
        self._contents: dict[bytes, Packed] = {}
        self._sources: set[Name] = set()
        self._fed: set[Name] = set()

    def plan(self) -> Plan:
        effects = self._effects
        renames = [tuple(self._rename(*pair) for pair in step) for step in effects.renames]
        writes = [
            self._write(name, made) for name, made in sorted(effects.made.items(), key=lambda item: item[0])
        ]
        work = (*writes, *self._reads(), *self._mappings())
        drops = tuple(Use(self._bare(name), Role.WRITE, lifecycle="drop") for name in sorted(effects.dropped))
        return Plan(
            [step for step in (*renames, work, drops) if step],
            list(self._contents.values()),
            frozenset(self._fed - effects.dropped),
            frozenset(effects.dropped.union(name for step in effects.renames for name, _ in step)),
            any(made.columns for made in effects.made.values()),
        )

    def _keep(self, content: Packed) -> bytes:
        self._contents[content.id] = content
        return content.id

    def _bare(self, name: Name) -> bytes:
        return self._keep(bare_description(name))

    def _rename(self, old: Name, new: Name) -> Use:
        return Use(self._bare(new), Role.WRITE, lifecycle="rename", previous=self._bare(old))

    def _write(self, name: Name, made: Made) -> Use:
        symlinks = (made.location,) if made.location else None
        asset = self._keep(pack(AssetDescription(b"", name, made.columns, symlinks, made.kind)))
        builder = derive(name, made.outputs, self._naming)
        if not says_something(builder):
            return Use(asset, made.role)
        self._sources |= builder.sources
        self._fed.add(name)
        return Use(asset, made.role, self._keep(builder.build(exclusive=True)))

    def _reads(self) -> Iterable[Use]:
        read = self._effects.read
        for name in sorted(self._sources.union(read)):
            columns = tuple(Field(column) for column in sorted(read.get(name, {}).values())) or None
            yield Use(self._keep(pack(AssetDescription(b"", name, columns))), Role.READ)

    def _mappings(self) -> Iterable[Use]:
        """A connector may list only some of the columns, so it gives no more than a reader's schema."""
        effects = self._effects
        for name, columns in sorted(effects.mapped.items(), key=lambda item: item[0]):
            if name in self._sources or name in effects.read:
                yield Use(self._keep(pack(AssetDescription(b"", name, columns))), Role.CITED)
            elif name not in effects.made:
                yield Use(self._bare(name), Role.DESCRIBED)
