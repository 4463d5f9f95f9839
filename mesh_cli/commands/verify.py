"""verify: whether the aggregator holds what the regions do."""

from typing import Annotated

import typer
from typer import Option

from lineage_mesh.model.verification import DEFAULT_VERIFY_SECONDS
from mesh_cli.options import Config, Format, OutputFormat, Server

app = typer.Typer()


@app.command(rich_help_panel="Run")
def verify(
    regions: Annotated[
        list[str] | None,
        Option("--region", help="Only this region; may be repeated.", show_default="all known or expected"),
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Also recompute the digests from the stored bytes.")] = False,
    timeout: Annotated[
        float, Option("--timeout", metavar="SECONDS", help="How long to wait for a match.")
    ] = DEFAULT_VERIFY_SECONDS,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Check that an aggregator matches every region's head. Exits with 1 if it does not."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.verification import print_verification

    with connect(server, config, output) as client:
        found = client.verify(regions or (), deep=deep, timeout=timeout)
    (write_json if output == Format.JSON else print_verification)(found)
    if not found.ok:
        raise typer.Exit(1)
