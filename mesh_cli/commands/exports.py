"""export."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mesh_cli.completion import complete_name
from mesh_cli.options import (
    AsOf,
    Calls,
    Column,
    Config,
    Depth,
    Format,
    Namespace,
    NoIndirect,
    NoStale,
    Region,
    Server,
    WalkLevel,
)

app = typer.Typer()


@app.command(rich_help_panel="Look up")
def export(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]",
            help="Where a walk starts; without it, the whole graph.",
            autocompletion=complete_name,
        ),
    ] = None,
    upstream: Annotated[bool, Option("--upstream", help="Export what feeds NAME.")] = False,
    downstream: Annotated[bool, Option("--downstream", help="Export what NAME feeds.")] = False,
    file: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="The file to write.", show_default="standard output"),
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="csv, xlsx, parquet, jsonl, mermaid, dot or openlineage. "
            "json prints the report on FILE as JSON; without FILE it is jsonl.",
            show_default="by the suffix of FILE, else csv",
        ),
    ] = None,
    column: Column = None,
    namespace: Namespace = None,
    region: Region = None,
    depth: Depth = None,
    as_of: AsOf = None,
    level: WalkLevel = None,
    no_indirect: NoIndirect = False,
    no_stale: NoStale = False,
    calls: Calls = False,
    verbatim: Annotated[
        bool,
        Option("--verbatim", help="CSV for programs: nothing is added to keep text safe in a spreadsheet."),
    ] = False,
    server: Server = None,
    config: Config = None,
) -> None:
    """Write the whole graph, or a walk, as CSV, Excel, Parquet, JSON Lines, Mermaid, DOT or OpenLineage."""
    from lineage_mesh.model.errors import InvalidInputError
    from lineage_mesh.model.exports import format_of_file
    from mesh_cli.connection import connect
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.exports import show_exported, standard_output

    output = Format.JSON if kind == Format.JSON else Format.TEXT
    file = None if file == Path("-") else file
    if output == Format.JSON:
        kind = (file and format_of_file(file.name)) or "jsonl"
    with exit_on_error(output):
        if name is not None and upstream == downstream:
            raise InvalidInputError(
                "give either --upstream or --downstream with NAME; a file to write goes after -o"
            )
    with (
        connect(server, config, output) as client,
        standard_output(None if file else kind or "csv") as printed,
    ):
        exported = client.export(
            file or printed,
            name,
            column,
            format=kind,
            direction="upstream" if upstream else "downstream" if downstream else None,
            namespace=namespace,
            region=region,
            depth=depth,
            level=level,
            as_of=as_of,
            indirect=not no_indirect,
            stale=not no_stale,
            calls=calls,
            verbatim=verbatim,
        )
    show_exported(exported, file, output)
