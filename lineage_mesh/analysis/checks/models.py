"""Finds the known jobs that a proposal's files stand for."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from lineage_mesh.analysis.asset_graph import AssetGraph, asset_graph, job_numbers
from lineage_mesh.analysis.view import View
from lineage_mesh.model.checks import CheckQuestion
from lineage_mesh.model.facts import Source
from lineage_mesh.model.names import last_segment
from lineage_mesh.model.requests import Selector
from lineage_mesh.sql.proposed_text import NO_ALIAS, model_name
from lineage_mesh.store.fold.dictionaries import SOURCES

_DBT_JOBS = ("model.", "snapshot.", "seed.")


def earlier_versions(view: View, question: CheckQuestion) -> set[int]:
    """The writers that were ingested from the scripts' files. A path that several have is nobody's."""
    writers, wanted = view.fold.writers, {script.job for script in question.scripts if script.job}
    found = defaultdict(list)
    for writer, name in enumerate(list(writers.name) if wanted else ()):
        is_file = name in wanted and SOURCES[writers.source[writer]] == Source.PARSER
        if is_file and view.shows_job(writer) and question.region in (None, writers.key(writer)[0]):
            found[name].append(writer)
    return {some[0] for some in found.values() if len(some) == 1}


class Models:
    def __init__(self, view: View, question: CheckQuestion) -> None:
        self._view, self._question = view, question
        self._given: dict[str, set[str]] = {}
        for script in question.scripts:
            self._given.setdefault(model_name(script.name), set()).add(script.job or "")
        self.jobs: set[str] = set()  # those of the proposal's own models

    def table_of(self, model: str, alias: str = NO_ALIAS, *places: str) -> Selector | None:
        """The one table that its job builds, if its name has the configured alias, schema and database."""
        view, asked, graph = self._view, self._question, self._graph
        by_name, by_model = self._jobs
        named = [job for name in self._given.get(model, ()) for job in by_name.get(name, ())]
        jobs = named or by_model.get(model, [])
        edges = np.flatnonzero(np.isin(graph.job, jobs))
        tables = {
            ref
            for ref in map(view.ref, set(graph.target.take(edges).tolist()))
            if asked.region in (None, ref.region) and asked.namespace in (None, ref.namespace)
        }
        if len(tables) != 1:
            return None
        table = tables.pop()
        is_moved = any(f"{place.lower()}." not in table.name.lower() for place in places)
        if is_moved or alias.lower() not in (NO_ALIAS, last_segment(table.name)):
            return None
        if model in self._given:
            self.jobs.update(view.fold.writers.name[job] for job in jobs)
        return Selector(table.name, None, table.namespace, table.region)

    @cached_property
    def _graph(self) -> AssetGraph:
        return asset_graph(self._view)

    @cached_property
    def _jobs(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        by_name, by_model = defaultdict(list), defaultdict(list)
        for job in set(job_numbers(self._view).tolist()):
            if job >= 0:
                by_name[name := self._view.fold.writers.name[job]].append(job)
                if name.startswith(_DBT_JOBS):
                    by_model[name.rpartition(".")[2]].append(job)
        return by_name, by_model
