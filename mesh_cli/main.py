"""The entry point: which commands there are."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lineage_mesh import __version__
from mesh_cli.commands import (
    annotations,
    changes,
    demo,
    doctor,
    exports,
    history,
    impact,
    incidents,
    ingest,
    lookups,
    parse,
    quality,
    resolve,
    servers,
    store,
    tags,
    tokens,
    usage,
    verify,
    walks,
)
from mesh_cli.connection_flags import connecting_with

app = typer.Typer(
    name="lineage-mesh",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS = {
    "Run": (demo.demo, servers.node, servers.aggregator),
    "Load": (ingest.ingest, parse.parse),
    "Trace": (walks.upstream, walks.downstream, impact.impact, walks.path),
    "Look up": (lookups.search, lookups.show, resolve.resolve, lookups.edges, lookups.status),
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(store.app, name="store", rich_help_panel="Run")
app.add_typer(tokens.app, name="token", rich_help_panel="Run")
for _module in (
    verify,
    doctor,
    history,
    impact,
    incidents,
    changes,
    tags,
    usage,
    quality,
    annotations,
    exports,
):
    app.add_typer(_module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"lineage-mesh {__version__}")
        raise typer.Exit


def _connecting(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning, rich_help_panel="Connecting; before the command")


@app.callback()
def _root(
    ctx: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
    token_file: Annotated[
        Path | None, _connecting("--token-file", "FILE", "An API token or a JWT; or set LINEAGE_MESH_TOKEN.")
    ] = None,
    ca_file: Annotated[
        Path | None, _connecting("--ca-file", "FILE", "Use TLS, and trust these authorities.")
    ] = None,
    cert_file: Annotated[
        Path | None, _connecting("--cert-file", "FILE", "A certificate, for mutual TLS.")
    ] = None,
    key_file: Annotated[Path | None, _connecting("--key-file", "FILE", "That certificate's key.")] = None,
    server_name: Annotated[
        str | None, _connecting("--server-name", "NAME", "The name in the server's certificate.")
    ] = None,
) -> None:
    """Cross-region, column-level data lineage. To see it work: lineage-mesh demo"""
    files = {"token_file": token_file, "ca_file": ca_file, "cert_file": cert_file, "key_file": key_file}
    ctx.with_resource(connecting_with(**files, server_name=server_name))


def main() -> None:
    # gRPC's core would print its own notes among ours.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="lineage-mesh")
