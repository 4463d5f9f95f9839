"""quality, and the job lists that its coverage counts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from mesh_cli.options import Config, Format, Offset, OutputFormat, PageSize, Server

if TYPE_CHECKING:
    from lineage_mesh.client import LineageClient
    from lineage_mesh.model.annotations import Annotated as Changes

app = typer.Typer()
jobs = typer.Typer(no_args_is_help=True, help="Load a scheduler's job list, so that silent jobs count.")
app.add_typer(jobs, name="jobs", rich_help_panel="Load")

ListRegion = Annotated[str | None, Option("--region", help="Where the jobs run.", show_default="the node's")]
DryRun = Annotated[bool, Option("--dry-run", help="Only report what would change.")]


@app.command(rich_help_panel="Look up")
def quality(
    region: Annotated[str | None, Option("--region", help="Only this region.")] = None,
    engine: Annotated[str | None, Option("--engine", help="Only this engine, such as spark.")] = None,
    reasons: Annotated[
        list[str] | None,
        Option(
            "--reason",
            help="List only these gaps: silent, unparsed, unresolved_names, no_lineage, empty_runs, "
            "unknown_origin, disagreement or corrected.",
        ),
    ] = None,
    expected: Annotated[bool, Option("--expected", help="List only the gaps of expected jobs.")] = False,
    limit: PageSize = 50,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Score each region and engine on coverage, completeness and accuracy, and list the gaps."""
    from mesh_cli.connection import connect
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.quality import print_quality

    wanted = [word.strip().lower().replace("-", "_") for each in reasons or () for word in each.split(",")]
    with connect(server, config, output) as client:
        answer = client.quality(
            region=region, engine=engine, reasons=wanted, expected=expected, limit=limit, offset=offset
        )
    if output == Format.JSON:
        write_json(answer)
    else:
        print_quality(answer)


@jobs.command()
def load(
    file: Annotated[
        str, Argument(metavar="FILE", help="Names, a table, CSV, JSON or YAML; - is standard input.")
    ],
    region: ListRegion = None,
    name: Annotated[
        str | None,
        Option(
            "--list", metavar="NAME", help="It replaces the list of this name.", show_default="the file's"
        ),
    ] = None,
    namespace: Annotated[
        str | None, Option("--namespace", help="The jobs' namespace.", show_default="any")
    ] = None,
    engine: Annotated[str | None, Option("--engine", help="Under which to count those never seen.")] = None,
    every: Annotated[
        str | None, Option("--every", metavar="DURATION", help="How often they run, as 1d.")
    ] = None,
    paused: Annotated[bool, Option("--include-paused", help="Expect paused jobs too.")] = False,
    dry_run: DryRun = False,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Expect lineage from each job in a list, such as that of `airflow dags list`."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import exit_on_error
    from mesh_cli.job_lists.jobs import given_interval, read_job_list

    with exit_on_error(output):
        if file == "-" and not name:  # else two schedulers' lists would replace each other
            raise InvalidInputError("is required with standard input", field="--list")
        name, every = name or Path(file).stem, every and given_interval(every, "--every")
        listed = read_job_list(file, paused=paused)
    with connect(server, config, output) as client:
        region = region or _own_region(client)
        if not region and not all(each.region for each in listed.jobs):
            raise InvalidInputError("is required on an aggregator, unless the list has it", field="--region")
        defaults = {"region": region, "namespace": namespace, "engine": engine, "every": every}
        said = dict.fromkeys(each.annotation(defaults) for each in listed.jobs)
        _require_regions(client, {each.home for each in said})
        _require_own(client, group := _group(region, name))
        changes = client.annotate(said, group=group, replace=True, dry_run=dry_run)
    _report(name, changes, listed.left_out, output)


@jobs.command()
def unload(
    name: Annotated[str, Argument(metavar="LIST", help="Its --list, or its file's name less the suffix.")],
    region: ListRegion = None,
    dry_run: DryRun = False,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Expect the jobs of a list no more."""
    from mesh_cli.connection import connect

    with connect(server, config, output) as client:
        group = _group(region or _own_region(client), name)
        if not client.annotations(group=group, limit=1).total:
            raise NotFoundError(f"no job list {name!r} is loaded; give the --region that it was loaded with")
        _require_own(client, group)
        changes = client.annotate(group=group, replace=True, dry_run=dry_run)
    _report(name, changes, 0, output)


def _own_region(client: "LineageClient") -> str:
    return client.status().scope.partition(":")[2]


def _require_regions(client: "LineageClient", regions: set[str]) -> None:
    """In a misspelt one, every job would be silent."""
    status = client.status()
    known = sorted(each.region for each in status.regions)
    if status.scope == "global" and (unknown := regions.difference(known)):
        raise NotFoundError(
            f"this aggregator knows no region {min(unknown)!r}; it has {', '.join(known) or 'none'}. "
            "For a new one, start its node or add it to `regions` in the catalog file"
        )


def _require_own(client: "LineageClient", group: str) -> None:
    """An aggregator cannot withdraw the jobs of a node's list."""
    if not _own_region(client):
        for record in client.annotations(group=group, limit=1).annotations:
            if record.recorded_by != "aggregator":
                raise InvalidInputError(
                    f"this list was loaded on the node of {record.recorded_by}; name that node with --server"
                )


def _group(region: str, name: str) -> str:
    return f"jobs:{region}:{name}"


def _report(name: str, changes: "Changes", left_out: int, output: Format) -> None:
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.labels import counted
    from mesh_cli.output.terminal import Terminal

    expected = changes.added + changes.changed + changes.unchanged
    counts = {
        "added": changes.added,
        "changed": changes.changed,
        "withdrawn": changes.undone,
        "left_out": left_out,
    }
    if output == Format.JSON:
        write_json({"list": name, "expected": expected, **counts, "dry_run": changes.dry_run})
        return
    terminal = Terminal()
    terminal.line(
        f"The list {name} expects {counted(expected, 'job')}: "
        f"{changes.added:,} added, {changes.changed:,} changed, {changes.undone:,} withdrawn."
    )
    if left_out:
        terminal.line(f"Left out as paused, or as no job: {left_out:,}.")
    if changes.dry_run:
        terminal.line("This was a dry run: nothing has changed.")
