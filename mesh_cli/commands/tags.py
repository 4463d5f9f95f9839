"""tags: where tags and security levels go."""

from typing import Annotated

import typer
from typer import Argument, Option

from lineage_mesh.model.tags import VIOLATIONS, Finding
from mesh_cli.completion import complete_name
from mesh_cli.options import AsOf, Config, Format, Namespace, Offset, OutputFormat, Region, Server

app = typer.Typer()
# These hide no violation: what is behind a job without column lineage is listed as possible.
_HARMLESS_GAPS = ("no_column_lineage", "unresolved_sql", "unused_policy")


@app.command(rich_help_panel="Analyse")
def tags(
    tag: Annotated[str | None, Argument(metavar="[TAG[=VALUE]]", help="The tag to follow.")] = None,
    on: Annotated[
        str | None,
        Option(
            "--on", metavar="NAME", help="Show only what reaches this asset.", autocompletion=complete_name
        ),
    ] = None,
    column: Annotated[str | None, Option("--column", help="With --on, only this column.")] = None,
    namespace: Namespace = None,
    region: Region = None,
    violations: Annotated[
        bool,
        Option(
            "--violations",
            help="Show what is classed below its source or outside its regions; exit 1 if any, 3 if unsure.",
        ),
    ] = False,
    local: Annotated[
        bool, Option("--local", help="With --violations, let a node answer for its own region alone.")
    ] = False,
    only: Annotated[list[Finding] | None, Option("--only", help="Show only this sort of finding.")] = None,
    as_of: AsOf = None,
    limit: Annotated[int, Option("--limit", min=1, help="Results of each sort in a page.")] = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """List the tags in use, or show where one goes."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import EXIT_IN_DOUBT, EXIT_REJECTED
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.tags import print_tags, print_trace

    page = {"as_of": as_of, "limit": limit, "offset": offset}
    place = {"dataset": on, "column": column, "namespace": namespace, "region": region}
    sorts = tuple(only or ())
    if violations and set(VIOLATIONS).isdisjoint(sorts):
        sorts += VIOLATIONS
    with connect(server, config, output) as client:
        if not (tag or sorts or any(place.values())):
            listed = client.tags(**page)
            return write_json(listed) if output == Format.JSON else print_tags(listed)
        key, _, value = (tag or "").partition("=")
        trace = client.trace_tags(key or None, value=value or None, only=sorts, local=local, **place, **page)
    if output == Format.JSON:
        write_json(trace)
    else:
        print_trace(trace, offset)
    if violations and any(trace.counts.get(each) for each in VIOLATIONS):
        raise typer.Exit(EXIT_REJECTED)
    if violations and any(gap.reason not in _HARMLESS_GAPS for gap in trace.gaps):
        raise typer.Exit(EXIT_IN_DOUBT)
    return None
