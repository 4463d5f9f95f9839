"""The client's call for the quality of the lineage."""

from typing import Any

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.quality import GetQuality, Quality
from lineage_mesh.v1.quality_pb2 import DESCRIPTOR
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class QualityCalls(Connection):
    def quality(self, **options: Any) -> Quality:
        """Scores, and a page of what lowers them. The options are the fields of `GetQuality`."""
        return self._ask(rpc(DESCRIPTOR, "GetQuality"), to_question(GetQuality, options), Quality)
