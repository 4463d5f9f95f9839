"""Shell completion of asset names, from the server."""

import typer

from lineage_mesh.model.errors import LineageError
from mesh_cli.connection_flags import connecting_with

_WAIT_SECONDS = 2
_MAX_MATCHES = 200


def complete_name(ctx: typer.Context, incomplete: str) -> list[str]:
    from lineage_mesh.client import LineageClient
    from mesh_cli.connection import client_credentials, server_address

    try:
        address = server_address(ctx.params.get("server"), ctx.params.get("config"))
        # No callback runs while a line is completed, so the flags before the command are not yet in force.
        flags = {name: it for name, it in ctx.find_root().params.items() if name != "version"}
        with connecting_with(**flags):
            credentials = client_credentials(ctx.params.get("config"))
        with LineageClient(address, timeout=_WAIT_SECONDS, attempts=1, credentials=credentials) as client:
            matches = client.search(incomplete, limit=_MAX_MATCHES).results
    except LineageError:
        return []
    names = {ref.name for match in matches if match.kind != "job" for ref in (match, *match.aliases)}
    # Shells evaluate what they are given, so only names that need no quoting are offered.
    return sorted(name for name in names if all(mark.isalnum() or mark in "._-/" for mark in name))
