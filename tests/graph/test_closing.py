"""The fold's thread ends whenever the graph is closed."""

import threading
import time
from contextlib import closing

from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import Journal


def test_a_graph_closes_while_its_fold_rests_between_batches(tmp_path, monkeypatch):
    # The rest is too short to hit on purpose.
    monkeypatch.setattr("lineage_mesh.store.graph._REST_SECONDS", 1.0)
    with closing(Journal(tmp_path, "eu")) as journal:
        graph = LiveGraph(journal, NamingRules(), EmbeddedStore())
        graph.start()
        time.sleep(0.2)
        closer = threading.Thread(target=graph.close, daemon=True)
        closer.start()
        closer.join(30)
        assert not closer.is_alive()
