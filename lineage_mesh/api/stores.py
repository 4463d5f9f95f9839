"""Chooses the graph store that the settings name."""

from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.protocol import GraphStore


def open_store(settings: ServerSettings) -> GraphStore:
    if settings.store != EmbeddedStore.name:
        raise ConfigError(f"store: {settings.store.partition(':')[0]!r} is not a store; use embedded")
    return EmbeddedStore()
