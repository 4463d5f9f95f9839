"""GraphQL's requests and responses over HTTP."""

from typing import Any

from msgspec import Struct

from lineage_mesh.model.errors import LineageError


class GraphqlRequest(Struct, frozen=True, rename="camel", omit_defaults=True):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None


class GraphqlResponse(Struct, omit_defaults=True):
    """`extensions` has the scope, freshness and gaps that other answers have."""

    data: dict[str, Any] | None = None
    errors: tuple[dict[str, Any], ...] = ()
    extensions: dict[str, Any] | None = None


def error_entry(error: LineageError) -> dict[str, Any]:
    details = {"code": error.code, "field": error.field, "candidates": error.candidates}
    return {"message": str(error), "extensions": {name: value for name, value in details.items() if value}}
