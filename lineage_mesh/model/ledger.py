"""Every version of every annotation, and which are in force at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from lineage_mesh.model.annotation_rules import family
from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.facts import TABLE_ROOT, AnnotationEntry, Name, digest, encode
from lineage_mesh.model.names import NamingRules, column_key

Key: TypeAlias = tuple[str, str, str]  # region, namespace and name, normalised


class Version(NamedTuple):
    id: str  # shared by all that say something on the same matter
    entry: AnnotationEntry
    log_region: str
    asset: Key | None
    job: Key | None
    other: Key | None  # the source or the successor

    @property
    def annotation(self) -> Annotation:
        return self.entry.annotation


History: TypeAlias = tuple[Version, ...]  # in the order of their recording


def stored_name(named: Named) -> Name:
    """An annotation holds a name as the graph shows it, with its templates in place already."""
    namespace, _, scope = named.namespace.partition("#")
    return Name(namespace, named.name, named.region, scope, TABLE_ROOT)


def asset_key(rules: NamingRules, named: Named) -> Key:
    if named.is_global:
        return "", named.namespace, named.name
    normal = rules.asset(stored_name(named))
    return named.region, normal.namespace, normal.name


def version_of(rules: NamingRules, entry: AnnotationEntry, log_region: str) -> Version:
    said = entry.annotation
    asset = asset_key(rules, said.asset) if said.asset else None
    source = asset_key(rules, said.source) if said.source else None
    successor = asset_key(rules, said.successor) if said.successor else None
    job = (said.job.region, said.job.namespace, said.job.name) if said.job else None
    columns = [column_key(it.column) if it else "" for it in (said.asset, said.source)]
    words = [it.lower() for it in (said.tag, said.value if said.kind == Kind.POLICY else "", said.function)]
    if said.kind == Kind.EXPECT and entry.group:  # so that a job is expected for as long as any list has it
        words.append(entry.group)
    matter = (family(said.kind), asset, job, source, columns, words, said.region)
    return Version(digest(encode(matter))[:8].hex(), entry, log_region, asset, job, source or successor)


def order(version: Version) -> tuple[int, str, str]:
    return version.entry.recorded_time, version.log_region, version.id


def speaking(history: History, at: int) -> Version | None:
    """The last recorded of those that had begun by then. It may be an undoing."""
    for version in reversed(history):
        if version.entry.time <= at:
            return version
    return None


@dataclass(frozen=True, eq=False)
class Ledger:
    """Never changes, and nor does the mapping of a family, which can therefore key a cache."""

    families: Mapping[Kind, Mapping[str, History]] = field(default_factory=dict)
    by_subject: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)  # ids

    def history(self, annotation_id: str) -> History:
        for each in self.families.values():
            if annotation_id in each:
                return each[annotation_id]
        return ()

    def histories(self) -> Iterator[History]:
        return (history for each in self.families.values() for history in each.values())

    def in_force(self, kind: Kind, at: int, about: Iterable[Key] | None = None) -> list[Version]:
        """Of the kind's family, oldest first."""
        histories = self.families.get(family(kind))
        if not histories:
            return []
        ids = histories if about is None else (it for key in about for it in self.by_subject.get(key, ()))
        versions = (speaking(histories[it], at) for it in ids if it in histories)
        return sorted((it for it in versions if it and not it.entry.undone), key=order)

    def with_versions(self, versions: Iterable[Version]) -> "Ledger":
        changed: dict[Kind, dict[str, History]] = {}
        by_subject = dict(self.by_subject)
        new_ids: dict[Key, list[str]] = {}
        for version in versions:
            kind = family(version.annotation.kind)
            if kind not in changed:
                changed[kind] = dict(self.families.get(kind, {}))
            history = changed[kind].get(version.id, ())
            if not history and (subject := version.asset or version.job):
                new_ids.setdefault(subject, []).append(version.id)
            changed[kind][version.id] = _with(history, version)
        for subject, ids in new_ids.items():
            by_subject[subject] = (*by_subject.get(subject, ()), *ids)
        return Ledger({**self.families, **changed}, by_subject)


def _with(history: History, version: Version) -> History:
    if not history or order(history[-1]) < order(version):
        return (*history, version)
    if version in history:
        return history
    return tuple(sorted((*history, version), key=lambda it: (order(it), encode(it.entry))))
