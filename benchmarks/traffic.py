"""HTTP load that costs the shared cores as little as it can."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec

from lineage_mesh.model.batching import batched

SINGLE = "/api/v1/lineage"
BATCH = "/api/v1/lineage/batch"


class Sent(NamedTuple):
    due: float  # on time.monotonic, which processes share
    answered: float
    position: int


class _Receipt(msgspec.Struct):
    position: int = 0


def batches(events: Iterable[bytes], size: int) -> Iterator[bytes]:
    return (b"[" + b",".join(batch) + b"]" for batch in batched(events, size))


async def post_all(
    url: str,
    path: str,
    bodies: Iterable[bytes],
    connections: int,
    rate: float | None = None,
    media_type: str = "application/json",
    token: str = "",
) -> list[Sent]:
    """As fast as answers come; or at `rate` a second, where a late start counts as waiting."""
    address = urlsplit(url)
    queue, sent, started = enumerate(bodies), [], time.monotonic()
    head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: {media_type}\r\n".encode()
    head += f"Authorization: Bearer {token}\r\n".encode() if token else b""

    async def connection() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for number, body in queue:
            due = started + number / rate if rate else time.monotonic()
            if (wait := due - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            answer = await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
            if not headers.startswith(b"http/1.1 20") or b'"partial_success"' in answer:
                raise RuntimeError(f"{url}{path} answered {headers[:12]!r} {answer[:300]!r}")
            position = msgspec.json.decode(answer, type=_Receipt).position if answer else 0
            sent.append(Sent(due, time.monotonic(), position))
        writer.close()

    await asyncio.gather(*(connection() for _ in range(connections)))
    return sent
