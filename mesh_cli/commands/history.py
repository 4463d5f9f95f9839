"""backup, restore, reprocess and archive."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mesh_cli.options import Config, Format, OutputFormat, Server

app = typer.Typer()
_PANEL = "History"


@app.command(rich_help_panel=_PANEL)
def backup(
    file: Annotated[Path, Argument(help="The file to write, such as eu.tar.zst.")],
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Back up this folder of a stopped server instead.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    server: Server = None,
    config: Config = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Write a backup of a running node or aggregator to a file here."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.history import show_backup

    if data_dir is None:
        with connect(server, config, output) as client:
            written = client.backup(file, overwrite=overwrite)
    else:
        from lineage_mesh.store.backup import back_up_folder

        with exit_on_error(output):
            written = back_up_folder(data_dir, file, overwrite=overwrite)
    show_backup(f"Wrote {file}", written, output)


@app.command(rich_help_panel=_PANEL)
def restore(
    file: Annotated[Path, Argument(help="A file that backup wrote.")],
    data_dir: Annotated[Path | None, Option(metavar="DIR", help="A new or empty folder.")] = None,
    check: Annotated[bool, Option("--check", help="Only check the file.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Make a data folder from a backup. Then start the server on it."""
    from lineage_mesh.model.errors import InvalidInputError
    from lineage_mesh.store import backup as backups
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.history import show_backup

    with exit_on_error(output):
        if check:
            show_backup(f"{file} is whole", backups.check_backup(file), output)
        elif data_dir is None:
            raise InvalidInputError("name the folder to fill with --data-dir, or pass --check")
        else:
            show_backup(f"Restored {data_dir}", backups.restore(file, data_dir), output)


@app.command(rich_help_panel=_PANEL)
def reprocess(
    since: Annotated[str | None, Option(metavar="TIME", help="Events from this ISO 8601 time on.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Events before this time.")] = None,
    by_arrival: Annotated[
        bool, Option("--by-arrival", help="Go by when events arrived, not by their own times.")
    ] = False,
    job: Annotated[str | None, Option(metavar="NAME", help="Events of this job; * is any text.")] = None,
    job_namespace: Annotated[
        str | None, Option(metavar="NS", help="Events of the jobs in this namespace.")
    ] = None,
    producer: Annotated[
        str | None, Option(metavar="URL", help="Events of this OpenLineage producer; * is any text.")
    ] = None,
    kind: Annotated[
        list[str] | None,
        Option("--kind", metavar="KIND", help="openlineage, sql, dbt or declared. Repeatable."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every event.")] = False,
    retract: Annotated[
        bool, Option("--retract", help="Withdraw what the events say, until they are reprocessed.")
    ] = False,
    keep_retracted: Annotated[
        bool, Option("--keep-retracted", help="Do not bring retracted events back.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report what would change.")] = False,
    server: Server = None,
    config: Config = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Have a node read its raw events again, or retract them. Exit 1 if some were skipped."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import EXIT_REJECTED
    from mesh_cli.output.history import show_correction

    with connect(server, config, output) as client:
        done = client.reprocess(
            since=since,
            until=until,
            by_arrival=by_arrival,
            job=job,
            job_namespace=job_namespace,
            producer=producer,
            kinds=kind or (),
            everything=everything,
            retract=retract,
            keep_retracted=keep_retracted,
            dry_run=dry_run,
        )
    show_correction(done, output)
    if done.skipped:
        raise typer.Exit(EXIT_REJECTED)


archive = typer.Typer(no_args_is_help=True, help="See a server's archive, or run its retention now.")
app.add_typer(archive, name="archive", rich_help_panel=_PANEL)


@archive.command()
def status(
    check: Annotated[bool, Option("--check", help="Read every segment and compare its checksum.")] = False,
    server: Server = None,
    config: Config = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Show what is in the data folder and what in the archive. Exit 1 if there is a problem."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import EXIT_REJECTED
    from mesh_cli.output.history import show_archive

    with connect(server, config, output) as client:
        state = client.archive(check=check)
    show_archive(state, output)
    if state.problems:
        raise typer.Exit(EXIT_REJECTED)


@archive.command()
def run(server: Server = None, config: Config = None, output: OutputFormat = Format.TEXT) -> None:
    """Move what is older than the hot window to the archive now, and expire what is due."""
    from mesh_cli.connection import connect
    from mesh_cli.output.history import show_retained

    with connect(server, config, output) as client:
        show_retained(client.run_retention(), output)
