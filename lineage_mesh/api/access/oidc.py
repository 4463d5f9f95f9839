"""JWTs from OpenID Connect issuers."""

import asyncio
import json
import math
import ssl
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import httpx
import jwt
import structlog

from lineage_mesh.api.access.settings import IssuerSettings, is_loopback, trusted_url
from lineage_mesh.api.access.tokens import token_hash
from lineage_mesh.model.access import Caller, Sensitivity
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import ConfigError, UnauthenticatedError, UnavailableError

_FETCH_SECONDS = 5
_DOCUMENT_BYTES = 1 << 20
# Anyone can send a token with an unknown key, and the issuer must not be asked for each.
_REST_SECONDS = 2.0
# How long keys outlast an issuer that does not answer.
_KEEP_SECONDS = 24 * 3600
_REMEMBERED_TOKENS = 10_000

log = structlog.get_logger()


class _Keys:
    """An issuer's signing keys, fetched when first needed."""

    def __init__(self, settings: IssuerSettings) -> None:
        self._settings = settings
        try:
            self._trust = ssl.create_default_context(cafile=settings.ca_file)
        except OSError as error:
            raise ConfigError(f"auth.oidc: cannot load {settings.ca_file}: {error.strerror}") from None
        self._keys: list[dict[str, Any]] = []
        self._fetched = self._tried = -math.inf
        self._fetching: asyncio.Task[None] | None = None
        self.failure: str | None = None

    def current(self) -> list[dict[str, Any]]:
        """The same list for as long as they are the same. It never waits for the issuer."""
        age = time.monotonic() - self._fetched
        if age > self._settings.refresh_seconds:
            self._refresh()
        if self._keys and age > max(_KEEP_SECONDS, 2 * self._settings.refresh_seconds):
            self._keys = []
        return self._keys

    async def named(self, key_id: object) -> list[dict[str, Any]]:
        def fitting() -> list[dict[str, Any]]:
            return [key for key in self.current() if key_id in (None, key.get("kid"))]

        if not fitting() and (fetching := self._refresh()):
            await asyncio.shield(fetching)
        if not fitting() and self.failure:
            raise UnavailableError(
                f"the keys of {self._settings.issuer} cannot be fetched; try again shortly"
            )
        return fitting()

    def _refresh(self) -> asyncio.Task[None] | None:
        rest = min(_REST_SECONDS, self._settings.refresh_seconds)
        if self._fetching is None and time.monotonic() - self._tried >= rest:
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                listed = (await self._get(self._settings.jwks_url or await self._discover())).get("keys")
            if not isinstance(listed, list):
                raise ValueError("its key set has no list of keys")
            keys = [key for key in listed if isinstance(key, dict) and key.get("use", "sig") == "sig"]
            self._keys = self._keys if keys == self._keys else keys
            self._fetched, self.failure = time.monotonic(), None
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
            self.failure = str(error) or type(error).__name__
            log.warning("issuer_unavailable", issuer=self._settings.issuer, cause=self.failure)
        finally:
            self._tried, self._fetching = time.monotonic(), None

    async def _discover(self) -> str:
        issuer = self._settings.issuer
        document = await self._get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        if document.get("issuer") != issuer:
            raise ValueError(f"it calls itself {str(document.get('issuer'))[:200]!r}")
        try:
            return trusted_url(str(document.get("jwks_uri")))
        except ValueError as error:
            raise ValueError(f"its jwks_uri {error}") from None

    async def _get(self, url: str) -> dict[str, Any]:
        may_use_proxy = not is_loopback(httpx.URL(url).host)
        body = b""
        async with (
            httpx.AsyncClient(verify=self._trust, trust_env=may_use_proxy) as client,
            client.stream("GET", url) as response,
        ):
            if response.status_code != 200:
                raise ValueError(f"{url} answered {response.status_code}")
            async for piece in response.aiter_bytes():
                if len(body := body + piece) > _DOCUMENT_BYTES:
                    raise ValueError(f"{url} answered with over 1 MiB")
        document = json.loads(body)
        if not isinstance(document, dict):
            raise ValueError(f"{url} did not answer with a JSON object")
        return document


