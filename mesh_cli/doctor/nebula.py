"""The NebulaGraph cluster and its space."""

from collections.abc import Iterator
from contextlib import closing

from lineage_mesh.store.nebula.errors import NebulaError, UnreachableError
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.space import Space
from mesh_cli.doctor.findings import Finding, failed, ok


def check_nebula(sessions: Sessions, journal_id: str) -> Iterator[Finding]:
    with closing(sessions):
        space = Space(sessions)
        try:
            exists = space.exists()
        except UnreachableError as error:
            yield failed(
                error, "start graphd, or correct the store's address or the TLS settings in [nebula]"
            )
            return
        except NebulaError as error:
            yield failed(error, "correct the user in the store's URL, or nebula.password_file")
            return
        try:
            space.require_hosts()
        except NebulaError as error:
            yield failed(error, "bring the storage hosts online")
            return
        if not exists:
            yield ok(f"NebulaGraph answers; the first start makes the space {space.name}")
            return
        try:
            space.cursors_of(journal_id, space.survey())
        except NebulaError as error:
            yield failed(error, "give each server a space of its own")
        else:
            yield ok(f"NebulaGraph answers, and this server can use the space {space.name}")
