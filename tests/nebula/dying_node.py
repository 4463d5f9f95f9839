"""lineage-mesh, killed when its first batch is in NebulaGraph and the batch's cursor is not."""

import os
import signal

from lineage_mesh.store.nebula.channel import GraphdChannel
from mesh_cli.main import main

if __name__ == "__main__":
    execute, sent = GraphdChannel.execute, set()

    def execute_or_die(channel, statement):
        start = statement.partition("(")[0]
        if start == "INSERT VERTEX `mesh_cursor`" and "INSERT EDGE `derives`" in sent:
            os.kill(os.getpid(), signal.SIGKILL)
        sent.add(start)
        return execute(channel, statement)

    GraphdChannel.execute = execute_or_die
    main()
