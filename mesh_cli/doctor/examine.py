"""Decides which servers the command is about, and checks them."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from lineage_mesh.api.process import configure_logging
from lineage_mesh.model.errors import InvalidInputError
from mesh_cli.connection import client_credentials, server_address
from mesh_cli.doctor.examination import Examination, guess_roles
from mesh_cli.doctor.findings import Check, Result, run_checks, skipped
from mesh_cli.doctor.running import check_server

_PREFIX = "LINEAGE_MESH_"
_AREAS = ("configuration", "nats", "store", "catalogs", "kafka", "certificates", "server")


def examine(
    role: str | None,
    config: Path | None,
    flags: dict[str, Any],
    server: str | None,
    seconds: float,
    *,
    is_named: bool,
) -> list[Result]:
    """With no server's settings, it asks the running one that other commands would.

    A `server` that is not named by the flag, but by the environment, may be any of the mesh.
    """
    configure_logging("critical")  # a failure is reported as a finding
    variables = {
        name.removeprefix(_PREFIX).partition("__")[0].lower()
        for name, value in os.environ.items()
        if value and name.startswith(_PREFIX)
    }
    roles = [role] if role else guess_roles(config, flags, variables)
    if "aggregator" in roles and flags.keys() & {"region", "kafka"}:
        raise InvalidInputError("an aggregator takes neither --region nor the flags for Kafka")

    def asking(address: str, scope: str | None = None) -> list[Check]:
        run = partial(check_server, address, client_credentials(config), seconds, scope=scope)
        return [Check("server", f"the server at {address}", run, "read its log")]

    if not roles:
        unchecked = skipped("no server's settings are given", "run it with the server's --config and flags")
        return [
            Result("configuration", *unchecked),
            *run_checks(asking(server_address(server, config)), 3 * seconds),
        ]
    results = []
    for each in roles:
        examination = Examination(each, config, flags, seconds)
        further = []
        if server and is_named and each == roles[-1]:
            further = asking(server_address(server, None))
        elif examination.address:
            further = asking(examination.address, examination.scope)
        elif server and examination.is_running:
            further = asking(server_address(server, None), examination.scope)
        found = examination.run(further)
        if examination.is_running and not further:
            found.append(Result("server", *skipped(f"the {each} is running", "give --server to ask it too")))
        results += sorted(found, key=lambda it: _AREAS.index(it.check))
    return results
