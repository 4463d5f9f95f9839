"""annotate."""

import getpass
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from lineage_mesh.model.errors import InvalidInputError, LineageError
from mesh_cli.completion import complete_name
from mesh_cli.options import Config, Format, Namespace, Offset, OutputFormat, PageSize, Region, Server

if TYPE_CHECKING:
    from lineage_mesh.model.annotations import Annotation

app = typer.Typer()
Texts = list[str] | None
Text = str | None
_SAY, _EDGES, _RULES, _RECORD, _LIST = "Describe", "Correct", "For check and tags", "Record", "List and undo"


def _flag(name: str, panel: str, meaning: str, metavar: str | None = None) -> Any:
    return Option(name, metavar=metavar, help=meaning, rich_help_panel=panel, show_default=False)


@app.command(rich_help_panel="Load")
def annotate(
    names: Annotated[
        Texts,
        Argument(
            metavar="NAME",
            help="Assets, in which * is any text; or YAML files.",
            autocompletion=complete_name,
        ),
    ] = None,
    job: Annotated[Texts, Option("--job", metavar="NAME", help="A job, in which * is any text.")] = None,
    column: Annotated[Text, Option("--column", help="Annotate this column of NAME.")] = None,
    namespace: Namespace = None,
    region: Region = None,
    file: Annotated[
        list[Path] | None, Option("--file", "-f", help="A YAML file; - is standard input.")
    ] = None,
    owner: Annotated[
        Texts, _flag("--owner", _SAY, "Replaces the owners that producers give.", "OWNER")
    ] = None,
    tag: Annotated[Texts, _flag("--tag", _SAY, "Sets a tag or a security level.", "KEY[=VALUE]")] = None,
    untag: Annotated[Texts, _flag("--untag", _SAY, "Removes a tag, whoever gave it.", "KEY")] = None,
    sla: Annotated[
        Texts, _flag("--sla", _SAY, "A deadline, '05:00 Europe/Berlin', or a maximum age, 6h.", "SLA")
    ] = None,
    days: Annotated[Text, _flag("--days", _SAY, "On which the deadline holds.", "mon,tue,...")] = None,
    deprecate: Annotated[bool, _flag("--deprecate", _SAY, "Readers should leave it.")] = False,
    successor: Annotated[Text, _flag("--successor", _SAY, "Deprecates it in favour of this.", "NAME")] = None,
    add_source: Annotated[
        Texts, _flag("--add-source", _EDGES, "Adds the edge from this to NAME.", "NAME[.COLUMN]")
    ] = None,
    indirect: Annotated[bool, _flag("--indirect", _EDGES, "The added edge is a filter or a join.")] = False,
    remove_source: Annotated[
        Texts, _flag("--remove-source", _EDGES, "Removes the edges from this to NAME.", "NAME[.COLUMN]")
    ] = None,
    retire: Annotated[bool, _flag("--retire", _EDGES, "Takes the job's edges out of the graph.")] = False,
    idle: Annotated[
        Text, _flag("--idle", _EDGES, "Retires only jobs with no run for this long.", "30d")
    ] = None,
    waive_until: Annotated[
        Text, _flag("--waive-until", _RULES, "Lets check pass this consumer.", "TIME")
    ] = None,
    waive_for: Annotated[
        Text, _flag("--waive-for", _RULES, "Only for changes to this.", "NAME[.COLUMN]")
    ] = None,
    approve_masking: Annotated[bool, _flag("--approve-masking", _RULES, "Tags stop at its masking.")] = False,
    function: Annotated[Text, _flag("--function", _RULES, "The masking function approved.", "NAME")] = None,
    block: Annotated[bool, _flag("--block", _RULES, "Tags do not flow into it.")] = False,
    allow_regions: Annotated[
        Text, _flag("--allow-regions", _RULES, "Where tagged data may go.", "eu,uk")
    ] = None,
    for_tag: Annotated[
        Text, _flag("--for-tag", _RULES, "The tag of a masking, block or policy.", "KEY")
    ] = None,
    reason: Annotated[Text, _flag("--reason", _RECORD, "Why, for those who list it later.")] = None,
    since: Annotated[Text, _flag("--since", _RECORD, "It holds from this time in the past.", "TIME")] = None,
    author: Annotated[
        Text, _flag("--author", _RECORD, "Without authentication; by default your login.")
    ] = None,
    group: Annotated[Text, _flag("--group", _RECORD, "A name for these annotations together.")] = None,
    replace: Annotated[bool, _flag("--replace", _RECORD, "Undo the rest of the group.")] = False,
    dry_run: Annotated[bool, _flag("--dry-run", _RECORD, "Only say what would change.")] = False,
    undo: Annotated[Texts, _flag("--undo", _LIST, "Ends an annotation.", "ID")] = None,
    listing: Annotated[
        bool, _flag("--list", _LIST, "List those in force: all, or of NAME or --job.")
    ] = False,
    history: Annotated[bool, _flag("--history", _LIST, "List every version.")] = False,
    kind: Annotated[Texts, _flag("--kind", _LIST, "List only owner, tag, sla, retire, ...", "KIND")] = None,
    as_of: Annotated[Text, _flag("--as-of", _LIST, "List those in force then.", "TIME")] = None,
    limit: PageSize = 100,
    offset: Offset = 0,
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
) -> None:
    """Set owners, tags and SLAs, correct edges and retire jobs. Later runs do not overwrite them."""
    from mesh_cli.annotation_flags import Flags
    from mesh_cli.connection import connect
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.annotations import print_annotated, print_annotations
    from mesh_cli.output.json_output import write_json

    is_json, page = output == Format.JSON, {"limit": limit, "offset": offset}
    files = [*(file or ()), *(Path(name) for name in names or () if _is_file(name))]
    assets, jobs = [name for name in names or () if not _is_file(name)], job or []
    flags = Flags(
        assets=assets, jobs=jobs, column=column, namespace=namespace, region=region, since=since,
        owner=owner or (), tag=tag or (), untag=untag or (), sla=sla or (), days=days,
        deprecate=deprecate, successor=successor, retire=retire, idle=idle,
        add_source=add_source or (), remove_source=remove_source or (), indirect=indirect,
        waive_until=waive_until, waive_for=waive_for, approve_masking=approve_masking, function=function,
        block=block, allow_regions=allow_regions, for_tag=for_tag,
    )  # fmt: skip
    if listing or history:
        with exit_on_error(output):
            if flags.says_anything or files or undo or replace or dry_run or len(assets) > 1 or len(jobs) > 1:
                raise InvalidInputError("--list changes nothing, and takes at most one NAME and one --job")
        with connect(server, config, output) as client:
            where = {"job": next(iter(jobs), None), "namespace": namespace, "region": region, "as_of": as_of}
            chosen = {"kinds": kind, "group": group, "author": author, "history": history}
            found = client.annotations(next(iter(assets), None), **where, **chosen, **page)
        return write_json(found) if is_json else print_annotations(found, offset)
    with exit_on_error(output):
        if kind or as_of:
            raise InvalidInputError("--kind and --as-of need --list; to backdate, use --since")
        flagged = flags.annotations()
        if (region or namespace) and not flagged:
            raise InvalidInputError(
                "--region and --namespace need a NAME or --job; a file takes them as keys at its top"
            )
        given, group = _gathered([(each, "") for each in flagged], files, group, since)
        if not (given or undo or replace):
            raise InvalidInputError(
                "there is nothing to annotate; give a NAME and flags, or a file. See --help"
            )
    how = {"undo": undo, "group": group, "replace": replace, "reason": reason, "dry_run": dry_run}
    with connect(server, config, output) as client:
        try:
            done = client.annotate([each for each, _ in given], author=author or _login(), **how, **page)
        except LineageError as error:
            error.field = _located(error.field, [place for _, place in given])
            raise
    return write_json(done) if is_json else print_annotated(done, offset)


def _is_file(name: str) -> bool:
    return name == "-" or name.lower().endswith((".yaml", ".yml"))


def _gathered(
    given: list[tuple["Annotation", str]], files: list[Path], group: str | None, since: str | None
) -> tuple[list[tuple["Annotation", str]], str | None]:
    """Adds the files' annotations, and finds their group."""
    from msgspec.structs import replace

    from lineage_mesh.model.times import parse_time
    from mesh_cli.annotation_file import read_annotations

    read = [read_annotations(path) for path in files]
    groups = {each.group for each in read}
    if len(groups) > 1 and not group:
        raise InvalidInputError("the files are of different groups; give one at a time, or --group")
    start = parse_time(since, "since") if since else None
    found = [(replace(it, since=it.since or start), place) for each in read for it, place in each.annotations]
    return given + found, group or next(iter(groups), None)


def _located(field: str | None, places: list[str]) -> str | None:
    """A file's line, in place of an index into the request."""
    found = re.match(r"annotations\[(\d+)\]\.?(.*)|(undo)\[\d+\]", field or "")
    if not found:
        return field
    return found[3] or ": ".join(filter(None, (places[int(found[1])], found[2]))) or None


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""
