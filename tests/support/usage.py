"""Short ways to ask about usage. Times are days before now."""

import secrets
from datetime import UTC, datetime

from lineage_mesh.api.analyses import usage
from lineage_mesh.model.facts import Access, Call, Name, Tally, Traffic, addressed, encode
from lineage_mesh.model.times import to_micros
from lineage_mesh.model.usage import CleanupQuestion, CyclesQuestion, HeatQuestion, ReadersQuestion
from lineage_mesh.wire.questions import to_question
from tests.support.events import DB, at, run_event

_NOW_HOURS = (datetime.now(UTC) - at(0)).total_seconds() // 3600


def ago(days):
    """In the hours that events take."""
    return _NOW_HOURS - 24 * days


def ran(job, days, inputs=(), outputs=(), **more):
    """A run on each of those days."""
    return [run_event(job, ago(day), inputs, outputs, **more) for day in days]


def watched(graph, *regions):
    """Gives the regions a history that is long and fresh enough to leave no doubt."""
    for region in regions or ["eu"]:
        graph.add(*ran("clock", [400, 0], ["calendar"]), region=region)
    return graph


def endpoint(name):
    return Name("service://shop", name)


def touches(name, table, *, writes=False, namespace=DB):
    return Access(b"", endpoint(name), Name(namespace, table), writes, ("id",))


def calls(caller, callee):
    return Call(b"", endpoint(caller), endpoint(callee))


def trace(graph, relation, times=1, first=300, last=0):
    content = addressed(relation)
    tally = Tally(content.id, times, to_micros(at(ago(first))), to_micros(at(ago(last))))
    graph.add_facts([encode(content), encode(Traffic(secrets.token_bytes(16), (tally,)))])


def _asking(run, question):
    def ask(graph, dataset=None, **options):
        return graph.ask(run(graph.queries, to_question(question, {"dataset": dataset, **options})))

    return ask


heat = _asking(usage.get_heat, HeatQuestion)
cleanup = _asking(usage.get_cleanup, CleanupQuestion)
readers = _asking(usage.list_readers, ReadersQuestion)
cycles = _asking(usage.list_cycles, CyclesQuestion)


def global_table(name, *copies, primary=True):
    """A catalog file. Copies are (region, name), the primary first."""
    entries = [f'{{region: {region}, namespace: "{DB}", name: {table}}}' for region, table in copies]
    head = f"primary: {entries.pop(0)}, " if primary else ""
    return f"global_tables: [{{name: {name}, {head}replicas: [{', '.join(entries)}]}}]"
