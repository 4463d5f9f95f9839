"""Rebuilds and checks the store of a data folder."""

from contextlib import closing
from pathlib import Path

from lineage_mesh.api.process import configure_logging
from lineage_mesh.api.stores import nebula_sessions, open_journal, open_store
from lineage_mesh.store.comparison import Comparison, compare
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.nebula.inspection import NebulaInspection
from lineage_mesh.store.rebuild import rebuild
from mesh_cli.stores.folder import find_folder
from mesh_cli.stores.progress import showing_progress


def rebuild_store(config: Path | None, data_dir: Path | None, store: str | None) -> tuple[str, int]:
    """Returns the store's name and the number of facts."""
    settings, region = find_folder(config, data_dir, store)
    configure_logging("critical")  # a failure is reported as the command's error
    with closing(open_journal(settings, region)) as journal, showing_progress("facts stored") as report:
        opened = open_store(settings, journal)
        rebuild(journal, settings.naming.rules, opened, report)
        return opened.name, journal.position


def check_store(config: Path | None, data_dir: Path | None, store: str | None) -> Comparison | None:
    """None if the store holds nothing that could be compared."""
    settings, region = find_folder(config, data_dir, store)
    configure_logging("critical")
    with closing(open_journal(settings, region)) as journal, showing_progress("assets checked") as report:
        embedded = settings.store == EmbeddedStore.name
        space = None if embedded else NebulaInspection(nebula_sessions(settings), journal)
        with closing(LiveGraph(journal, settings.naming.rules, space or EmbeddedStore())) as graph:
            graph.catch_up()
            if space is not None and not space.is_from(graph.fold):
                return None
            return compare(graph.fold, graph.store, report)
