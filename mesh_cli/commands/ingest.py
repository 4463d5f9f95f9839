"""ingest."""

from typing import Annotated, Any

import typer

from mesh_cli.options import Config, Format, OutputFormat, Server


def _sql_option(*flags: str, metavar: str, help: str, show_default: str | bool = False) -> Any:
    panel = "SQL files, query logs and dbt artifacts"
    return typer.Option(*flags, metavar=metavar, help=help, show_default=show_default, rich_help_panel=panel)


Namespace = Annotated[
    str | None,
    _sql_option(
        "--namespace",
        metavar="NS",
        help="Where the tables are, such as postgres://db:5432.",
        show_default="sql://default; for dbt, worked out",
    ),
]
Dialect = Annotated[
    str | None,
    _sql_option(
        "--dialect",
        metavar="NAME",
        help="The SQL's dialect.",
        show_default="the log's, the namespace's, or ansi",
    ),
]
Database = Annotated[
    str | None,
    _sql_option("--default-db", "--database", metavar="NAME", help="Completes names that lack a database."),
]
Schema = Annotated[
    str | None, _sql_option("--default-schema", metavar="NAME", help="Completes names that lack a schema.")
]
Time = Annotated[
    str | None,
    _sql_option("--time", metavar="TIME", help="When it took effect, unless a log says.", show_default="now"),
]
Variables = Annotated[
    list[str] | None,
    _sql_option("--var", metavar="NAME=VALUE", help="The value of ${NAME}. May be repeated."),
]
Job = Annotated[
    str | None,
    _sql_option(
        "--job", metavar="NAME", help="The job of a file; of several, a prefix.", show_default="its path"
    ),
]
JobNamespace = Annotated[
    str | None,
    _sql_option(
        "--job-namespace",
        metavar="NS",
        help="The namespace of dbt's jobs.",
        show_default="its events', or dbt",
    ),
]


def ingest(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files or folders, plain or gzip; - is standard input."),
    ],
    server: Server = None,
    output: OutputFormat = Format.TEXT,
    config: Config = None,
    namespace: Namespace = None,
    dialect: Dialect = None,
    default_db: Database = None,
    default_schema: Schema = None,
    time: Time = None,
    variables: Variables = None,
    job: Job = None,
    job_namespace: JobNamespace = None,
) -> None:
    """Send events, SQL, query logs, dbt artifacts and declared edges to a node. Exits 1 on a rejection."""
    from mesh_cli.connection import connect
    from mesh_cli.failures import EXIT_REJECTED
    from mesh_cli.ingest.loader import load
    from mesh_cli.ingest.sql import SqlOptions
    from mesh_cli.output.ingest_report import print_ingest_report
    from mesh_cli.output.json_output import write_json

    with connect(server, config, output) as client:
        sql = SqlOptions(namespace, dialect, default_db, default_schema, job=job, job_namespace=job_namespace)
        report = load(client, files, sql.checked(time, variables or ()))
    if output == Format.JSON:
        write_json(report)
    else:
        print_ingest_report(report)
    if report.rejected:
        raise typer.Exit(EXIT_REJECTED)
