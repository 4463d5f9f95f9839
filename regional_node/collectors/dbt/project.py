"""A manifest as a graph of the things that exist outside dbt."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from lineage_mesh.model.facts import JobDescription, Name, Owners, SqlReview, Tags
from lineage_mesh.model.names import MAX_NAME_LENGTH
from regional_node.collectors.collected import Packed, pack
from regional_node.collectors.dbt.artifacts import Manifest, Node

_BUILT = ("model", "seed", "snapshot")


class Place(NamedTuple):
    """What a manifest does not say."""

    namespace: str
    job_namespace: str


def dotted(*parts: str | None) -> str:
    """As dbt's OpenLineage events name a relation."""
    return ".".join(filter(None, parts))[:MAX_NAME_LENGTH]


def project_name(manifest: Manifest) -> str:
    """Before dbt 1.6 it is not stated, and is taken to be the package with the most nodes."""
    packages = Counter(package_of(unique_id) for unique_id in sorted(manifest.nodes))
    return (manifest.metadata.project_name or max(packages, key=packages.__getitem__, default=""))[
        :256
    ] or "dbt"


def package_of(unique_id: str) -> str:
    return unique_id.partition(".")[2].partition(".")[0]


def is_built(node: Node) -> bool:
    if node.resource_type == "test":
        return bool(node.config.store_failures)
    return node.resource_type in _BUILT and node.config.materialized != "ephemeral"


def relation_of(node: Node) -> str:
    return dotted(node.database, node.schema, node.identifier or node.alias or node.name)


def code_of(node: Node) -> str | None:
    """Its compiled SQL, with that of the ephemeral models that it reads."""
    return node.compiled_code or node.compiled_sql if node.language in (None, "sql") else None


class Project:
    def __init__(self, manifest: Manifest, place: Place) -> None:
        self.name = project_name(manifest)
        self.nodes = manifest.nodes
        self.metadata = manifest.metadata
        self.place = place

    @cached_property
    def tables(self) -> dict[str, Name]:
        """By id, the sources and all that dbt builds."""
        return {
            unique_id: Name(self.place.namespace, relation_of(node))
            for unique_id, node in self.nodes.items()
            if is_built(node) or node.resource_type == "source"
        }

    @cached_property
    def outputs(self) -> dict[str, Name]:
        """By the id of its job, each table that dbt builds and each exposure."""
        built = {
            unique_id: name for unique_id, name in self.tables.items() if is_built(self.nodes[unique_id])
        }
        return built | {
            unique_id: Name(f"dashboard://{self.name}", dotted(node.name) or unique_id)
            for unique_id, node in self.nodes.items()
            if node.resource_type == "exposure"
        }

    @cached_property
    def groups(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes.values() if node.resource_type == "group"}

    def parents(self, unique_id: str) -> list[str]:
        """The tables that a node reads, through any ephemeral models, metrics and semantic models."""
        return [each for each in self._reach(unique_id) if each in self.tables]

    def definition(self, unique_id: str) -> object:
        """Equal for a node that would compile to the same SQL, macros and variables apart."""
        checksums = {each: self.nodes[each].checksum for each in (unique_id, *self._reach(unique_id))}
        return self.outputs[unique_id], {
            each: self.tables[each] if each in self.tables and each != unique_id else checksum
            for each, checksum in checksums.items()
        }

    def job(
        self,
        name: str,
        description: str | None = None,
        owners: Owners | None = None,
        tags: Tags | None = None,
        review: SqlReview | None = None,
    ) -> Packed:
        namespace = self.place.job_namespace
        return pack(
            JobDescription(
                b"",
                Name(namespace, name),
                stable_name=name,  # so that a date in it is not templated
                engine="dbt",
                parent=Name(namespace, f"dbt-run-{self.name}"),
                description=description,
                owners=owners,
                tags=tags,
                review=review,
            )
        )

    def _reach(self, unique_id: str) -> list[str]:
        seen: set[str] = set()
        pending = list(self.nodes[unique_id].depends_on.nodes)
        while pending:
            parent = pending.pop()
            if parent in self.nodes and parent not in seen:
                seen.add(parent)
                if parent not in self.tables:
                    pending += self.nodes[parent].depends_on.nodes
        return sorted(seen)
