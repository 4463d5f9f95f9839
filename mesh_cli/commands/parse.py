"""parse."""

from typing import Annotated

import typer

from mesh_cli.options import Format, OutputFormat, assigned


def parse(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A SQL script; - is standard input.")
    ] = None,
    dialect: Annotated[str, typer.Option(metavar="NAME", help="The SQL's dialect.")] = "ansi",
    schema: Annotated[
        str | None,
        typer.Option(metavar="FILE", help='Known tables: {"db.table": {"column": "type"}}, or DDL.'),
    ] = None,
    jsonl: Annotated[
        str | None, typer.Option(metavar="FILE", help="Answer each case of a JSON Lines file instead.")
    ] = None,
    default_db: Annotated[
        str | None, typer.Option("--default-db", "--database", metavar="NAME", help="Completes short names.")
    ] = None,
    default_schema: Annotated[str | None, typer.Option(metavar="NAME", help="Completes short names.")] = None,
    variables: Annotated[
        list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="The value of ${NAME}.")
    ] = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Show the lineage of SQL, with no server. Exits 1 if a statement of a script cannot be read."""
    from lineage_mesh.model.errors import InvalidInputError
    from lineage_mesh.sql.dialects import dialect_named
    from lineage_mesh.sql.results import Options
    from mesh_cli.failures import EXIT_REJECTED, exit_on_error
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.parsed import print_parsed
    from mesh_cli.parse.inputs import parse_cases, parse_script, read_schemas

    with exit_on_error(output):
        if bool(file) == bool(jsonl):
            raise InvalidInputError("give either a SQL file or --jsonl FILE")
        given = tuple(assigned(variables or ()).items())
        options = Options(dialect_named(dialect).name, default_db, default_schema, given)
        schemas = read_schemas(schema, options)
        if not file:
            for answer in parse_cases(jsonl or "", options, schemas):
                write_json(answer)
            return
        summary = parse_script(file, options, schemas)
    (write_json if output == Format.JSON else print_parsed)(summary)
    if summary.errors:
        raise typer.Exit(EXIT_REJECTED)
