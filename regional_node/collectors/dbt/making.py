"""Makes one artifact's facts from its recipe."""

import asyncio
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from lineage_mesh.model.facts import Name, digest, encode
from regional_node.collectors.dbt.artifacts import Catalog, Manifest, RunResults
from regional_node.collectors.dbt.columns import resolve_columns
from regional_node.collectors.dbt.declarations import Declarer
from regional_node.collectors.dbt.deployments import Recipe
from regional_node.collectors.dbt.descriptions import catalogued
from regional_node.collectors.dbt.notes import MANIFEST, Note, Notebook
from regional_node.collectors.dbt.outcomes import report_runs
from regional_node.collectors.dbt.project import Place, Project
from regional_node.collectors.dbt.report import Report
from regional_node.collectors.sql.pool import ParserPool
from regional_node.collectors.sql.schemas import History, Moment, SchemaSource, schema_digest


class Made(NamedTuple):
    report: Report
    asked: tuple[Name, ...] = ()
    answers: bytes = b""


def answers(histories: Iterable[History]) -> bytes:
    """Changes when the latest schema of any of these tables does."""
    return digest(encode([schema_digest(Moment().pick(history)) for history in histories]))


class Maker:
    """Lasts for one pass, in which a manifest is wanted several times over."""

    def __init__(self, notebook: Notebook, pool: ParserPool, schemas: SchemaSource) -> None:
        self._pool = pool
        self._schemas = schemas
        self._artifact = lru_cache(4)(lambda origin: notebook.artifact(notebook.notes[origin]))

    def project(self, note: Note, place: Place) -> Project:
        manifest = self._artifact(note.origin)
        assert isinstance(manifest, Manifest)
        return Project(manifest, place)

    async def make(self, recipe: Recipe) -> Made:
        note = recipe.note
        report = Report(note.origin, note.time, note.invocation)
        project = await asyncio.to_thread(self.project, recipe.manifest, recipe.place)
        if note.kind != MANIFEST:
            results = await asyncio.to_thread(self._artifact, note.origin)
            assert isinstance(results, RunResults)
            not_before = recipe.manifest.time + 1 if recipe.manifest.invocation == note.invocation else None
            await asyncio.to_thread(report_runs, report, project, results, not_before)
            return Made(report)
        catalog = await asyncio.to_thread(self._artifact, recipe.catalog.origin) if recipe.catalog else None
        tables = catalogued(project, catalog if isinstance(catalog, Catalog) else None)
        history = cache(self._schemas.history)  # so that what is noted is what was used
        resolved = await resolve_columns(project, tables, self._pool, history)

        def declare() -> None:
            previous = self.project(recipe.previous, recipe.place) if recipe.previous else None
            Declarer(report, project, previous, tables, resolved, aliased=recipe.has_events).declare()

        await asyncio.to_thread(declare)
        asked = tuple(sorted(resolved.asked - resolved.schemas.keys()))
        return Made(report, asked, answers(map(history, asked)))
