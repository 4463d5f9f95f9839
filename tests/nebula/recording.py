"""Records what a real server answers in the scenario (make record-nebula), and plays it back."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from lineage_mesh.store.nebula.channel import GraphdChannel
from lineage_mesh.store.nebula.sessions import Sessions
from tests.nebula import scenario
from tests.support.nebula import ngql, target_of

PATH = Path(__file__).with_name("recorded.jsonl")
SPACE = "lineage_test_recording"


class Playback:
    def __init__(self):
        self.remaining = [json.loads(line) for line in PATH.read_text("utf-8").splitlines()]

    def execute(self, statement):
        assert self.remaining, "more statements than were recorded; if that is meant, run make record-nebula"
        recorded, reply = self.remaining.pop(0)
        assert statement == recorded, "not the recorded statement; if that is meant, run make record-nebula"
        return json.dumps(reply, ensure_ascii=False).encode()

    def close(self):
        """There is no connection."""


class Recorder(GraphdChannel):
    def __init__(self, target, address, exchanges):
        super().__init__(target, address)
        self._exchanges = exchanges

    def execute(self, statement):
        raw = super().execute(statement)
        reply = json.loads(raw)
        for result in reply.get("results", ()):
            result.pop("latencyInUs", None)
        self._exchanges.append([statement, reply])
        # Of the polls that wait for a heartbeat, one is enough.
        for length in (1, 2):
            if (
                reply["errors"][0]["code"]
                and self._exchanges[-length:] == self._exchanges[-2 * length : -length]
            ):
                del self._exchanges[-length:]
        return raw


def record():
    exchanges = []
    sessions = Sessions(target_of(SPACE), lambda target, address: Recorder(target, address, exchanges))
    try:
        with closing(sessions), tempfile.TemporaryDirectory() as folder:
            scenario.run(sessions, Path(folder))
    finally:
        ngql(SPACE, f"DROP SPACE IF EXISTS {SPACE}", in_space=False)
    lines = (
        json.dumps(each, ensure_ascii=False, separators=(",", ":"), sort_keys=True) for each in exchanges
    )
    PATH.write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    record()
