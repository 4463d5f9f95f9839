"""Settings of the interpreter and the allocator that suit a server with a large, long-lived heap."""

import asyncio
import ctypes
import gc
import platform
import sys

# How long a busy thread may keep the GIL from the event loop. Python's 5 ms would show in every answer.
_SWITCH_SECONDS = 0.0005
_TRIM_SECONDS = 5
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_runtime() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Little here is cyclic, and a full collection walks every name in the graph.
    gc.set_threshold(50_000, 20, 100)
    if _GLIBC:
        # Else each thread keeps, in an arena of its own, the memory of the largest walk that it has run.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # Small arrays reuse the heap's pages. Large ones get huge pages, and give them back when freed.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 32 << 20)


async def return_free_memory() -> None:
    while _GLIBC:
        await asyncio.to_thread(_GLIBC.malloc_trim, 0)
        await asyncio.sleep(_TRIM_SECONDS)
