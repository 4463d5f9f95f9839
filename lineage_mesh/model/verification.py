"""What `verify` answers. proto/ explains each field."""

from msgspec import Struct

DEFAULT_VERIFY_SECONDS = 30.0
MAX_VERIFY_SECONDS = 3600.0


class RegionVerification(Struct, frozen=True):
    region: str
    state: str
    detail: str = ""
    nodes: int = 0
    logs: int = 0
    head: int = 0
    position: int = 0


class Verification(Struct, frozen=True):
    """Whether the aggregator holds, and shows, all that each region's nodes hold."""

    ok: bool
    deep: bool
    regions: tuple[RegionVerification, ...]
