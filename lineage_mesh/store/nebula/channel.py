"""One login on one connection to a graphd. The only module that uses nebula3."""

import contextlib
import ssl
from typing import Protocol

from nebula3.Config import SSL_config
from nebula3.Exception import AuthFailedException
from nebula3.gclient.net.Connection import Connection

from lineage_mesh.store.nebula.errors import NebulaError, UnreachableError
from lineage_mesh.store.nebula.target import Address, Target, Tls


class Channel(Protocol):
    """For one thread at a time."""

    def execute(self, statement: str) -> bytes:
        """The server's reply, in JSON."""

    def close(self) -> None: ...


class GraphdChannel:
    """nebula3 raises many unrelated exception types for a broken connection, hence the wide catches."""

    def __init__(self, target: Target, address: Address) -> None:
        self._address = address
        self._connection = Connection()
        self._broken = False
        tls = _ssl_config(target.tls) if target.tls else None
        try:
            self._connection.open_SSL(*address, max(1, int(target.timeout_seconds * 1000)), tls)
            self._session = self._connection.authenticate(target.user, target.password).get_session_id()
        except AuthFailedException as error:
            self._connection.close()
            reason = error.args[0].decode(errors="replace") if error.args[0] else "no reason given"
            raise NebulaError(f"NebulaGraph at {address} refused the login: {reason}") from None
        except Exception as error:
            self._connection.close()
            raise self._unreachable(error) from None

    def execute(self, statement: str) -> bytes:
        try:
            reply: bytes = self._connection.execute_json(self._session, statement.encode())
        except Exception as error:
            self._broken = True
            raise self._unreachable(error) from None
        return reply

    def close(self) -> None:
        if not self._broken:
            with contextlib.suppress(Exception):
                self._connection.signout(self._session)
        self._connection.close()

    def _unreachable(self, error: Exception) -> UnreachableError:
        cause = getattr(error, "message", None) or str(error) or type(error).__name__
        return UnreachableError(f"cannot reach NebulaGraph at {self._address}: {cause}")


def _ssl_config(tls: Tls) -> object:
    """nebula3's defaults verify nothing."""
    config = SSL_config()
    config.cert_reqs = ssl.CERT_REQUIRED
    config.ca_certs = str(tls.ca_file)
    config.verify_name = tls.server_name or True
    config.certfile = tls.cert_file and str(tls.cert_file)
    config.keyfile = tls.key_file and str(tls.key_file)
    return config
