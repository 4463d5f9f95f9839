"""diff, history, watch and dependents."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lineage_mesh.model.asset_history import DEFAULT_LISTED
from lineage_mesh.model.changes import DEFAULT_LATE_SECONDS
from lineage_mesh.model.impact import Kind
from lineage_mesh.model.requests import Direction, Level
from mesh_cli.completion import complete_name
from mesh_cli.options import (
    AsOf,
    Calls,
    Column,
    Config,
    Format,
    Name,
    Namespace,
    NoIndirect,
    Offset,
    OutputFormat,
    PageSize,
    Region,
    Server,
)

app = typer.Typer()

_PANEL = "Analyse"

Around = Annotated[
    str | None,
    Argument(
        metavar="[NAME]", help="Only this asset and what is upstream of it.", autocompletion=complete_name
    ),
]
InNamespace = Annotated[
    str | None, Option("--namespace", help="Look for NAME there; without one, all of this namespace.")
]
InRegion = Annotated[
    str | None, Option("--region", help="Look for NAME there; without one, all of this region.")
]
Side = Annotated[
    bool | None,
    Option("--upstream/--downstream", help="Which side of NAME.", show_default="upstream"),
]
Reach = Annotated[
    int | None, Option("--depth", min=0, help="At most this many hops; 0 is NAME alone.", show_default="all")
]
EdgeLevel = Annotated[Level, Option("--level", help="Edges between columns, or between tables.")]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="KIND", help="Such as edge, edge_removed, column or sql; may be repeated."),
]
LateAfter = Annotated[
    int, Option("--late-after", metavar="SECONDS", min=0, help="An event that took longer to arrive is late.")
]


def _direction(upstream: bool | None) -> Direction | None:
    return None if upstream is None else Direction.UPSTREAM if upstream else Direction.DOWNSTREAM


@app.command(rich_help_panel=_PANEL)
def diff(
    since: Annotated[str, Option("--since", "--from", metavar="TIME", help="An ISO 8601 date or time.")],
    name: Around = None,
    until: Annotated[
        str | None, Option("--until", "--to", metavar="TIME", help="The later time.", show_default="now")
    ] = None,
    column: Column = None,
    namespace: InNamespace = None,
    region: InRegion = None,
    upstream: Side = None,
    depth: Reach = None,
    level: EdgeLevel = Level.COLUMN,
    kinds: Kinds = None,
    every_step: Annotated[bool, Option("--every-step", help="Also the changes that were undone.")] = False,
    graph: Annotated[bool, Option("--graph", help="First show NAME's graph as it was at --since.")] = False,
    no_indirect: NoIndirect = False,
    calls: Calls = False,
    late_after: LateAfter = DEFAULT_LATE_SECONDS,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Show how edges, schemas and SQL changed between two times, with the job and run of each change."""
    from mesh_cli.connection import connect
    from mesh_cli.output.changes import print_diff
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        found = client.diff(
            name,
            column,
            since=since,
            until=until,
            namespace=namespace,
            region=region,
            direction=_direction(upstream),
            depth=depth,
            level=level,
            kinds=kinds,
            every_step=every_step,
            graph=graph,
            indirect=not no_indirect,
            calls=calls,
            late_after_seconds=late_after,
            limit=limit,
            offset=offset,
        )
    if output == Format.JSON:
        write_json(found)
    else:
        print_diff(found, name and (f"{name}.{column}" if column else name), upstream is not False)


