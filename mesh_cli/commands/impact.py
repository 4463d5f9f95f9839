"""impact, backfill and check: what a change or a fault reaches."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lineage_mesh.model.impact import Kind, Use
from mesh_cli.options import (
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
    Offset,
    OutputFormat,
    PageSize,
    Region,
    Server,
    assigned,
)

app = typer.Typer()
_EXIT_STATUSES = {"safe": 0, "breaks": 1, "cannot_tell": 3}

InRegion = Annotated[
    list[str] | None, Option("--in-region", metavar="REGION", help="Only what is there; may be repeated.")
]
NoPaths = Annotated[bool, Option("--no-paths", help="Leave out the proving paths.")]


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def impact(
    name: Name,
    column: Column = None,
    namespace: Namespace = None,
    region: Region = None,
    depth: Depth = None,
    as_of: AsOf = None,
    no_indirect: NoIndirect = False,
    no_stale: NoStale = False,
    calls: Calls = False,
    details: Annotated[
        bool, Option("--details", help="List columns and jobs too, with owners and paths. Filters imply it.")
    ] = False,
    kind: Annotated[list[Kind] | None, Option(metavar="KIND", help=f"Only these: {', '.join(Kind)}.")] = None,
    use: Annotated[list[Use] | None, Option(help="Only copies, filter-only use or possible use.")] = None,
    in_region: InRegion = None,
    owner: Annotated[list[str] | None, Option(metavar="NAME", help="Only theirs; none for unowned.")] = None,
    sla: Annotated[bool, Option("--sla", help="Only assets that have an SLA.")] = False,
    no_paths: NoPaths = False,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Count and list what a change to an asset or column would reach; with --details, who owns it and why."""
    from mesh_cli.connection import connect
    from mesh_cli.output.impact import print_affected
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.listings import print_impact

    walked: dict[str, Any] = {"indirect": not no_indirect, "stale": not no_stale, "calls": calls}
    walked |= {"namespace": namespace, "region": region, "depth": depth, "as_of": as_of}
    filters = {"kind": kind, "use": use, "in_region": in_region, "owner": owner, "sla": sla}
    with connect(server, config, output) as client:
        if details or no_paths or any(filters.values()):
            listed = client.affected(
                name, column, **walked, **filters, paths=not no_paths, limit=limit, offset=offset
            )
            if output == Format.JSON:
                write_json(listed)
            else:
                print_affected(listed, any(filters.values()))
        else:
            report = client.impact(name, column, **walked, limit=limit, offset=offset)
            (write_json if output == Format.JSON else print_impact)(report)


@app.command(rich_help_panel="Trace")
def backfill(
    name: Name,
    since: Annotated[str, Option("--since", "--from", metavar="TIME", help="When it began to be wrong.")],
    until: Annotated[
        str | None,
        Option(
            "--until", "--to", metavar="TIME", help="The last day or time that it was.", show_default="now"
        ),
    ] = None,
    column: Column = None,
    namespace: Namespace = None,
    region: Region = None,
    in_region: InRegion = None,
    no_paths: NoPaths = False,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Plan which jobs to run again, in order, after an asset or column was wrong for a time."""
    from mesh_cli.connection import connect
    from mesh_cli.output.impact import print_backfill
    from mesh_cli.output.json_output import write_json

    asked = {"namespace": namespace, "region": region, "since": since, "until": until, "in_region": in_region}
    with connect(server, config, output) as client:
        plan = client.backfill(name, column, **asked, paths=not no_paths, limit=limit, offset=offset)
    (write_json if output == Format.JSON else print_backfill)(plan)


def _change(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning, rich_help_panel="Changes; each may be repeated")


def _for_sql(*flags: str, metavar: str, meaning: str) -> Any:
    return Option(*flags, metavar=metavar, help=meaning, rich_help_panel="SQL")


@app.command(rich_help_panel="Trace")
def check(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Proposed SQL, in order; - is standard input.")
    ] = None,
    drop_column: Annotated[list[str] | None, _change("NAME.COLUMN", "Drop a column.")] = None,
    rename_column: Annotated[list[str] | None, _change("NAME.COLUMN=NEW", "Rename a column.")] = None,
    retype_column: Annotated[list[str] | None, _change("NAME.COLUMN=TYPE", "Change a column's type.")] = None,
    drop_table: Annotated[list[str] | None, _change("NAME", "Drop a table or another asset.")] = None,
    rename_table: Annotated[list[str] | None, _change("NAME=NEW", "Rename one.")] = None,
    schema: Annotated[
        list[str] | None, _change("FILE", 'Proposed tables: {"db.table": {"column": "type"}}, or DDL.')
    ] = None,
    sql: Annotated[list[str] | None, _change("FILE", "The same as FILE.")] = None,
    namespace: Namespace = None,
    region: Region = None,
    local: Annotated[bool, Option("--local", help="Let a node answer for its own region alone.")] = False,
    dialect: Annotated[str | None, _for_sql(metavar="NAME", meaning="By default the namespace's.")] = None,
    default_db: Annotated[str | None, _for_sql(metavar="NAME", meaning="Completes short names.")] = None,
    default_schema: Annotated[str | None, _for_sql(metavar="NAME", meaning="Completes short names.")] = None,
    variables: Annotated[
        list[str] | None, _for_sql("--var", metavar="NAME=VALUE", meaning="The value of ${NAME}.")
    ] = None,
    job: Annotated[
        str | None, _for_sql(metavar="NAME", meaning="The job that the file replaces, if not its path.")
    ] = None,
    depth: Annotated[int | None, Option(min=1, help="List consumers at most this many hops away.")] = None,
    limit: Annotated[int, Option(min=1, help="Consumers to list for each change.")] = 20,
    offset: Offset = 0,
    server: Server = None,
    output: Annotated[
        CheckFormat,
        Option("--format", help="Text for people, JSON for scripts, Markdown for a pull request."),
    ] = CheckFormat.TEXT,
    config: Config = None,
) -> None:
    """Check a change before it is made. Exits 0 if safe, 1 if it breaks something, 3 if in doubt."""
    from lineage_mesh.model.checks import Action
    from mesh_cli.connection import connect
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.checks import print_check, write_markdown
    from mesh_cli.output.json_output import write_json
    from mesh_cli.proposals import flagged_changes, read_files

    errors_as = Format.JSON if output == CheckFormat.JSON else Format.TEXT
    flagged = zip(Action, (drop_column, rename_column, retype_column, drop_table, rename_table), strict=True)
    with exit_on_error(errors_as):
        defaults = {"dialect": dialect, "default_db": default_db, "default_schema": default_schema}
        changes = flagged_changes(flagged)
        proposed = read_files(
            [*(files or ()), *(sql or ())],
            schema or (),
            job,
            {**defaults, "variables": assigned(variables or ())},
        )
    asked = {"namespace": namespace, "region": region, "local": local, "depth": depth}
    with connect(server, config, errors_as) as client:
        report = client.check(
            *changes, **proposed, **asked, limit=limit, offset=offset, markdown=output == CheckFormat.MARKDOWN
        )
    if output == CheckFormat.TEXT:
        print_check(report, offset)
    else:
        (write_json if output == CheckFormat.JSON else write_markdown)(report)
    raise typer.Exit(_EXIT_STATUSES[report.verdict])
