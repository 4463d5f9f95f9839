"""Finds the nats-server program and runs a private one."""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from lineage_mesh.model.errors import ConfigError

NATS_SERVER_VARIABLE = "LINEAGE_MESH_NATS_SERVER"
# Debian installs it in /usr/sbin, off an ordinary user's PATH; scripts/ensure-nats unpacks it in .tools.
_OTHER_FOLDERS = (Path("/usr/sbin"), Path(__file__).parents[1] / ".tools" / "bin")
_START_SECONDS = 30
_STOP_SECONDS = 5
_POLL_SECONDS = 0.02


def find_nats_server() -> Path | None:
    """The program that LINEAGE_MESH_NATS_SERVER names, where `none` means none; else an installed one."""
    chosen = os.environ.get(NATS_SERVER_VARIABLE)
    if chosen == "none":
        return None
    folders = os.pathsep.join([*os.get_exec_path(), *map(str, _OTHER_FOLDERS)])
    found = shutil.which(chosen or "nats-server", path=folders)
    if chosen and not found:
        raise ConfigError(f"{chosen} is not an executable program", field=NATS_SERVER_VARIABLE)
    return Path(found).absolute() if found else None


@asynccontextmanager
async def running_nats_server(program: Path, folder: Path) -> AsyncIterator[str]:
    """Serves JetStream on a free loopback port, with its files in `folder`. Yields the URL."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as log:
        process = await asyncio.create_subprocess_exec(
            program,
            *("--jetstream", "--addr", "127.0.0.1", "--port", "-1"),
            *("--store_dir", folder, "--ports_file_dir", folder),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield await _wait_for_url(process, folder)
    finally:
        await _stop(process)


async def _wait_for_url(process: asyncio.subprocess.Process, folder: Path) -> str:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while process.returncode is None:
                for ports in folder.glob("*.ports"):
                    with suppress(ValueError):  # it may be half written
                        return str(json.loads(ports.read_bytes())["nats"][0])
                await asyncio.sleep(_POLL_SECONDS)
    last_lines = (folder / "log").read_text(errors="replace").splitlines()[-3:]
    raise ConfigError(f"nats-server did not start: {' '.join(last_lines) or 'it printed nothing'}")


async def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
    try:
        await asyncio.wait_for(process.wait(), _STOP_SECONDS)
    except TimeoutError:
        process.kill()
        await process.wait()
