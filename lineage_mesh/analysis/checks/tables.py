"""Finds the assets that a proposal names, and their present columns."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from lineage_mesh.analysis.checks.models import Models
from lineage_mesh.analysis.descriptions import said_of, schema_of
from lineage_mesh.analysis.lookup import find, fitting, is_known
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Ref
from lineage_mesh.model.checks import CheckQuestion
from lineage_mesh.model.facts import AssetDescription
from lineage_mesh.model.requests import Selector
from lineage_mesh.sql.orders import KnownTable, Resolved
from lineage_mesh.sql.proposed_text import placeholder
from lineage_mesh.sql.results import Column, Table
from lineage_mesh.store.sqlite import connect


class Named(NamedTuple):
    selector: Selector
    assets: tuple[int, ...]  # none if it is unknown

    @property
    def identity(self) -> str:
        return str(self.assets) if self.assets else f"new {(self.selector.dataset or '').lower()}"


class Present(NamedTuple):
    columns: tuple[Column, ...]
    is_whole: bool


class Tables:
    def __init__(self, view: View, question: CheckQuestion) -> None:
        self._view = view
        self._place = Selector(namespace=question.namespace, region=question.region)
        self.models = Models(view, question)
        self._named: dict[Table, Named] = {}
        self.present = cache(self._read_schema)

    def of_sql(self, table: Table) -> Named:
        if table not in self._named:
            if table.physical:
                place = replace(self._place, namespace=table.physical.namespace)
                self._named[table] = self.named(place, table.physical.name)
            elif (call := placeholder(table.name))[0]:
                self._named[table] = self._of_dbt(*call) or Named(
                    replace(self._place, dataset=table.name), ()
                )
            else:
                self._named[table] = self.named(self._place, table.name)
        return self._named[table]

    def named(self, place: Selector, given: str) -> Named:
        """Some engines' assets are named without the catalog."""
        names = [given, given.partition(".")[2]] if given.count(".") == 2 else [given]
        for name in names:
            if is_known(self._view, selector := replace(place, dataset=name)):
                return Named(selector, find(self._view, selector)[0].assets)
        return Named(replace(place, dataset=given), ())

    def lookalike(self, new: Selector) -> Ref | None:
        """A table that an unknown name may mean: one with less of it, or, if the place is empty, any."""
        view, name = self._view, new.dataset or ""
        last = name.rpartition(".")[2]
        near = (view.ref(it.assets[0]) for it in fitting(view, last, new))
        if shorter := next((it for it in near if name.lower().endswith(f".{it.name.lower()}")), None):
            return shorter
        count = 0 if view.is_scoped else len(view.fold.places)  # else it would show which hidden ones exist
        places = (view.fold.places[it] for it in range(count))
        if any(new.region in (None, it[0]) and new.namespace in (None, it[1]) for it in places):
            return None
        elsewhere = fitting(view, name, Selector())
        return view.ref(elsewhere[0].assets[0]) if elsewhere else None

    def _of_dbt(self, function: str, arguments: list[str]) -> Named | None:
        """A model is found by its job, since its table may have any name."""
        if function == "source":
            names = [".".join(arguments), arguments[-1]]
        elif function == "ref":
            names = [] if (built := self.models.table_of(arguments[-1])) else [arguments[-1]]
        else:
            built, names = self.models.table_of(*arguments), []
        if not names:
            return Named(built, find(self._view, built)[0].assets) if built else None
        return next((named for name in names if (named := self.named(self._place, name)).assets), None)

    def _read_schema(self, assets: tuple[int, ...]) -> Present:
        """A copy without a schema of its own has its table's."""
        view, partial = self._view, Present((), False)
        with closing(connect(view.fold.path)) as db:
            for copy in dict.fromkeys(
                [*assets, *(it for asset in assets for it in view.snapshot.copies(asset))]
            ):
                schema = schema_of(said_of(view, db, view.every_name(copy), AssetDescription))
                found = Present(tuple(Column(it.path, it.type) for it in schema.fields), schema.whole)
                if found.is_whole:
                    return found
                partial = partial if partial.columns else found
        return partial


def describe_tables(view: View, question: CheckQuestion, scripts: list[Resolved]) -> tuple[KnownTable, ...]:
    """A partial schema is held back: the resolver would take it for the whole."""
    tables, described = Tables(view, question), []
    for table in dict.fromkeys(_mentioned(scripts)):
        view.check_cancelled()
        if not table.local:
            named = tables.of_sql(table)
            columns, is_whole = tables.present(named.assets)
            described.append(KnownTable(table, named.identity, columns if is_whole else None))
    return tuple(described)


def _mentioned(scripts: list[Resolved]) -> Iterator[Table]:
    for script in scripts:
        yield from script.lineage.consulted
        for statement in script.lineage.statements:
            yield from (output.table for output in statement.outputs if output.table)
