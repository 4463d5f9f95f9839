"""Short ways to ask about changes, and to read the answers."""

from lineage_mesh.api.analyses.changes import get_diff
from lineage_mesh.api.watching.stream import ChangeStream
from lineage_mesh.model.changes import DiffQuestion
from lineage_mesh.model.watching import WatchQuestion
from lineage_mesh.wire.questions import to_question
from tests.support.events import at, dataset, field, run_event
from tests.support.graphs import short

TABLES, COLUMNS, HOURS = [f"t{number}" for number in range(7)], "xyz", [0, *range(60, 800, 60)]


def diff(graph, /, since, until=None, dataset=None, **options):
    times = {"since": at(since), "until": None if until is None else at(until)}
    question = to_question(DiffQuestion, {"limit": 10_000, "dataset": dataset, **times, **options})
    return graph.ask(get_diff(graph.queries, question))


class Watcher:
    """Reads a graph's changes without a server."""

    def __init__(self, graph, cursor="start", **options):
        self.graph, self.cursor, self.question = graph, cursor, to_question(WatchQuestion, options)

    def page(self):
        page = self.graph.ask(ChangeStream(self.graph.queries).page(self.question, self.cursor))
        self.cursor = page.cursor
        return page

    def read(self):
        """All that is new."""
        changes = []
        while True:
            page = self.page()
            changes += page.changes
            if page.caught_up:
                return changes


def told(changes):
    """Each as "HOUR KIND SUBJECT"."""
    return [f"{(it.time - at(0)).total_seconds() / 3600:g} {it.kind} {subject(it)}".strip() for it in changes]


def subject(change):
    if change.edge:
        return f"{short(change.edge.source)} > {short(change.edge.target)}"
    return short(change.asset) if change.asset else ""


def typed(name, *columns, **facets):
    """Each column is "NAME TYPE"."""
    described = dataset(name, **facets)
    fields = [dict(zip(("name", "type"), each.split(" ", 1), strict=False)) for each in columns]
    described["facets"]["schema"] = {"fields": fields}
    return described


def derive(job, hours, target, *, how="DIRECT/TRANSFORMATION", **more):
    """`target` is "table.column = EXPRESSION", and the expression's dotted words are its inputs."""
    name, _, expression = target.partition(" = ")
    table, _, column = name.rpartition(".")
    sources = [word for word in expression.split() if "." in word]
    inputs = [field(each, how, expression=expression) for each in sources]
    tables = sorted({each.rpartition(".")[0] for each in sources})
    return run_event(job, hours, tables, [dataset(table, lineage={column: inputs})], **more)


def random_events(chance):
    """Each job flips between a few ways to write its table. A table's jobs read only those before it."""
    events = []
    for job in range(9):
        number = chance.randrange(1, len(TABLES))
        ways = [
            {
                column: [f"{chance.choice(TABLES[:number])}.{chance.choice(COLUMNS)}" for _ in range(2)]
                for column in COLUMNS
            }
            for _ in range(3)
        ]
        for hour in chance.sample(HOURS[1:], 6):
            way = chance.choice(ways)
            inputs = sorted({each.partition(".")[0] for sources in way.values() for each in sources})
            kind = chance.choice(["COMPLETE"] * 5 + ["FAIL"])
            events.append(run_event(f"j{job}", hour, inputs, [dataset(TABLES[number], lineage=way)], kind))
    chance.shuffle(events)
    return events
