"""Asks a `Graph` for impact, backfill plans and checks."""

from contextlib import contextmanager
from unittest import mock

from lineage_mesh.analysis.checks.tables import describe_tables
from lineage_mesh.api import proposed_sql
from lineage_mesh.api.analyses import impact
from lineage_mesh.model.access import AccessRole, Grant, Scope, Sensitivity
from lineage_mesh.model.checks import CheckQuestion
from lineage_mesh.model.impact import AffectedQuestion, BackfillQuestion
from lineage_mesh.sql.isolated import resolve_in_turn
from lineage_mesh.sql.orders import Order
from lineage_mesh.wire.questions import to_question
from tests.support.events import at
from tests.support.graphs import short


def affected(graph, dataset, column=None, **options):
    question = to_question(AffectedQuestion, {"dataset": dataset, "column": column, **options})
    return graph.ask(impact.affected(graph.queries, question))


def backfill(graph, dataset, column=None, hours=(0, 100), **options):
    period = dict(zip(("since", "until"), (at(it).isoformat() for it in hours), strict=True))
    question = to_question(BackfillQuestion, {"dataset": dataset, "column": column, **period, **options})
    return graph.ask(impact.backfill(graph.queries, question))


def check(graph, *changes, **options):
    """A change is written "drop_column t.a" or "retype_column t.a bigint"."""
    listed = [
        {
            "action": action,
            "dataset" if action.endswith("table") else "column_fqn": name,
            "to": " ".join(to) or None,
        }
        for action, name, *to in map(str.split, changes)
    ]
    return graph.ask(impact.check(graph.queries, to_question(CheckQuestion, {"changes": listed, **options})))


def check_sql(graph, *scripts, dialect="postgres", **options):
    """Parses in this process, since starting one for each case would take most of the time."""

    async def resolve(queries, question, scripts):
        order = Order(scripts)
        _, tables = await queries.ask(lambda view: describe_tables(view, question, resolve_in_turn(order)))
        return resolve_in_turn(Order(order.scripts, tables))

    listed = [{"sql": it} if isinstance(it, str) else it for it in scripts]
    with mock.patch.object(proposed_sql, "_resolve", resolve):
        return check(graph, scripts=[{"dialect": dialect, **it} for it in listed], **options)


def name_of(row):
    return row.job.name if row.job else short(row.asset)


@contextmanager
def seeing_only(region, namespaces=None):
    scope = Scope((Grant(AccessRole.READ, (region,), namespaces),), Sensitivity(("public",), 0, (), ()))
    with mock.patch("lineage_mesh.api.queries.read_scope", lambda: scope):
        yield
