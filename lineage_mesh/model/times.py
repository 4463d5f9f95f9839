"""Instants are integers: microseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta

from lineage_mesh.model.errors import InvalidInputError

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
BEGINNING = -(2**63) + 1
FOREVER = 2**63 - 1
# The current graph is the graph as of the last instant there is.
LATEST = FOREVER - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(moment: datetime) -> int:
    """A time without a zone is UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(micros: int | None) -> datetime | None:
    """None for an open end."""
    if micros is None or not BEGINNING < micros < LATEST:
        return None
    return _EPOCH + timedelta(microseconds=micros)


def parse_time(text: str, field: str) -> datetime:
    """Reads ISO 8601. A date alone is its first instant."""
    # Java appends the zone's name in brackets.
    cleaned = text.strip().partition("[")[0].upper().removesuffix(" UTC")
    try:
        moment = datetime.fromisoformat(cleaned)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"{text[:80]!r} is not an ISO 8601 time such as 2025-04-01T10:00:00Z", field=field
        ) from None
