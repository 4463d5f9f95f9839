"""Looks content up by its id in the fold's file, from any one thread."""

from functools import lru_cache
from pathlib import Path

from lineage_mesh.model.facts import AssetDescription, Fact, JobDescription, Name, decode
from lineage_mesh.store.sqlite import connect

_CACHED_NAMES = 65_536


class ContentReader:
    def __init__(self, path: Path) -> None:
        self._db = connect(path, cache_mib=4)
        self._name = lru_cache(_CACHED_NAMES)(self._read_name)

    def close(self) -> None:
        self._db.close()

    def body(self, region: str, content_id: bytes | None) -> bytes | None:
        query = "SELECT body FROM contents WHERE hash = ? AND region = ?"
        row = self._db.execute(query, (content_id, region)).fetchone()
        return row[0] if row else None

    def content(self, region: str, content_id: bytes | None) -> Fact | None:
        body = self.body(region, content_id)
        return decode(body) if body else None

    def name(self, region: str, content_id: bytes | None) -> Name | None:
        """Of the job or asset that it describes, as sent."""
        return self._name(region, content_id)

    def _read_name(self, region: str, content_id: bytes | None) -> Name | None:
        content = self.content(region, content_id)
        return content.name if isinstance(content, AssetDescription | JobDescription) else None
