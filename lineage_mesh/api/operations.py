"""An analysis is declared once, and served from that over gRPC and REST."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lineage_mesh.api.queries import Queries
from lineage_mesh.model.questions import Question
from lineage_mesh.wire.rpcs import Rpc

Q = TypeVar("Q", bound=Question)


@dataclass(frozen=True)
class Operation(Generic[Q]):
    rpc: Rpc
    route: str  # "GET /path" takes the question as parameters, and "POST /path" as JSON
    question: type[Q]
    answer: type
    run: Callable[[Queries, Q], Awaitable[Any]]  # its docstring is the route's description
    writes: bool = False  # so it needs the role admin, not read

    @property
    def names(self) -> tuple[str, str]:
        """As access rules and the audit log know it."""
        return self.route, self.rpc.path[1:]
