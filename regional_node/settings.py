"""The settings of a regional node."""

from pydantic import Field

from lineage_mesh.api.settings import Region, Seconds, ServerSettings
from regional_node.collectors.kafka.settings import KafkaSettings
from regional_node.collectors.sql.settings import SqlSettings
from regional_node.collectors.traces.settings import TraceSettings


class NodeSettings(ServerSettings):
    section = "node"

    region: Region
    heartbeat_seconds: Seconds = 1.0
    # Requests being read or stored may hold this much; further ones are told to retry.
    max_pending_mib: int = Field(default=256, gt=0)
    kafka: KafkaSettings = KafkaSettings()
    sql: SqlSettings = SqlSettings()
    traces: TraceSettings = TraceSettings()
