"""The client's calls that record, undo and list operators' annotations."""

from collections.abc import Iterable, Mapping
from typing import Any

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.annotations import Annotated, Annotation, AnnotationList, ListAnnotations
from lineage_mesh.v1.annotations_pb2 import DESCRIPTOR
from lineage_mesh.wire.annotations import to_request
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class AnnotationCalls(Connection):
    def annotate(
        self, annotations: Iterable[Annotation | Mapping[str, Any]] = (), **options: Any
    ) -> Annotated:
        """Records all or none. The options are the fields of `Annotate`, such as `undo` and `dry_run`."""
        return self._ask(rpc(DESCRIPTOR, "Annotate"), to_request(annotations, options), Annotated)

    def annotations(self, dataset: str | None = None, **options: Any) -> AnnotationList:
        """A page of those in force. The options are the fields of `ListAnnotations`."""
        question = to_question(ListAnnotations, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "ListAnnotations"), question, AnnotationList)
