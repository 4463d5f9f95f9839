"""The facets of exported OpenLineage events."""

import sqlite3
from collections.abc import Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Raw

from lineage_mesh import __version__
from lineage_mesh.analysis.descriptions import stated_schemas
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints, distinct
from lineage_mesh.model.facts import Field

Json: TypeAlias = dict[str, Any]

PRODUCER = f"urn:lineage-mesh:{__version__}"
SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_FACETS = "https://openlineage.io/spec/facets/"
_URLS = {
    "columnLineage": f"{_FACETS}1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet",
    "schema": f"{_FACETS}1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet",
    "datasetType": f"{_FACETS}1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet",
    "jobLineage": f"{_FACETS}1-0-0/LineageFacet.json#/$defs/LineageJobFacet",
    "datasetLineage": f"{_FACETS}1-0-0/LineageFacet.json#/$defs/LineageDatasetFacet",
    "own": f"{SPEC}BaseFacet",
}


def facet(kind: str, **fields: object) -> Json:
    return {"_producer": PRODUCER, "_schemaURL": _URLS[kind], **fields}


def encoded(value: Json) -> Raw:
    return Raw(msgspec.json.encode(value))


class _Field(msgspec.Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None


class Schemas:
    """They cost more to read than the edges do, so an input has its own only if no other event gives it."""

    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view, self._db = view, db
        self._given = np.zeros(len(view.snapshot.shown_as), bool)
        self._loaded: dict[int, Raw] = {}

    def promise(self, outputs: Ints) -> None:
        """The events that write these are to come."""
        self._given[outputs] = True

    def load(self, outputs: Ints, inputs: Ints) -> None:
        """For the next few events."""
        assets = distinct(np.concatenate([outputs, inputs[~self._given.take(inputs)]]))
        self._loaded = {
            asset: _schema(fields) for asset, fields in stated_schemas(self._view, self._db, assets)
        }

    def take(self, asset: int, *, is_input: bool) -> Raw | None:
        if is_input and self._given.item(asset):
            return None
        self._given[asset] = True
        return self._loaded.get(asset)


def _schema(fields: Sequence[Field]) -> Raw:
    return encoded(facet("schema", fields=[_Field(it.path, it.type or None) for it in fields]))
