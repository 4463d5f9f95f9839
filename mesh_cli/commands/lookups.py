"""search, show, edges and status."""

from contextlib import suppress
from typing import Annotated

import msgspec
from typer import Argument, Option

from lineage_mesh.model.errors import LineageError
from lineage_mesh.model.requests import Level
from mesh_cli.options import (
    DEFAULT_ROW_LIMIT,
    AsOf,
    Config,
    Format,
    Name,
    Namespace,
    NoIndirect,
    NoStale,
    Offset,
    OutputFormat,
    PageSize,
    Region,
    RowLimit,
    Server,
)


def search(
    words: Annotated[list[str], Argument(metavar="WORD...", help="Parts of a name.")],
    region: Region = None,
    limit: PageSize = 50,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Find assets and jobs whose names hold every word."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.listings import print_matches

    with connect(server, config, output) as client:
        results = client.search(" ".join(words), region=region, limit=limit, offset=offset)
    if output == Format.JSON:
        write_json(results)
    else:
        print_matches(results, offset)


def show(
    name: Name,
    namespace: Namespace = None,
    region: Region = None,
    as_of: AsOf = None,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Show an asset's names, columns, owners, quality checks, writers and readers."""
    from mesh_cli.connection import connect
    from mesh_cli.output.asset import print_asset
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        details = client.asset(name, namespace=namespace, region=region, as_of=as_of)
    if output == Format.JSON:
        write_json(details)
    else:
        print_asset(details)


def edges(
    level: Annotated[Level, Option("--level", help="Between tables or between columns.")] = Level.TABLE,
    as_of: AsOf = None,
    no_indirect: NoIndirect = False,
    no_stale: NoStale = False,
    limit: RowLimit = DEFAULT_ROW_LIMIT,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """List every edge. With --format json, as JSON Lines."""
    from mesh_cli.connection import connect
    from mesh_cli.output.footer import print_gaps
    from mesh_cli.output.json_output import write_json_lines
    from mesh_cli.output.listings import print_edges
    from mesh_cli.output.terminal import Terminal

    with connect(server, config, output) as client:
        stream = client.edges(level, as_of=as_of, indirect=not no_indirect, stale=not no_stale)
        if output == Format.JSON:
            write_json_lines(stream)
            # The lines have no place for what the answer lacks.
            print_gaps(Terminal(stderr=True), stream.gaps)
        else:
            print_edges(stream, limit)


def status(server: Server = None, output: OutputFormat = Format.TEXT, config: Config = None) -> None:
    """Show each region's lag and coverage, and what needs an operator."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.status import print_status

    with connect(server, config, output) as client:
        state, problems = client.status(), client.problems()
        quality = None
        # An older server lacks the call, and the rest must show even while the store is down.
        with suppress(LineageError):
            quality = client.quality(quick=True, limit=1)
    if output == Format.JSON:
        scores = quality.by_region if quality and quality.age_seconds is not None else None
        write_json({**msgspec.structs.asdict(state), "problems": problems, "quality": scores})
    else:
        print_status(state, problems, quality)
