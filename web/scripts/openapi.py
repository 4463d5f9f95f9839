"""Prints the OpenAPI document of the query routes, which needs no running server."""

import json
from typing import cast

from lineage_mesh.api.analyses import OPERATIONS
from lineage_mesh.api.exports import export_routes
from lineage_mesh.api.http import new_app
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import query_routes
from lineage_mesh.api.serving import operation_routes

never_asked = cast("Queries", None)
app = new_app()
app.include_router(query_routes(never_asked))
app.include_router(operation_routes(never_asked, OPERATIONS))
app.include_router(export_routes(never_asked))
print(json.dumps(app.openapi()))
