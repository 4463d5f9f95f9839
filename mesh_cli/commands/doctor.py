"""doctor. It takes the flags of the server that it checks."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from mesh_cli.commands import servers
from mesh_cli.options import Config, Format, OutputFormat, Server

app = typer.Typer()


class Role(StrEnum):
    NODE = "node"
    AGGREGATOR = "aggregator"


@app.command(rich_help_panel="Run")
def doctor(
    ctx: typer.Context,
    role: Annotated[
        Role | None, Argument(help="Whose settings these are.", show_default="told from the settings")
    ] = None,
    config: Config = None,
    server: Server = None,
    timeout: Annotated[
        float,
        Option("--timeout", metavar="SECONDS", min=0.1, max=86_400, help="How long to wait for an answer."),
    ] = 5,
    output: OutputFormat = Format.TEXT,
    region: Annotated[str | None, Option("--region", help="A node's region.")] = None,
    data_dir: servers.DataDir = None,
    grpc: servers.Grpc = None,
    http: servers.Http = None,
    nats: servers.Nats = None,
    catalog: servers.Catalog = None,
    store: servers.Store = None,
    kafka_brokers: servers.KafkaBrokers = None,
    kafka_topics: servers.KafkaTopics = None,
    kafka_group: servers.KafkaGroup = None,
    kafka_properties: servers.KafkaProperties = None,
    log_level: servers.LogLevel = None,
    allow_unauthenticated: servers.AllowUnauthenticated = None,
    tokens_file: servers.TokensFile = None,
    tls_cert: servers.TlsCert = None,
    tls_key: servers.TlsKey = None,
    tls_client_ca: servers.TlsClientCa = None,
    audit_log: servers.AuditLog = None,
    publish_changes: servers.PublishChanges = None,
) -> None:
    """Check a server's configuration, NATS, store, catalogs and certificates. Exit 1 if any fails."""
    from mesh_cli.doctor.examine import examine
    from mesh_cli.doctor.findings import Verdict
    from mesh_cli.failures import EXIT_REJECTED, exit_on_error
    from mesh_cli.output.doctor import print_results
    from mesh_cli.output.json_output import write_json

    source = ctx.get_parameter_source("server")
    is_named = source is not None and source.name == "COMMANDLINE"
    with exit_on_error(output):
        flags = servers.given_settings(ctx.params)
        results = examine(role and role.value, config, flags, server, timeout, is_named=is_named)
    healthy = all(each.status != Verdict.FAILED for each in results)
    if output == Format.JSON:
        write_json({"healthy": healthy, "checks": results})
    else:
        print_results(results)
    if not healthy:
        raise typer.Exit(EXIT_REJECTED)
