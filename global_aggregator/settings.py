"""The settings of an aggregator."""

from pathlib import Path

from lineage_mesh.api.settings import Seconds, ServerSettings


class AggregatorSettings(ServerSettings):
    section = "aggregator"

    catalog: Path | None = None
    # A region whose lag passes this makes answers incomplete.
    stale_after_seconds: Seconds = 10.0
