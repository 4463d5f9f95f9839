"""A namespace of its own on a shared node, and short ways to ask about it."""

import json
import secrets

from lineage_mesh.model.requests import SqlScript
from tests.cli.support import cli
from tests.support.events import at


class Place:
    def __init__(self, node, scheme="postgres", port=":5432"):
        self.node = node
        self.host = f"h{secrets.token_hex(4)}"
        self.namespace = f"{scheme}://{self.host}{port}"

    def send(self, sql, job=None, hours=None, **fields):
        time = None if hours is None else at(hours)
        return self.node.client.ingest_sql(SqlScript(sql, job, self.namespace, event_time=time, **fields))

    def emit(self, *events):
        receipt = self.node.client.ingest(events)
        assert (receipt.rejected, receipt.warnings) == (0, ())

    def ingest(self, *arguments):
        flags = ["--server", self.node.grpc, "--namespace", self.namespace, "--format", "json"]
        result = cli("ingest", *arguments, *flags)
        return result.exit_code, json.loads(result.stdout)

    def edges(self, level, **filters):
        stream = self.node.client.edges(level, **filters)
        assert stream.gaps == ()
        return [edge for edge in stream if self.host in edge.target.namespace]

    def tables(self, **filters):
        return sorted({arrow(edge) for edge in self.edges("table", **filters)})

    def columns(self, **filters):
        return sorted({arrow(edge) for edge in self.edges("column", **filters)})

    def upstream(self, name, column=None):
        return self.node.client.upstream(name, column, namespace=self.namespace)

    def downstream(self, name, column=None):
        return self.node.client.downstream(name, column, namespace=self.namespace)

    def asset(self, name):
        return self.node.client.asset(name, namespace=self.namespace)


def short(ref):
    name = ref.name.removeprefix("public.")
    return f"{name}.{ref.column}" if ref.column else name


def arrow(edge):
    return f"{short(edge.source)} > {short(edge.target)}"


def reached(lineage):
    """A possible node has a question mark."""
    return sorted(short(node) + "?" * node.possible for node in lineage.nodes if node.depth)


def doubts(lineage):
    """Each without the table and job before it."""
    return [gap.subject.split(": ", 1)[1] for gap in lineage.gaps if gap.reason == "unresolved_sql"]


def metric(node, name):
    lines = node.http.get("/metrics").text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))
