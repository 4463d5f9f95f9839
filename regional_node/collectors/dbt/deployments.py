"""Which artifacts belong together. It depends on the set of notes, and not on the order of their arrival."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_mesh.model.facts import digest, encode
from regional_node.collectors.dbt.notes import CATALOG, MANIFEST, Evidence, Note, Strength
from regional_node.collectors.dbt.project import Place

_DEFAULT_JOB_NAMESPACE = "dbt"  # as in dbt's OpenLineage events


class Recipe(NamedTuple):
    """All that an artifact's facts are made from, but for the schemas that the node knows."""

    note: Note
    place: Place
    manifest: Note
    previous: Note | None = None
    catalog: Note | None = None
    has_events: bool = False

    @property
    def digest(self) -> bytes:
        origins = [each and each.origin for each in (self.manifest, self.previous, self.catalog)]
        return digest(encode((self.place, origins, self.has_events)))


@dataclass
class Deployment:
    """One project on one target, such as production. Each list is in order of time."""

    manifests: list[Note]
    namespace: str | None  # if it is certain
    catalogs: list[tuple[int, Note]] = field(default_factory=list)  # with the index of its manifest
    results: list[tuple[int, Note]] = field(default_factory=list)

    def fits(self, note: Note) -> bool:
        latest = self.manifests[-1]
        shared = len(set(note.schemas).intersection(latest.schemas))
        fewest = min(len(note.schemas), len(latest.schemas))
        return (
            latest.packages[0] in note.packages
            and (2 * shared > fewest or not fewest)
            and (self.namespace is None or _certain_namespace(note) in (None, self.namespace))
        )

    def holds(self, note: Note) -> bool:
        others = (each for _, each in (*self.catalogs, *self.results))
        return any(each.origin == note.origin for each in (*self.manifests, *others))

    @property
    def evidence(self) -> Evidence | None:
        """The strongest, and of that the latest."""
        found = (each.evidence for each in reversed(self.manifests) if each.evidence)
        fitting = (each for each in found if self.namespace in (None, each.namespace))
        return max(fitting, key=lambda each: each.strength, default=None)

    @property
    def has_events(self) -> bool:
        evidence = self.evidence
        return evidence is not None and evidence.strength == Strength.EVENTS

    @property
    def place(self) -> Place:
        evidence = self.evidence
        stated = next((each.job_namespace for each in reversed(self.manifests) if each.job_namespace), None)
        return Place(
            self.namespace or (evidence.namespace if evidence else self.manifests[-1].default_namespace),
            stated or (evidence and evidence.job_namespace) or _DEFAULT_JOB_NAMESPACE,
        )

    def recipes(self) -> Iterator[Recipe]:
        """A manifest without a catalog of its own takes the last before it, or else the first."""
        place, has_events = self.place, self.has_events
        catalogs = dict(self.catalogs)
        catalog = catalogs[min(catalogs)] if catalogs else None
        for index, manifest in enumerate(self.manifests):
            catalog = catalogs.get(index, catalog)
            yield Recipe(
                manifest, place, manifest, self.manifests[index - 1] if index else None, catalog, has_events
            )
        for index, results in self.results:
            yield Recipe(results, place, self.manifests[index])


def deployments_of(notes: Iterable[Note]) -> list[Deployment]:
    """The most recently used first. A catalog or results that fit no manifest are in none."""
    ordered = sorted(notes, key=lambda note: (note.time, note.origin))
    deployments: list[Deployment] = []
    invocations: dict[str, tuple[Deployment, int]] = {}
    for note in (each for each in ordered if each.kind == MANIFEST):
        index = next((index for index, each in enumerate(deployments) if each.fits(note)), None)
        home = Deployment([], None) if index is None else deployments.pop(index)
        home.namespace = home.namespace or _certain_namespace(note)
        invocations[note.invocation] = (home, len(home.manifests))
        home.manifests.append(note)
        deployments.insert(0, home)
    for note in (each for each in ordered if each.kind != MANIFEST):
        if found := invocations.get(note.invocation) or _nearest(deployments, note):
            (found[0].catalogs if note.kind == CATALOG else found[0].results).append((found[1], note))
    return deployments


def _nearest(deployments: list[Deployment], note: Note) -> tuple[Deployment, int] | None:
    """The manifest that was in force, or else the first."""
    fitting = [
        (each, max(0, bisect_right(each.manifests, note.time, key=lambda manifest: manifest.time) - 1))
        for each in deployments
        if each.fits(note)
    ]
    return min(fitting, key=lambda pair: abs(pair[0].manifests[pair[1]].time - note.time), default=None)


def _certain_namespace(note: Note) -> str | None:
    from_events = note.evidence is not None and note.evidence.strength == Strength.EVENTS
    return note.namespace or (note.evidence.namespace if note.evidence and from_events else None)