async def why_no_keys(issuer: IssuerSettings) -> str | None:
    keys = _Keys(issuer)
    try:
        return None if await keys.named(None) else "it lists no signing key"
    except UnavailableError:
        return keys.failure


class _Verified(NamedTuple):
    caller: Caller
    expires: float
    keys: list[dict[str, Any]]  # the issuer's at the time


class Issuers:
    def __init__(self, issuers: Sequence[IssuerSettings], sensitivity: Sensitivity) -> None:
        self._issuers = {each.issuer: (each, _Keys(each)) for each in issuers}
        self._sensitivity = sensitivity
        self._verified: dict[str, _Verified] = {}

    def problems(self) -> list[Gap]:
        failures = ((issuer, keys.failure) for issuer, (_, keys) in self._issuers.items())
        return [Gap("issuer_unavailable", f"{issuer}: {failure}") for issuer, failure in failures if failure]

    async def of_token(self, token: str) -> Caller:
        """A signature is checked once, and again if the issuer's keys change."""
        key = token_hash(token)
        known = self._verified.get(key)
        if (
            known
            and time.time() < known.expires
            and known.keys is self._issuers[known.caller.via][1].current()
        ):
            return known.caller
        try:
            verified = await self._verify(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            cause = str(error)[:200] if isinstance(error, jwt.PyJWTError) else "it is malformed"
            raise UnauthenticatedError(f"the JWT is not valid: {cause}") from None
        if len(self._verified) >= _REMEMBERED_TOKENS:
            self._verified.clear()
        self._verified[key] = verified
        return verified.caller

    async def _verify(self, token: str) -> _Verified:
        unverified = jwt.decode_complete(token, options={"verify_signature": False})
        issuer, algorithm = unverified["payload"].get("iss"), unverified["header"].get("alg")
        if issuer not in self._issuers:
            raise jwt.InvalidIssuerError("its issuer is not one that this server trusts")
        settings, keys = self._issuers[issuer]
        if algorithm not in settings.algorithms:
            raise jwt.InvalidAlgorithmError(f"its algorithm is not {' or '.join(settings.algorithms)}")
        refusal = jwt.PyJWTError("the issuer has no such key")
        for key in await keys.named(unverified["header"].get("kid")):
            if key.get("alg", algorithm) != algorithm:
                continue
            try:
                claims = jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    [algorithm],
                    audience=settings.audience,
                    issuer=issuer,
                    leeway=settings.leeway_seconds,
                    options={"require": ["exp", "aud"]},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                refusal = jwt.PyJWTError("its signature is not the issuer's")
                continue
            expires = float(claims["exp"]) + settings.leeway_seconds
            return _Verified(self._caller(settings, claims), expires, keys.current())
        raise refusal

    def _caller(self, settings: IssuerSettings, claims: Mapping[str, Any]) -> Caller:
        names = _values(claims, settings.name_claim)
        if not names:
            raise jwt.MissingRequiredClaimError(settings.name_claim)
        rules = (rule for rule in settings.rules if rule.value in _values(claims, rule.claim))
        grants = dict.fromkeys(each.grant(self._sensitivity) for rule in rules for each in rule.grants)
        return Caller(names[0][:256], settings.issuer, tuple(grants), self._sensitivity)


def _values(claims: Mapping[str, Any], name: str) -> list[str]:
    """Of the claim with that very name, or else at that path with dots."""
    value: Any = claims
    for step in [name] if name in claims else name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, str) and name in ("scope", "scp"):
        return value.split()
    values = value if isinstance(value, list) else [value]
    return [it if isinstance(it, str) else json.dumps(it) for it in values if isinstance(it, str | int)]
