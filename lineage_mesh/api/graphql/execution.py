"""Checks a request against the limits, runs it, and words its errors."""

import asyncio
from typing import Any

import msgspec
import strawberry
import structlog
from fastapi import Response
from graphql import GraphQLError, OperationType, get_operation_ast, parse, validate
from strawberry.extensions import DisableValidation
from strawberry.schema.config import StrawberryConfig

from lineage_mesh.api.access.settings import LimitSettings
from lineage_mesh.api.access.visits import current_visit
from lineage_mesh.api.graphql.cost import size_of
from lineage_mesh.api.graphql.messages import GraphqlRequest, error_entry
from lineage_mesh.api.graphql.schema import Query
from lineage_mesh.api.graphql.session import Session
from lineage_mesh.api.graphql.values import TIME, Time
from lineage_mesh.api.http import json_response
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.errors import InvalidInputError, LineageError, TooLargeError

MAX_CHARACTERS = 1 << 16
MAX_TOKENS = 3000
_LISTED_ERRORS = 100

log = structlog.get_logger()


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """Callers' mistakes are not for the log."""


SCHEMA = _Schema(Query, extensions=[DisableValidation], config=StrawberryConfig(scalar_map={Time: TIME}))


async def respond(
    asked: GraphqlRequest, queries: Queries, limits: LimitSettings, loop: asyncio.AbstractEventLoop
) -> Response:
    try:
        refusals, cost = _check(asked, limits)
    except LineageError as error:
        return json_response(
            {"errors": [error_entry(error)]}, 413 if isinstance(error, TooLargeError) else 400
        )
    if refusals:
        return json_response({"errors": list(map(_entry, refusals))}, 400)
    session = Session(queries, loop)
    visit = current_visit.get()
    if visit and isinstance(visit.request, dict):
        visit.request["names"] = session.names
    result = await SCHEMA.execute(
        asked.query, asked.variables, session, operation_name=asked.operation_name or None
    )
    failures = result.errors or []
    errors = list(map(_entry, failures[:_LISTED_ERRORS]))
    if failures and result.data is None and not any(it.path for it in failures):  # its variables are wrong
        return json_response({"errors": errors}, 400)
    if visit and errors:
        visit.outcome = errors[0]["extensions"]["code"]
    extensions = {**(msgspec.to_builtins(session.summary) or {}), "cost": cost}
    if len(failures) > len(errors):
        extensions["more_errors"] = len(failures) - len(errors)
    return json_response(
        {"data": result.data, **({"errors": errors} if errors else {}), "extensions": extensions}
    )


def _check(asked: GraphqlRequest, limits: LimitSettings) -> tuple[list[GraphQLError], int]:
    """What is wrong with it, and its cost."""
    if len(asked.query) > MAX_CHARACTERS:
        raise TooLargeError(f"is over {MAX_CHARACTERS:,} characters", field="query")
    schema = SCHEMA._schema
    try:
        document = parse(asked.query, max_tokens=MAX_TOKENS)
        if errors := validate(schema, document):
            return errors, 0
        operation = get_operation_ast(document, asked.operation_name or None)
        if operation is None:
            raise InvalidInputError("must name one of the query's operations", field="operationName")
        if operation.operation != OperationType.QUERY:
            raise InvalidInputError("only queries are served, no mutations or subscriptions", field="query")
        size = size_of(schema, document, operation, asked.variables or {})
    except GraphQLError as error:
        return [error], 0
    except RecursionError:
        raise TooLargeError("is nested too deeply", field="query") from None
    if size.depth > limits.graphql_depth:
        message = f"is {size.depth} fields deep, and limits.graphql_depth is {limits.graphql_depth}"
        raise TooLargeError(message, field="query")
    if size.cost > limits.graphql_cost:
        raise TooLargeError(
            f"may cost {size.cost:,}, and limits.graphql_cost is {limits.graphql_cost:,}; "
            "give its lists a lower `limit`, or ask for fewer fields and walks",
            field="query",
        )
    return [], size.cost


def _entry(error: GraphQLError) -> dict[str, Any]:
    cause: BaseException = error
    while isinstance(cause, GraphQLError) and cause.original_error:
        cause = cause.original_error
    if isinstance(cause, LineageError):
        return {**error.formatted, **error_entry(cause)}
    if not error.path:
        return {**error.formatted, "extensions": {"code": InvalidInputError.code}}
    # Its message may name anything.
    log.error("graphql_field_failed", path=error.path, exc_info=cause)
    return {
        **error.formatted,
        **error_entry(LineageError(f"the server failed ({type(cause).__name__}); its log says where")),
    }
