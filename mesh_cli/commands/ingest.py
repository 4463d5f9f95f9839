"""ingest."""

from typing import Annotated

import typer

from mesh_cli.options import Config, Format, OutputFormat, Server


def ingest(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files or folders, plain or gzip; - is standard input."),
    ],
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Send OpenLineage events and declared edges to a regional node. Exits 1 if any is rejected."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import EXIT_REJECTED
    from mesh_cli.ingest.loader import load
    from mesh_cli.output.ingest_report import print_ingest_report
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        report = load(client, files)
    if output == Format.JSON:
        write_json(report)
    else:
        print_ingest_report(report)
    if report.rejected:
        raise typer.Exit(EXIT_REJECTED)
