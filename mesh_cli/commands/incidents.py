"""Late and wrong data: `why` and `sla`."""

from typing import Annotated

import typer
from typer import Argument, Option

from mesh_cli.completion import complete_name
from mesh_cli.options import Column, Config, Format, Name, Namespace, Offset, OutputFormat, Region, Server

app = typer.Typer()

EXIT_BROKEN = 1
EXIT_CANNOT_TELL = 3

At = Annotated[str | None, Option("--as-of", metavar="TIME", help="Answer as at this ISO 8601 date or time.")]
TrialSla = Annotated[
    str | None, Option("--sla", metavar="SLA", help="Judge it by this, such as '05:00 Europe/Berlin' or 6h.")
]


@app.command(rich_help_panel="Analyse")
def why(
    name: Name,
    column: Column = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Roughly when it went wrong.")] = None,
    window: Annotated[
        str, Option(metavar="DURATION", help="How far to look each side of --since, or back from now.")
    ] = "7d",
    cause: Annotated[
        int | None, Option(metavar="RANK", min=1, help="Trace this cause to its source and its outputs.")
    ] = None,
    sla: TrialSla = None,
    namespace: Namespace = None,
    region: Region = None,
    as_of: At = None,
    limit: Annotated[int, Option(min=1, help="Results in a page of each list.")] = 20,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Find why a table, a column or an endpoint is late or wrong, and whom to ask."""
    from mesh_cli.connection import connect
    from mesh_cli.output.incidents import print_diagnosis
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        diagnosis = client.why(
            name,
            column=column,
            namespace=namespace,
            region=region,
            since=since,
            window=window,
            cause=cause,
            sla=sla,
            as_of=as_of,
            limit=limit,
            offset=offset,
        )
    if output == Format.JSON:
        write_json(diagnosis)
    else:
        print_diagnosis(diagnosis)


@app.command(rich_help_panel="Analyse")
def sla(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]", help="Only this asset, with its critical path.", autocompletion=complete_name
        ),
    ] = None,
    trial: TrialSla = None,
    state: Annotated[
        list[str] | None, Option(metavar="STATE", help="List only these: met, at_risk, missed or unknown.")
    ] = None,
    namespace: Namespace = None,
    region: Region = None,
    as_of: At = None,
    limit: Annotated[int, Option(min=1, help="Results in a page.")] = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Judge deadlines and maximum ages. Exit 0 if all are met, 1 if any is missed or at risk, 3 if unsure."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.slas import print_slas

    words = (each.lower().replace("-", " ").split() for given in state or () for each in given.split(","))
    states = ["_".join(each) for each in words]
    with connect(server, config, output) as client:
        report = client.slas(
            name,
            namespace=namespace,
            region=region,
            sla=trial,
            states=states,
            as_of=as_of,
            limit=limit,
            offset=offset,
        )
    if output == Format.JSON:
        write_json(report)
    else:
        print_slas(report, with_paths=name is not None)
    if report.counts.missed or report.counts.at_risk:
        raise typer.Exit(EXIT_BROKEN)
    # With none to judge, a timer that asks the wrong server must not stay green.
    if report.counts.unknown or not report.counts.met or not report.complete:
        raise typer.Exit(EXIT_CANNOT_TELL)
