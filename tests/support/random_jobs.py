"""Seeded random jobs with filters, cycles and missing column lineage, and their graph in networkx."""

import random
from typing import NamedTuple

import networkx as nx

from tests.support.events import dataset, field, run_event

COLUMNS = "abc"
UNKNOWN = "?"


class Job(NamedTuple):
    name: str
    inputs: list
    output: str
    copies: list  # of "table.column" and the output's column; none if it gives no column lineage
    filters: list

    def event(self, hours=1):
        lineage = {column: [it for it, into in self.copies if into == column] for column in COLUMNS}
        output = dataset(self.output, schema=COLUMNS, lineage=lineage if self.copies else None)
        if self.filters:
            output["facets"]["columnLineage"]["dataset"] = [
                field(it, "INDIRECT/FILTER") for it in self.filters
            ]
        return run_event(self.name, hours, [dataset(it, schema=COLUMNS) for it in self.inputs], [output])


def random_jobs(seed, tables=14, blind_share=0.1):
    chance, jobs = random.Random(seed), []
    for number in range(2, tables):
        sources = [it for it in range(tables if chance.random() < 0.15 else number) if it != number]
        inputs = [f"t{it}" for it in chance.sample(sources, chance.randint(1, 2))]
        copies, filters = [], []
        if chance.random() >= blind_share:
            copies = [
                (f"{inputs[n % len(inputs)]}.{chance.choice(COLUMNS)}", it) for n, it in enumerate(COLUMNS)
            ]
            filters = [f"{it}.{chance.choice(COLUMNS)}" for it in inputs if chance.random() < 0.25]
        jobs.append(Job(f"make_t{number}", inputs, f"t{number}", copies, filters))
    return jobs


def column_graph(jobs):
    """Nodes are "t.a", "t" for its rows and "t.?" for its unknown columns."""
    graph = nx.DiGraph()
    mentioned = {it for job in jobs for it in (*job.filters, *(source for source, _ in job.copies))}
    for job in jobs:
        edges = [(source, f"{job.output}.{column}") for source, column in job.copies]
        graph.add_edges_from(edges, job=job.name, direct=True, weight=1)
        graph.add_edges_from(((it, job.output) for it in job.filters), job=job.name, direct=False, weight=1)
        mentioned.update(target for _, target in edges)
        for table in job.inputs:
            sources = [UNKNOWN] if job.copies else [UNKNOWN, *COLUMNS]
            edges = [(f"{table}.{it}", f"{job.output}.{UNKNOWN}") for it in sources]
            graph.add_edges_from(edges, job=job.name, direct=False, weight=1)
    graph.add_edges_from(((it.partition(".")[0], it) for it in mentioned), job=None, direct=False, weight=0)
    return graph


def uses(graph, start):
    """What the start reaches, each with how and the length of the shortest path that shows it."""
    graph.add_node(start)
    direct = nx.subgraph_view(graph, filter_edge=lambda *ends: graph.edges[ends]["direct"])
    found = {
        node: ("possible" if node.endswith(UNKNOWN) else "filter", length)
        for node, length in nx.single_source_dijkstra_path_length(graph, start).items()
    }
    return found | {it: ("copy", n) for it, n in nx.single_source_shortest_path_length(direct, start).items()}
