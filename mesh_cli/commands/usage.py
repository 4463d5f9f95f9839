"""heat, cleanup and cycles."""

from typing import Annotated

import typer
from typer import Argument, Option

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.usage import (
    DEFAULT_DAYS,
    DEFAULT_LISTED,
    DEFAULT_SIMILARITY,
    CleanupList,
    CycleKind,
    DoubtReason,
)
from mesh_cli.completion import complete_name
from mesh_cli.options import AsOf, Config, Format, NoStale, Offset, OutputFormat, PageSize, Server

app = typer.Typer()

_PANEL = "Analyse"
_LISTED_OF_ONE = 100

OnlyName = Annotated[
    str | None,
    Argument(metavar="[NAME]", help="Only this asset and its copies.", autocompletion=complete_name),
]
InNamespace = Annotated[str | None, Option("--namespace", help="List only what is in this namespace.")]
InRegion = Annotated[str | None, Option("--region", help="List only this region; use anywhere still counts.")]
Days = Annotated[int, Option("--days", min=1, help="The period, which ends now or at --as-of.")]
Listed = Annotated[
    int | None,
    Option(
        "--listed",
        min=0,
        help="The length of the lists within an entry.",
        show_default=f"{DEFAULT_LISTED}, or {_LISTED_OF_ONE} with a NAME",
    ),
]


def _survey(name: str | None, listed: int | None, **options: object) -> dict[str, object]:
    return {"listed": _LISTED_OF_ONE if name and listed is None else listed, **options}


@app.command(rich_help_panel=_PANEL)
def heat(
    name: OnlyName = None,
    namespace: InNamespace = None,
    region: InRegion = None,
    days: Days = DEFAULT_DAYS,
    as_of: AsOf = None,
    listed: Listed = None,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Rank tables by their use and that of all they feed, with their consumers and unprotected sources."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.usage import print_heat

    options = _survey(
        name, listed, namespace=namespace, region=region, as_of=as_of, limit=limit, offset=offset
    )
    with connect(server, config, output) as client:
        answer = client.heat(name, days=days, **options)
    (write_json if output == Format.JSON else print_heat)(answer)


@app.command(rich_help_panel=_PANEL)
def cleanup(
    name: OnlyName = None,
    readers: Annotated[
        bool, Option("--readers", help="List who still reads NAME, and who has moved away.")
    ] = False,
    successor: Annotated[
        str | None, Option("--successor", metavar="NAME", help="With --readers: what they are to move to.")
    ] = None,
    namespace: InNamespace = None,
    region: InRegion = None,
    days: Days = DEFAULT_DAYS,
    as_of: AsOf = None,
    only: Annotated[CleanupList | None, Option("--only", help="Work out just this list.")] = None,
    local: Annotated[
        bool, Option("--local", help="On a node: take it that no other region reads its assets.")
    ] = False,
    accept: Annotated[
        list[DoubtReason] | None,
        Option("--accept", metavar="REASON", help="Set this doubt aside, such as sampling. May be repeated."),
    ] = None,
    similarity: Annotated[
        float, Option("--similarity", help="The share of their columns that duplicates have in common.")
    ] = DEFAULT_SIMILARITY,
    listed: Listed = None,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """List unused tables in an order of deletion, duplicates, and old tables that are still read."""
    from mesh_cli.connection import connect
    from mesh_cli.output.cleanup import print_cleanup, print_readers
    from mesh_cli.output.json_output import write_json

    options = _survey(
        name, listed, namespace=namespace, region=region, as_of=as_of, limit=limit, offset=offset
    )
    with connect(server, config, output) as client:
        if readers or successor:
            if not name:
                raise InvalidInputError("--readers needs the NAME of the old table")
            if only or local or accept or similarity != DEFAULT_SIMILARITY:
                raise InvalidInputError("--readers takes none of --only, --local, --accept and --similarity")
            found = client.readers(name, days=days, successor=successor, **options)
            (write_json if output == Format.JSON else print_readers)(found)
            return
        answer = client.cleanup(
            name, days=days, only=only, local=local, accept=accept, similarity=similarity, **options
        )
    write_json(answer) if output == Format.JSON else print_cleanup(answer, only, name, is_past=bool(as_of))


@app.command(rich_help_panel=_PANEL)
def cycles(
    name: OnlyName = None,
    kind: Annotated[CycleKind | None, Option("--kind", help="List only the groups of this kind.")] = None,
    namespace: InNamespace = None,
    region: InRegion = None,
    as_of: AsOf = None,
    no_stale: NoStale = False,
    listed: Listed = None,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """List the groups of assets that feed one another, each with a loop that proves it."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.usage import print_cycles

    options = _survey(
        name, listed, namespace=namespace, region=region, as_of=as_of, limit=limit, offset=offset
    )
    with connect(server, config, output) as client:
        answer = client.cycles(name, kind=kind, stale=not no_stale, **options)
    (write_json if output == Format.JSON else print_cycles)(answer)
