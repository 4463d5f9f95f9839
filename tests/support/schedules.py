"""Jobs that run by the clock, and the questions of `why` and `sla`. Times are hours into 2025."""

from lineage_mesh.api.analyses.incidents import slas, why
from lineage_mesh.model.incidents import CheckSlas, Diagnose
from lineage_mesh.wire.questions import to_question
from tests.support.events import at, run_event

ERROR = {"errorMessage": {"message": "KeyError: 'a secret'"}}


def ran(table, start, end, inputs=(), kind="COMPLETE", **more):
    """A run of the job `make TABLE`. Only a success names its datasets, as with Spark."""
    job = f"make {table if isinstance(table, str) else table['name']}"
    events = [run_event(job, start, kind="START", run=f"{job}@{start}")]
    if kind == "COMPLETE":
        events.append(run_event(job, end, inputs, [table], run=f"{job}@{start}", **more))
    elif end is not None:
        events.append(run_event(job, end, kind=kind, run=f"{job}@{start}", run_facets=ERROR))
    return events


def daily(table, start, end, inputs=(), days=range(4)):
    return [event for day in days for event in ran(table, 24 * day + start, 24 * day + end, inputs)]


def ask_why(graph, name, hours, **options):
    return graph.ask(
        why(graph.queries, to_question(Diagnose, {"dataset": name, "as_of": at(hours), **options}))
    )


def ask_slas(graph, hours, **options):
    return graph.ask(slas(graph.queries, to_question(CheckSlas, {"as_of": at(hours), **options})))


def hours_of(moment):
    return moment and round((moment - at(0)).total_seconds() / 3600, 3)
