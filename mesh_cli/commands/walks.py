"""upstream, downstream and path: the commands that follow edges."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from lineage_mesh.model.requests import Direction, Selector
from mesh_cli.completion import complete_name
from mesh_cli.options import (
    DEFAULT_ROW_LIMIT,
    AsOf,
    Calls,
    Column,
    Config,
    Depth,
    Format,
    Name,
    Namespace,
    NoIndirect,
    NoStale,
    OutputFormat,
    Region,
    RowLimit,
    Server,
    WalkLevel,
)


def _walk_command(direction: Direction, description: str) -> Callable[..., None]:
    def walk(
        name: Name,
        column: Column = None,
        namespace: Namespace = None,
        region: Region = None,
        depth: Depth = None,
        as_of: AsOf = None,
        level: WalkLevel = None,
        no_indirect: NoIndirect = False,
        no_stale: NoStale = False,
        calls: Calls = False,
        limit: RowLimit = DEFAULT_ROW_LIMIT,
        server: Server = None,
        output: OutputFormat = Format.TEXT,
        config: Config = None,
    ) -> None:
        from mesh_cli.connection import connect
        from mesh_cli.output.json_output import write_lineage
        from mesh_cli.output.walks import print_walk

        start = Selector(name, column, namespace, region)
        with connect(server, config, output) as client:
            ask = client.upstream if direction == Direction.UPSTREAM else client.downstream
            lineage = ask(
                start,
                depth=depth,
                level=level,
                as_of=as_of,
                indirect=not no_indirect,
                stale=not no_stale,
                calls=calls,
            )
        if output == Format.JSON:
            write_lineage(lineage)
        else:
            print_walk(lineage, direction, limit)

    walk.__name__, walk.__doc__ = direction.value, description
    return walk


upstream = _walk_command(Direction.UPSTREAM, "Show everything that feeds an asset or column.")
downstream = _walk_command(Direction.DOWNSTREAM, "Show everything that an asset or column feeds.")


def path(
    source: Annotated[
        str, Argument(metavar="FROM", help="Where the data comes from.", autocompletion=complete_name)
    ],
    target: Annotated[str, Argument(metavar="TO", help="Where it goes.", autocompletion=complete_name)],
    from_column: Annotated[str | None, Option(help="The column of FROM.")] = None,
    to_column: Annotated[str | None, Option(help="The column of TO.")] = None,
    from_namespace: Annotated[str | None, Option(help="The namespace of FROM.")] = None,
    to_namespace: Annotated[str | None, Option(help="The namespace of TO.")] = None,
    from_region: Annotated[str | None, Option(help="The region of FROM.")] = None,
    to_region: Annotated[str | None, Option(help="The region of TO.")] = None,
    depth: Depth = None,
    as_of: AsOf = None,
    no_indirect: NoIndirect = False,
    no_stale: NoStale = False,
    calls: Calls = False,
    limit: RowLimit = DEFAULT_ROW_LIMIT,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Show a shortest path along the flow of data, between two assets or two columns."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_lineage
    from mesh_cli.output.walks import print_path

    with connect(server, config, output) as client:
        lineage = client.path(
            Selector(source, from_column, from_namespace, from_region),
            Selector(target, to_column, to_namespace, to_region),
            depth=depth,
            as_of=as_of,
            indirect=not no_indirect,
            stale=not no_stale,
            calls=calls,
        )
    if output == Format.JSON:
        write_lineage(lineage)
    else:
        print_path(lineage, limit)