@app.command(rich_help_panel=_PANEL)
def watch(
    name: Around = None,
    column: Column = None,
    namespace: InNamespace = None,
    region: InRegion = None,
    upstream: Side = None,
    depth: Reach = None,
    level: EdgeLevel = Level.COLUMN,
    kinds: Kinds = None,
    no_indirect: NoIndirect = False,
    calls: Calls = False,
    late_after: LateAfter = DEFAULT_LATE_SECONDS,
    cursor: Annotated[
        str | None,
        Option(
            "--cursor", help="Go on from this, or from 'start', unless the file has one.", show_default="now"
        ),
    ] = None,
    cursor_file: Annotated[
        Path | None, Option("--cursor-file", metavar="FILE", help="Keep the cursor here, and go on from it.")
    ] = None,
    once: Annotated[bool, Option("--once", help="Exit on catching up.")] = False,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Follow changes and runs as they arrive. It resumes after any break, and misses nothing."""
    from mesh_cli.connection import connect
    from mesh_cli.watching import Watcher

    with connect(server, config, output) as client:
        watcher = Watcher(cursor_file, output, once)
        pages = client.watch(
            name,
            column,
            cursor=watcher.saved_cursor() or cursor,
            on_break=watcher.note_break,
            namespace=namespace,
            region=region,
            direction=_direction(upstream),
            depth=depth,
            level=level,
            kinds=kinds,
            indirect=not no_indirect,
            calls=calls,
            late_after_seconds=late_after,
        )
        watcher.follow(pages)


@app.command(rich_help_panel=_PANEL)
def history(
    name: Name,
    column: Annotated[
        str | None, Option("--column", help="Only the versions that changed this column.")
    ] = None,
    namespace: Namespace = None,
    region: Region = None,
    since: Annotated[
        str | None, Option("--since", metavar="TIME", help="Leave out what ended before.")
    ] = None,
    as_of: AsOf = None,
    limit: Annotated[int, Option("--limit", min=1, help="Versions in a page.")] = DEFAULT_LISTED,
    offset: Annotated[int, Option("--offset", min=0, help="Versions to skip.")] = 0,
    runs_limit: Annotated[int, Option("--runs-limit", min=1, help="Runs in a page.")] = DEFAULT_LISTED,
    runs_offset: Annotated[int, Option("--runs-offset", min=0, help="Runs to skip.")] = 0,
    hit_limit: Annotated[
        int, Option("--hit-limit", min=1, help="Consumers for each version.")
    ] = DEFAULT_LISTED,
    hit_offset: Annotated[int, Option("--hit-offset", min=0, help="Consumers to skip.")] = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Show an asset's schema versions and runs, with incompatible changes and whom they hit."""
    from mesh_cli.connection import connect
    from mesh_cli.output.asset_history import print_history
    from mesh_cli.output.json_output import write_json

    pages = {"limit": limit, "offset": offset, "runs_limit": runs_limit, "runs_offset": runs_offset}
    pages |= {"hit_limit": hit_limit, "hit_offset": hit_offset}
    with connect(server, config, output) as client:
        found = client.history(
            name, column, namespace=namespace, region=region, since=since, as_of=as_of, **pages
        )
    if output == Format.JSON:
        write_json(found)
    else:
        print_history(found, offset, hit_offset)


@app.command(rich_help_panel=_PANEL)
def dependents(
    region: Annotated[str, Argument(metavar="REGION", help="The region that they depend on.")],
    depth: Annotated[
        int | None,
        Option("--depth", min=1, help="At most this many hops past its border.", show_default="all"),
    ] = None,
    kinds: Annotated[list[Kind] | None, Option("--kind", help="Only these; may be repeated.")] = None,
    in_regions: Annotated[
        list[str] | None, Option("--in-region", help="Only those in this region; may be repeated.")
    ] = None,
    no_calls: Annotated[bool, Option("--no-calls", help="Leave out calls that carry no known data.")] = False,
    as_of: AsOf = None,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """List the consumers outside a region that depend on it, each with its owner and a path."""
    from mesh_cli.connection import connect
    from mesh_cli.output.impact import print_affected
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        found = client.dependents(
            region,
            depth=depth,
            kind=kinds,
            in_region=in_regions,
            calls=not no_calls,
            as_of=as_of,
            limit=limit,
            offset=offset,
        )
    (write_json if output == Format.JSON else print_affected)(found)
