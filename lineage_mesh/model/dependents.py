"""Who depends on a region from outside it. changes.proto explains each field."""

from lineage_mesh.model.impact import Kind
from lineage_mesh.model.questions import Dated, check_range


class DependentsQuestion(Dated, frozen=True, kw_only=True):
    region: str
    depth: int | None = None
    kind: tuple[Kind, ...] = ()
    calls: bool = True
    in_region: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("depth", self.depth, 1)
