"""The process that decodes spans for a busy node."""

import asyncio
import json
import os
import signal

import pytest
from msgspec.structs import astuple

from regional_node.collectors.traces.batch import Batch
from regional_node.collectors.traces.decoder import Decoder
from regional_node.collectors.traces.interpreter import Interpreter
from regional_node.collectors.traces.otlp_json import read_json
from regional_node.collectors.traces.otlp_protobuf import read_protobuf
from regional_node.collectors.traces.problems import Problems
from regional_node.collectors.traces.settings import TraceSettings
from regional_node.collectors.traces.zipkin import read_zipkin
from tests.fuzz import samples
from tests.support.spans import as_json, as_protobuf, flat, request, server

NOW = 1_800_000_000_000_000
BAD = {"scopeSpans": [{"spans": [{"traceId": "00", "spanId": "00"}]}]}
OTLP = {"resourceSpans": [*json.loads(json.dumps(samples.OTLP["resourceSpans"] * 30)), BAD]}


@pytest.fixture
def decoder():
    opened = Decoder()
    yield opened
    opened.close()


@pytest.mark.parametrize(
    ("read", "body"),
    [
        (read_protobuf, as_protobuf(OTLP)),
        (read_json, as_json(OTLP)),
        (read_zipkin, json.dumps([*samples.ZIPKIN * 60, {"traceId": "x", "id": "y"}]).encode()),
    ],
    ids=["protobuf", "json", "zipkin"],
)
def test_it_gives_what_the_node_would_read_itself(decoder, read, body):
    interpreter = Interpreter(TraceSettings(), Problems(), lambda _: set())

    def taken(reader):
        batch = Batch(interpreter, 5.0, NOW)
        reader(body, batch)
        return [(trace, type(span), astuple(span)) for trace, span in batch.spans], batch.rejected

    # The first is dropped, as when its caller gives up.
    for replay in [asyncio.run(decoder.reader_for(body, read, NOW)) for _ in range(3)][1:]:
        assert replay is not read
        assert taken(replay) == taken(read)
    assert taken(read)[1] == 1


def test_what_it_cannot_do_is_left_to_the_node(decoder):
    def is_left(body):
        return asyncio.run(decoder.reader_for(body, read_protobuf, NOW)) is read_protobuf

    assert is_left(b"\xff" * 20_000)
    assert not is_left(as_protobuf(OTLP))
    os.kill(decoder._running[0].pid, signal.SIGKILL)
    assert is_left(as_protobuf(OTLP))


def test_meanings_stay_right_when_the_numbers_start_anew(decoder):
    interpreter = Interpreter(TraceSettings(), Problems(), lambda _: set())
    bodies = [
        as_json(request(flat(server("web", f"GET /{name}")))) + b" " * (3 << 20) for name in "abcdefghijklm"
    ]
    readers = [asyncio.run(decoder.reader_for(body, read_json, NOW)) for body in bodies]
    batch = Batch(interpreter, 0.0, NOW)
    for reader in reversed(readers):
        reader(b"", batch)
    assert [span.meaning.name for _, span in batch.spans] == [f"GET /{name}" for name in "mlkjihgfedcba"]
