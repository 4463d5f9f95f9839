"""The client's calls about where tags and security levels go."""

from typing import Any

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.tags import ListTags, TagList, TagTrace, TraceTags
from lineage_mesh.v1.tags_pb2 import DESCRIPTOR
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class TagCalls(Connection):
    def tags(self, **options: Any) -> TagList:
        """A page of the tags in use. The options are the fields of `ListTags`."""
        return self._ask(rpc(DESCRIPTOR, "ListTags"), to_question(ListTags, options), TagList)

    def trace_tags(self, tag: str | None = None, **options: Any) -> TagTrace:
        """Where a tag goes; with none, every violation. The options are the fields of `TraceTags`."""
        question = to_question(TraceTags, {"tag": tag, **options})
        return self._ask(rpc(DESCRIPTOR, "TraceTags"), question, TagTrace)
