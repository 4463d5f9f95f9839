"""A store that reads a space as it is and never writes to it, for checking it."""

from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.nebula.ledger import FILE_NAME, Ledger
from lineage_mesh.store.nebula.mirror import Mirror
from lineage_mesh.store.nebula.reader import NebulaReader
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.space import Space
from lineage_mesh.store.protocol import GraphReader


class NebulaInspection:
    name = "nebula"
    cursor = None

    def __init__(self, sessions: Sessions, journal: Journal) -> None:
        self._sessions = sessions
        self._ledger = Ledger(journal.path.with_name(FILE_NAME))
        self._mirror = Mirror(Space(sessions), self._ledger, journal.id)

    def is_from(self, fold: Fold) -> bool:
        """Whether the space is there, and its ids mean what they mean in this fold."""
        return self._mirror.is_intact(fold.incarnations.continues)

    def follow(self, fold: Fold) -> None:
        """What the space lacks is for the check to find."""

    def reader(self) -> GraphReader:
        return NebulaReader(self._sessions, lambda: None)

    def close(self) -> None:
        self._sessions.close()
        self._ledger.close()
