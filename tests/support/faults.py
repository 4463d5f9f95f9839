"""Ways to spoil a mesh's logs and bus messages."""

import asyncio
import json
import secrets
import sqlite3
from contextlib import closing

import nats

from lineage_mesh.model.replication import Delta, LogHead, chain
from lineage_mesh.store.journal import Journal
from lineage_mesh.wire.deltas import decode_heartbeat, encode_delta
from regional_node.collectors.openlineage.events import OpenLineageCollector
from tests.support.events import run_event


def step(name):
    """An event that makes one edge, from `source` to the asset of that name."""
    return run_event(name, 1, ["source"], [name])


def write(node, *names):
    assert node.client.ingest([step(name) for name in names]).accepted == len(names)


def written(server):
    return sorted(edge.target.name for edge in server.client.edges())


def metric(server, sample):
    lines = server.http.get("/metrics").text.splitlines()
    [value] = [line.rpartition(" ")[2] for line in lines if line.startswith(f"{sample} ")]
    return float(value)


def on_bus(url, action, **options):
    """Runs `action` with a NATS connection."""

    async def run():
        async with await nats.connect(url, **options) as connection:
            return await action(connection)

    return asyncio.run(run())


def continuing(held, name):
    """A delta that adds a step to a log."""
    entry = OpenLineageCollector().collect(json.dumps(step(name)).encode(), 2**51)[0]
    facts = [*entry.contents.values(), *entry.facts]
    return Delta(held.region, held.log_id, held.head + 1, facts, chain(held.digest, facts)[-1])


def forge(url, region, name, **options):
    """Publishes a delta that continues the node's log, with right digests and facts that it never wrote."""

    async def publish(connection):
        heartbeats = await connection.subscribe(f"lineage.{region}.heartbeat")
        beat = decode_heartbeat(region, (await heartbeats.next_msg(30)).data)
        delta = continuing(beat.logs.get(beat.node) or LogHead(region, beat.node), name)
        await connection.jetstream().publish(f"lineage.{region}.delta", encode_delta(delta))

    on_bus(url, publish, **options)


def rot(server, name):
    """Changes the stored bytes of the facts that hold a name, and leaves their digests."""
    with closing(sqlite3.connect(server.data_dir / "journal.db", timeout=30)) as db, db:
        old = name.encode()
        rows = db.execute("SELECT position, body FROM facts WHERE instr(body, ?)", (old,)).fetchall()
        assert rows
        for position, body in rows:
            db.execute(
                "UPDATE facts SET body = ? WHERE position = ?", (body.replace(old, old.upper()), position)
            )


def restart_often(folder, region, names):
    """Leaves the folder as if a node had started, and taken one event, for each name."""
    with closing(Journal(folder, region)) as journal:
        journal.apply(continuing(LogHead(region, secrets.token_bytes(16)), name) for name in names)
