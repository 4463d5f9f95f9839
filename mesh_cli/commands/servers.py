"""node and aggregator. Flags default to None, so that the environment and the TOML file can supply them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from mesh_cli.options import Config

DataDir = Annotated[Path | None, Option("--data-dir", metavar="DIR", help="Where the journal is kept.")]
Grpc = Annotated[str | None, Option("--grpc", metavar="HOST:PORT", help="gRPC address; port 0 picks one.")]
Http = Annotated[str | None, Option("--http", metavar="HOST:PORT", help="HTTP address; port 0 picks one.")]
Nats = Annotated[str | None, Option("--nats", metavar="URL", help="The NATS server, as nats://HOST:PORT.")]
Store = Annotated[
    str | None, Option("--store", metavar="STORE", help="The graph store.", show_default="embedded")
]
Catalog = Annotated[
    Path | None, Option("--catalog", metavar="FILE", help="The YAML catalog; reloaded when it changes.")
]
LogLevel = Annotated[
    str | None, Option("--log-level", metavar="LEVEL", help="debug, info, warning or error.")
]
AllowUnauthenticated = Annotated[
    bool | None,
    Option("--allow-unauthenticated", help="Listen beyond loopback, open to anyone who can connect."),
]
TokensFile = Annotated[
    Path | None,
    Option("--tokens-file", metavar="FILE", help="Require these tokens; reloaded when it changes."),
]
TlsCert = Annotated[
    Path | None, Option("--tls-cert", metavar="FILE", help="Serve TLS with this certificate.")
]
TlsKey = Annotated[Path | None, Option("--tls-key", metavar="FILE", help="That certificate's key.")]
TlsClientCa = Annotated[
    Path | None,
    Option("--tls-client-ca", metavar="FILE", help="Require client certificates from these authorities."),
]
AuditLog = Annotated[Path | None, Option("--audit-log", metavar="FILE", help="Record each request here.")]
PublishChanges = Annotated[
    bool | None, Option("--publish-changes", help="Publish every change on a NATS subject, for watchers.")
]
KafkaBrokers = Annotated[
    str | None, Option("--kafka-brokers", metavar="HOST:PORT,...", help="Read OpenLineage events from Kafka.")
]
KafkaTopics = Annotated[
    list[str] | None, Option("--kafka-topic", metavar="TOPIC", help="A topic to read; repeat it for more.")
]
KafkaGroup = Annotated[
    str | None,
    Option("--kafka-group", metavar="GROUP", help="The consumer group.", show_default="lineage-mesh-REGION"),
]
KafkaProperties = Annotated[
    Path | None,
    Option("--kafka-properties", metavar="FILE", help="NAME=VALUE lines for the client, as for SASL or TLS."),
]


_PLAIN_FLAGS = (
    "region", "data_dir", "grpc", "http", "nats", "catalog", "store", "log_level", "allow_unauthenticated",
)  # fmt: skip
_FLAGS_IN_TABLES = {
    "kafka_brokers": ("kafka", "brokers"),
    "kafka_topics": ("kafka", "topics"),
    "kafka_group": ("kafka", "group"),
    "kafka_properties": ("kafka", "properties_file"),
    "tokens_file": ("auth", "tokens_file"),
    "tls_cert": ("tls", "cert_file"),
    "tls_key": ("tls", "key_file"),
    "tls_client_ca": ("tls", "client_ca_file"),
    "audit_log": ("audit", "log_file"),
    "publish_changes": ("watch", "publish"),
}


def given_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """A command's parameters, in the shape of the TOML file."""
    settings = {name: flags[name] for name in _PLAIN_FLAGS if flags.get(name) is not None}
    for flag, (table, name) in _FLAGS_IN_TABLES.items():
        if flags.get(flag):
            settings.setdefault(table, {})[name] = flags[flag]
    return settings


def node(
    ctx: Context,
    region: Annotated[str | None, Option("--region", help="The region that this node serves.")] = None,
    data_dir: DataDir = None,
    grpc: Grpc = None,
    http: Http = None,
    nats: Nats = None,
    catalog: Catalog = None,
    store: Store = None,
    kafka_brokers: KafkaBrokers = None,
    kafka_topics: KafkaTopics = None,
    kafka_group: KafkaGroup = None,
    kafka_properties: KafkaProperties = None,
    log_level: LogLevel = None,
    allow_unauthenticated: AllowUnauthenticated = None,
    tokens_file: TokensFile = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    tls_client_ca: TlsClientCa = None,
    audit_log: AuditLog = None,
    publish_changes: PublishChanges = None,
    config: Config = None,
) -> None:
    """Run a regional node: it takes lineage in, answers for its region and relays to the aggregator."""
    from lineage_mesh.api.process import serve_until_signal
    from lineage_mesh.api.settings import load_settings
    from mesh_cli.failures import exit_on_error
    from regional_node.server import running_node
    from regional_node.settings import NodeSettings

    with exit_on_error():
        settings = load_settings(NodeSettings, config, **given_settings(ctx.params))
        serve_until_signal(running_node(settings), settings.log_level)


def aggregator(
    ctx: Context,
    data_dir: DataDir = None,
    grpc: Grpc = None,
    http: Http = None,
    nats: Nats = None,
    catalog: Catalog = None,
    store: Store = None,
    log_level: LogLevel = None,
    allow_unauthenticated: AllowUnauthenticated = None,
    tokens_file: TokensFile = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    tls_client_ca: TlsClientCa = None,
    audit_log: AuditLog = None,
    publish_changes: PublishChanges = None,
    config: Config = None,
) -> None:
    """Run the aggregator: it follows every region and answers from one stitched graph."""
    from global_aggregator.server import running_aggregator
    from global_aggregator.settings import AggregatorSettings
    from lineage_mesh.api.process import serve_until_signal
    from lineage_mesh.api.settings import load_settings
    from mesh_cli.failures import exit_on_error

    with exit_on_error():
        settings = load_settings(AggregatorSettings, config, **given_settings(ctx.params))
        serve_until_signal(running_aggregator(settings), settings.log_level)
