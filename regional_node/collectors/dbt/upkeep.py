"""Keeps each artifact's facts in step with the other artifacts, and with what the node has come to know."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple

import structlog
from msgspec.structs import replace

from lineage_mesh.api.queries import now
from lineage_mesh.model.errors import NotFoundError, UnavailableError
from lineage_mesh.model.facts import Retraction, Source, encode
from lineage_mesh.store.graph import LiveGraph
from regional_node.collectors.collected import Remark
from regional_node.collectors.dbt.deployments import Deployment, Recipe, deployments_of
from regional_node.collectors.dbt.evidence import find_evidence
from regional_node.collectors.dbt.making import Maker, answers
from regional_node.collectors.dbt.notes import Evidence, Notebook
from regional_node.collectors.dbt.report import Report
from regional_node.collectors.sql.pool import ParserPool
from regional_node.collectors.sql.schemas import SchemaSource

# Continuous integration makes a deployment for each pull request, and never comes back to it.
_WATCHED_DEPLOYMENTS = 64

log = structlog.get_logger()


class _Outline(NamedTuple):
    tables: dict[str, str]
    adapter: str | None


class Upkeep:
    """For one task at a time."""

    def __init__(self, graph: LiveGraph, notebook: Notebook, pool: ParserPool, schemas: SchemaSource) -> None:
        self._graph = graph
        self._notebook = notebook
        self._pool = pool
        self._schemas = schemas
        self._outlines: dict[bytes, _Outline] = {}  # of the latest manifests whose events have not been seen
        self.deployments: list[Deployment] = []
        self.rivals: dict[bytes, list[str]] = {}  # by manifest, the namespaces that fit it equally well
        self.failures: dict[bytes, str] = {}

    async def run(self, *, regroup: bool) -> dict[bytes, list[Remark]]:
        """`regroup` says that the notes have changed. Returns remarks on the artifacts that it read."""
        maker = Maker(self._notebook, self._pool, self._schemas)
        if regroup:
            await self._withdraw_retracted()
            await self._regroup()
        found = await asyncio.to_thread(self._new_evidence, maker)
        for origin, evidence in found.items():
            await self._notebook.update(replace(self._notebook.notes[origin], evidence=evidence))
        if found:
            await self._regroup()
        outdated = await asyncio.to_thread(self._outdated, everything=regroup or bool(found))
        remarks = {}
        for recipe in outdated:
            try:
                remarks[recipe.note.origin] = await self._renew(maker, recipe)
                self.failures.pop(recipe.note.origin, None)
            except UnavailableError:
                raise
            except Exception as error:  # one artifact must not hold up the others
                self.failures[recipe.note.origin] = _failure(error, recipe)
        return remarks

    def in_use(self) -> set[bytes]:
        """The artifacts that a new schema, or the next artifact, would have it read."""
        used: set[bytes] = set()
        for deployment in deployments_of(self._notebook.standing())[:_WATCHED_DEPLOYMENTS]:
            latest = [each for each in deployment.recipes() if each.note == deployment.manifests[-1]][-1]
            used.update(each.origin for each in (latest.manifest, latest.previous, latest.catalog) if each)
        return used

    async def previews(
        self, origins: Sequence[bytes], restoring: Collection[bytes]
    ) -> AsyncIterator[tuple[bytes, Report | str | None]]:
        """What each would say if read now; a reason if it cannot be; None if it has no facts of its own."""
        deployments = await asyncio.to_thread(deployments_of, self._notebook.standing(restoring))
        recipes = {recipe.note.origin: recipe for each in deployments for recipe in each.recipes()}
        maker = Maker(self._notebook, self._pool, self._schemas)
        for origin in origins:
            try:
                yield origin, (await maker.make(recipes[origin])).report if origin in recipes else None
            except UnavailableError:
                raise
            except Exception as error:
                yield origin, _failure(error, recipes[origin])

    async def _withdraw_retracted(self) -> None:
        for origin in self._graph.journal.retracted.intersection(self._notebook.notes):
            held = self._notebook.notes[origin]
            if held.facts:
                note = replace(held, made_from=b"", facts=b"", generation=max(now(), held.generation + 1))
                await self._notebook.update(
                    note, [encode(Retraction(origin, Source.DBT, note.generation, now()))]
                )

    async def _regroup(self) -> None:
        self.deployments = await asyncio.to_thread(deployments_of, self._notebook.standing())

    def _new_evidence(self, maker: Maker) -> dict[bytes, Evidence]:
        """Evidence only gets stronger, so that a later look-alike does not move a project."""
        found, outlines, self.rivals = {}, {}, {}
        for deployment in self.deployments[:_WATCHED_DEPLOYMENTS]:
            if deployment.has_events:
                continue
            latest, held = deployment.manifests[-1], deployment.evidence
            outline = outlines[latest.origin] = self._outlines.get(latest.origin) or _outline(
                maker, deployment
            )
            candidates = find_evidence(
                self._graph.fold, self._graph.journal.region, *outline, deployment.namespace
            )
            if len(candidates) > 1:
                self.rivals[latest.origin] = [each.namespace for each in candidates]
            elif candidates and (held is None or candidates[0].strength > held.strength):
                found[latest.origin] = candidates[0]
        self._outlines = outlines
        return found

    def _outdated(self, *, everything: bool) -> list[Recipe]:
        notes, outdated = self._notebook.notes, []
        for rank, deployment in enumerate(
            self.deployments if everything else self.deployments[:_WATCHED_DEPLOYMENTS]
        ):
            latest = notes[deployment.manifests[-1].origin]
            reschemed = (
                rank < _WATCHED_DEPLOYMENTS
                and bool(latest.asked)
                and answers(map(self._schemas.history, latest.asked)) != latest.answers
            )
            outdated += [
                recipe
                for recipe in (deployment.recipes() if everything or reschemed else ())
                if recipe.digest != notes[recipe.note.origin].made_from
                or (reschemed and recipe.note.origin == latest.origin)
            ]
        return outdated

    async def _renew(self, maker: Maker, recipe: Recipe) -> list[Remark]:
        report, asked, answered = await maker.make(recipe)
        held, facts = self._notebook.notes[recipe.note.origin], await asyncio.to_thread(report.digest)
        note = replace(held, made_from=recipe.digest, facts=facts, asked=asked, answers=answered)
        if facts == held.facts:
            await self._notebook.update(note)
        else:
            # The time, so that it also outranks what another node, or a folder since restored, made of it.
            note = replace(note, generation=max(now(), held.generation + 1))
            encoded = await asyncio.to_thread(report.facts, note.generation, now())
            await self._notebook.update(note, encoded, report.contents)
        return report.remarks


def _failure(error: Exception, recipe: Recipe) -> str:
    log.exception("dbt_artifact_failed", invocation=recipe.note.invocation)
    return str(error) if isinstance(error, NotFoundError) else f"could not be read ({type(error).__name__})"


def _outline(maker: Maker, deployment: Deployment) -> _Outline:
    project = maker.project(deployment.manifests[-1], deployment.place)
    return _Outline({key: name.name for key, name in project.tables.items()}, project.metadata.adapter_type)
