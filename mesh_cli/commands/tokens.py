"""token: makes, lists and revokes API tokens."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lineage_mesh.model.access import AccessRole
from mesh_cli.failures import exit_on_error
from mesh_cli.options import Format, OutputFormat
from mesh_cli.output.json_output import write_json
from mesh_cli.output.terminal import Terminal

app = typer.Typer(help="Make, list and revoke API tokens.", no_args_is_help=True)

_FILE = Option("--file", metavar="FILE", help="The servers' tokens file.")
Name = Annotated[str, Argument(metavar="NAME", help="Who holds it, as the audit log will say.")]


@app.command()
def create(
    name: Name,
    roles: Annotated[list[AccessRole], Option("--role", help="Repeat it for more.")],
    regions: Annotated[list[str] | None, Option("--region", help="Only this region; repeatable.")] = None,
    namespaces: Annotated[
        list[str] | None, Option("--namespace", help="Only this namespace, with * for any text; repeatable.")
    ] = None,
    sensitivity: Annotated[
        str | None, Option("--sensitivity", metavar="LEVEL", help="Only assets up to this level.")
    ] = None,
    days: Annotated[int | None, Option("--days", min=1, max=36_500, help="Until it expires.")] = None,
    rate: Annotated[float | None, Option("--rate", help="Its own limit of requests a second.")] = None,
    file: Annotated[Path | None, _FILE] = None,
    config: Annotated[
        Path | None,
        Option("--config", metavar="FILE", help="The servers' settings, if they have other levels."),
    ] = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Print a new token, once. Its entry holds only a hash, and goes to --file or standard error."""
    from lineage_mesh.api.access.tokens import new_token, token_hash
    from mesh_cli import token_file

    token = new_token()
    limits = {"regions": regions, "namespaces": namespaces, "sensitivity": sensitivity}
    fields = {
        "name": name,
        "sha256": token_hash(token),
        "expires": days and datetime.now(UTC).replace(microsecond=0) + timedelta(days),
        "requests_per_second": rate,
        "grants": [{"role": str(role), **limits} for role in dict.fromkeys(roles)],
    }
    with exit_on_error(output):
        entry = token_file.new_entry(fields, config)
        if file:
            token_file.add(file, entry)
    if output == Format.JSON:
        write_json({"token": token, "entry": entry})
        return
    print(token)
    if not file:
        typer.echo(f"\n# Add this to the servers' tokens file:\n{entry}", err=True)


@app.command("list")
def list_(file: Annotated[Path, _FILE], output: OutputFormat = Format.TEXT) -> None:
    """Show each token's name, the start of its hash, its expiry and its grants."""
    from mesh_cli import token_file

    with exit_on_error(output):
        entries = [each.model_dump(mode="json", exclude_none=True) for each in token_file.read(file).tokens]
    if output == Format.JSON:
        write_json({"tokens": entries})
        return
    terminal = Terminal()
    for entry in entries:
        until = f"until {entry['expires']}" if "expires" in entry else "no expiry"
        terminal.line(f"{entry['name']}  {entry['sha256'][: token_file.SHORT_HASH]}  {until}")
        for grant in entry["grants"]:
            terminal.line("  ", token_file.toml_value(grant))


@app.command()
def revoke(
    name: Annotated[
        str, Argument(metavar="NAME", help="A name, the start of a hash from `list`, or a token.")
    ],
    file: Annotated[Path, _FILE],
) -> None:
    """Remove a name's tokens from the file. Servers that read it refuse them within a second."""
    from mesh_cli import token_file

    with exit_on_error():
        count = token_file.remove(file, name)
    print(f"Revoked {count} token{'s' * (count != 1)}.")
