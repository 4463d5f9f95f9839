"""Verification over gRPC and REST."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field

from global_aggregator.follower import Follower
from global_aggregator.verify import verify
from lineage_mesh.api.access.visits import read_scope
from lineage_mesh.api.grpc_services import Context, errors_as_statuses, optional
from lineage_mesh.api.http import answers, json_response
from lineage_mesh.api.rest import while_connected
from lineage_mesh.model.verification import Verification
from lineage_mesh.v1.replication_pb2 import VerifyRequest, VerifyResponse
from lineage_mesh.wire.messages import to_message


def _told(found: Verification) -> Verification:
    """A detail may quote a failure, which may name anything."""
    if read_scope() is None:
        return found
    return replace(found, regions=tuple(replace(each, detail="") for each in found.regions))


class ReplicationService:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    async def Verify(self, request: VerifyRequest, context: Context) -> VerifyResponse:
        async with errors_as_statuses(context):
            timeout = optional(request, "timeout_seconds")
            found = await verify(self._follower, request.regions, deep=request.deep, timeout=timeout)
            return to_message(_told(found), VerifyResponse())


class VerifyParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    region: list[str] = Field([], description="Only these; by default all that are known or expected.")
    deep: bool = Field(False, description="Whether to recompute the digests from the stored bytes.")
    timeout: float | None = Field(None, description="Seconds to wait for a match; 30 by default.")


def replication_routes(follower: Follower) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/verify", responses=answers(Verification))
    async def verify_regions(request: Request, given: Annotated[VerifyParameters, Query()]) -> Response:
        """Whether the aggregator matches every region's head. A mismatch is an answer, with `ok` false."""
        found = verify(follower, given.region, deep=given.deep, timeout=given.timeout)
        return json_response(_told(await while_connected(request, found)))

    return router
