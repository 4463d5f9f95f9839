"""Who may do what: roles, the grants that scope them, and the levels of sensitivity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from lineage_mesh.model.facts import Tags
from lineage_mesh.model.names import column_key, place_of

NO_LEVEL = -1
ANY_LEVEL = 127
DENIALS = ("false", "no", "0", "none")  # values by which a tag says that it does not apply


class AccessRole(StrEnum):
    INGEST = "ingest"
    READ = "read"
    ADMIN = "admin"  # includes the other two


@dataclass(frozen=True)
class Sensitivity:
    """How tags give an asset a level, which is an index into `levels`. All texts are in lower case."""

    levels: tuple[str, ...]
    unlabelled: int
    keys: tuple[str, ...]  # of the tags whose value is a level
    implied: tuple[tuple[str, int], ...]  # tags that stand for a level

    def labels(self, tags: Tags | None) -> Iterator[tuple[tuple[str, str], int]]:
        """((key, column), level) of the tags that bear on it. A value that is no level is the highest."""
        for key, value, column in tags or ():
            key, value = key.strip().lower(), value.strip().lower()
            subject = (key, column_key(column or ""))
            if key in self.keys:
                yield subject, self.levels.index(value) if value in self.levels else len(self.levels) - 1
            for implying, level in self.implied:
                if key == implying:
                    yield subject, NO_LEVEL if value in DENIALS else level


@dataclass(frozen=True)
class Grant:
    """None is no limit. In a namespace, * stands for any text."""

    role: AccessRole
    regions: tuple[str, ...] | None = None
    namespaces: tuple[str, ...] | None = None
    level: int = ANY_LEVEL

    def covers_region(self, region: str) -> bool:
        return self.regions is None or region in self.regions

    def covers(self, region: str, namespace: str) -> bool:
        if not self.covers_region(region):
            return False
        # What follows a # is the job within which alone a name means something.
        return self.namespaces is None or bool(
            self._pattern.fullmatch(place_of(namespace.partition("#")[0]).namespace)
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        given = self.namespaces or ()
        # As written too, since a * may stand for the port that the normal form adds.
        normal = {*(place_of(each).namespace for each in given), *(each for each in given if "*" in each)}
        return re.compile("|".join(".*".join(map(re.escape, each.split("*"))) for each in normal), re.S)


@dataclass(frozen=True)
class Scope:
    """The assets that any of some grants covers."""

    grants: tuple[Grant, ...]
    sensitivity: Sensitivity

    def ceiling(self, region: str, namespace: str) -> int:
        """The highest level that it covers there, or NO_LEVEL."""
        return max((each.level for each in self.grants if each.covers(region, namespace)), default=NO_LEVEL)

    def covers_region(self, region: str) -> bool:
        return any(each.covers_region(region) for each in self.grants)

    @property
    def limits_levels(self) -> bool:
        return any(each.level != ANY_LEVEL for each in self.grants)


@dataclass(frozen=True)
class Caller:
    """`via` is how it proved who it is: token, certificate, or the URL of an issuer."""

    name: str
    via: str
    grants: tuple[Grant, ...]
    sensitivity: Sensitivity
    requests_per_second: float | None = None

    def holds(self, role: AccessRole, region: str | None) -> bool:
        """On a node of that region; with None, on an aggregator, which only a worldwide admin runs."""
        grants = self._grants(role)
        if region is not None:
            return any(each.covers_region(region) for each in grants)
        return any(role != AccessRole.ADMIN or each.regions is None for each in grants)

    @cached_property
    def reads(self) -> Scope | None:
        """None is everything."""
        return self._scope(AccessRole.READ)

    @cached_property
    def writes(self) -> Scope | None:
        return self._scope(AccessRole.INGEST)

    def _grants(self, role: AccessRole) -> tuple[Grant, ...]:
        return tuple(each for each in self.grants if each.role in (role, AccessRole.ADMIN))

    def _scope(self, role: AccessRole) -> Scope | None:
        grants = self._grants(role)
        return None if any(each == Grant(each.role) for each in grants) else Scope(grants, self.sensitivity)
