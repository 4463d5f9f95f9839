"""Finds a data folder's settings and region, whether it is a node's or an aggregator's."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic_settings import SettingsConfigDict

from lineage_mesh.api.settings import ServerSettings, load_settings
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.folder import require_journal
from lineage_mesh.store.journal import AGGREGATOR


class _NodeFolder(ServerSettings):
    model_config = SettingsConfigDict(extra="ignore")
    section = "node"


class _AggregatorFolder(_NodeFolder):
    section = "aggregator"


def find_folder(config: Path | None, data_dir: Path | None, store: str | None) -> tuple[ServerSettings, str]:
    """A config file may have a section for each role. The journal says which one applies."""
    found, errors = [], []
    for kind in (_NodeFolder, _AggregatorFolder):
        try:
            # Nothing listens, so the addresses in the settings are harmless.
            settings = load_settings(kind, config, data_dir=data_dir, store=store, allow_unauthenticated=True)
            region = _region_of(settings.data_dir)
        except ConfigError as error:
            errors.append(str(error))
        else:
            if (region == AGGREGATOR) == (kind is _AggregatorFolder):
                found.append((settings, region))
    if len(found) > 1:
        raise ConfigError(f"{config} describes a node and an aggregator; choose one with --data-dir")
    if not found:
        raise ConfigError(
            "; ".join(dict.fromkeys(errors)) or f"{config} gives each role the other's data_dir"
        )
    return found[0]


def _region_of(folder: Path) -> str:
    path = require_journal(folder)
    try:
        with closing(sqlite3.connect(path)) as db:
            return str(db.execute("SELECT value FROM meta WHERE key = 'region'").fetchone()[0])
    except sqlite3.Error as error:
        raise ConfigError(f"cannot open {path}: {error}") from None
