"""An OpenID Connect issuer on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


class Issuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Documents)
        self.url = self.name = f"http://127.0.0.1:{self.server_port}"
        self.keys = {"ec": new_key(), "rsa": rsa.generate_private_key(65537, 2048)}
        self.is_up, self.fetches = True, 0

    def token(self, kid="ec", algorithm="ES256", key=None, **claims):
        claims = {"iss": self.url, "aud": "mesh", "sub": "ann", "exp": time.time() + 600, **claims}
        given = {name: value for name, value in claims.items() if value is not None}
        signing = None if algorithm == "none" else key or self.keys[kid]
        return jwt.encode(given, signing, algorithm, {"kid": kid})


class Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server
        document = {"issuer": issuer.name, "jwks_uri": f"{issuer.url}/keys"}
        if self.path == "/keys":
            issuer.fetches += 1
            document = {"keys": [public(kid, key) for kid, key in issuer.keys.copy().items()]}
        self.send_response(200 if issuer.is_up else 500)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


def public(kid, key):
    algorithm = jwt.get_algorithm_by_name("RS256" if kid == "rsa" else "ES256")
    return {**algorithm.to_jwk(key.public_key(), as_dict=True), "kid": kid}


@contextmanager
def serving_issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
