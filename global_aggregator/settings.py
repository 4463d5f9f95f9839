"""The settings of an aggregator."""

from lineage_mesh.api.settings import Seconds, ServerSettings


class AggregatorSettings(ServerSettings):
    section = "aggregator"

    # A region whose lag passes this makes answers incomplete.
    stale_after_seconds: Seconds = 10.0
    # A node that is silent for this long, while another of its region is not, no longer counts.
    forget_node_seconds: Seconds = 15.0
