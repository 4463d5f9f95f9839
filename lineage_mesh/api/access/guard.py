"""The one check that every request passes, whatever its transport."""

from prometheus_client import CollectorRegistry, Counter

from lineage_mesh.api.access.audit import AuditLog
from lineage_mesh.api.access.limits import Rates, Turns
from lineage_mesh.api.access.meter import Meter
from lineage_mesh.api.access.rules import METRICS, RULES, Need
from lineage_mesh.api.access.tokens import Tokens
from lineage_mesh.api.access.visits import Changes, Visit
from lineage_mesh.api.metrics import start_at_zero
from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.model.access import AccessRole, Caller
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import ForbiddenError, RateLimitedError, UnauthenticatedError, UnavailableError

_REFUSALS = (UnauthenticatedError, ForbiddenError, RateLimitedError, UnavailableError)
_ROLES = {Need.INGEST: AccessRole.INGEST, Need.READ: AccessRole.READ, Need.ADMIN: AccessRole.ADMIN}


class Guard:
    """`region` is a node's own, and None on an aggregator."""

    def __init__(self, settings: ServerSettings, region: str | None, registry: CollectorRegistry) -> None:
        auth, sensitivity = settings.auth, settings.auth.sensitivity.rules
        self.limits = settings.limits
        self.queries = Turns(self.limits.queries, "queries", self.limits.query_wait_seconds)
        self.rules = {**RULES, METRICS: Need.NOTHING} if auth.open_metrics else RULES
        self._region = region
        self._authenticates = auth.enabled
        self._tokens = Tokens(auth.tokens_file, sensitivity) if auth.tokens_file else None
        self._issuers = None
        if auth.oidc:
            from lineage_mesh.api.access.oidc import Issuers  # slow to import

            self._issuers = Issuers(auth.oidc, sensitivity)
        self._rates = Rates(self.limits.burst_seconds)
        self._refused = Counter(
            "lineage_refused_requests", "Requests turned away at the door.", ["error"], registry=registry
        )
        start_at_zero(self._refused, [it.code for it in _REFUSALS])
        self.meter = Meter()
        registry.register(self.meter)
        self._audit = AuditLog(settings.audit.log_file, settings.audit) if settings.audit.log_file else None
        # While this is false, a transport need make no `Visit`.
        self.is_active = bool(auth.enabled or self._audit or self.limits.requests_per_second)

    def close(self) -> None:
        if self._audit:
            self._audit.close()

    def problems(self) -> list[Gap]:
        found = self._issuers.problems() if self._issuers else []
        if self._tokens and self._tokens.file.refusal:
            found.append(Gap("tokens_refused", self._tokens.file.refusal))
        if self._audit and self._audit.failure:
            found.append(Gap("audit_failing", self._audit.failure))
        return found

    async def admit(self, visit: Visit) -> None:
        """Gives the visit its caller, or raises. A stream asks again for each message."""
        need = self.rules.get(visit.operation)
        if need == Need.NOTHING:
            return
        if self._audit:
            self._audit.require_room()
            if need in (Need.INGEST, Need.ADMIN):
                visit.changes = Changes()
        rate = self.limits.requests_per_second
        if self._authenticates:
            caller = visit.caller = await self._identify(visit)
            self._authorize(caller, need, visit.operation)
            if rate := caller.requests_per_second or rate:
                self._rates.spend((caller.via, caller.name), rate)
        elif rate:
            self._rates.spend(("", visit.certificate[0] if visit.certificate else visit.peer), rate)

    async def confirm(self, visit: Visit) -> None:
        """Gives a visit that lasts its caller as of now, or raises. It counts as no further request."""
        if self._authenticates:
            visit.caller = await self._identify(visit)
            self._authorize(visit.caller, self.rules.get(visit.operation), visit.operation)

    def count_refusal(self, code: str) -> None:
        self._refused.labels(code).inc()

    def record(self, visit: Visit) -> None:
        need = self.rules.get(visit.operation)
        if self._audit and need != Need.NOTHING and not visit.is_recorded:
            self._audit.record(visit, need)
        visit.is_recorded = True

    async def _identify(self, visit: Visit) -> Caller:
        if not visit.authorization:
            if self._tokens and (holder := self._tokens.of_certificate(visit.certificate)):
                return holder
            raise UnauthenticatedError("this server needs a token, sent as Authorization: Bearer TOKEN")
        scheme, _, token = visit.authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise UnauthenticatedError("must be Bearer TOKEN", field="Authorization")
        if self._tokens and (holder := self._tokens.of_token(token)):
            return holder
        if self._issuers and token.count(".") == 2:
            return await self._issuers.of_token(token)
        raise UnauthenticatedError("the token is not one that this server knows; it may have been revoked")

    def _authorize(self, caller: Caller, need: Need | None, operation: str) -> None:
        if need is None:
            raise ForbiddenError(
                f"no rule lets anyone call {operation[:200]}; /openapi.json and reflection list what there is"
            )
        if need != Need.IDENTITY and not caller.holds(_ROLES[need], self._region):
            everywhere = " for all regions" if need == Need.ADMIN else ""
            where = f" in region {self._region}" if self._region else everywhere
            raise ForbiddenError(f"{caller.name} does not have the role {need}{where}")
