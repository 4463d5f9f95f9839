"""What operators say about assets, jobs and edges. One struct is the request, the fact and the answer."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from lineage_mesh.model.answers import Summary
from lineage_mesh.model.questions import Dated, Paged

GLOBAL_NAMESPACE = "global"


class Kind(StrEnum):
    OWNER = "owner"
    TAG = "tag"
    UNTAG = "untag"
    SLA = "sla"
    WAIVER = "waiver"
    MASKING = "masking"
    BLOCK = "block"
    POLICY = "policy"
    DEPRECATE = "deprecate"
    RETIRE = "retire"
    EXPECT = "expect"
    ADD_EDGE = "add_edge"
    REMOVE_EDGE = "remove_edge"


class Named(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """An asset, a column or a job. A request may leave out what the graph can supply."""

    name: str
    column: str = ""
    namespace: str = ""
    region: str = ""

    @property
    def is_global(self) -> bool:
        return self.namespace == GLOBAL_NAMESPACE and not self.region

    def __str__(self) -> str:
        place = ", ".join(filter(None, (self.region, self.namespace)))
        return self.name + (f".{self.column}" if self.column else "") + (f" ({place})" if place else "")


class Annotation(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """`annotation_rules.FIELDS` says which fields each kind takes.

    It is stored as a map, so never rename a field. A reader quarantines one with a field that it does not
    know, as that may narrow what is said.
    """

    kind: Kind
    asset: Named | None = None  # of an edge, its target
    job: Named | None = None
    source: Named | None = None  # of an edge; of a waiver, the only asset or column whose changes it covers
    successor: Named | None = None
    owners: tuple[str, ...] = ()
    tag: str = ""
    value: str = ""
    deadline: str = ""  # HH:MM
    timezone: str = ""
    days: tuple[str, ...] = ()  # on which the deadline holds, from mon to sun; none means all
    max_age: str = ""  # a duration such as 6h
    expires: datetime | None = None
    function: str = ""
    region: str = ""  # of a policy, or a masking without asset and job: the only region whose data it is for
    allowed_regions: tuple[str, ...] = ()
    engine: str = ""
    every: str = ""  # a duration
    indirect: bool = False
    idle: str = ""  # a duration: only jobs that have not run for that long; it is not stored
    reason: str = ""
    since: datetime | None = None  # by default, when it is recorded

    @property
    def subject(self) -> Named | None:
        return self.asset or self.job

    @property
    def home(self) -> str:
        """The region whose node may say it. Empty where only an aggregator may."""
        return self.subject.region if self.subject else self.region


class AnnotationRecord(Struct, frozen=True, kw_only=True):
    """One version of an annotation."""

    id: str
    annotation: Annotation
    state: str  # active, expired, replaced, undone, or undo for the version that ended one
    author: str
    recorded: datetime
    recorded_by: str  # a region, or aggregator
    group: str = ""
    remark: str = ""


class AnnotationChange(Struct, frozen=True, kw_only=True):
    id: str
    action: str  # add, change or undo
    annotation: Annotation
    previous: Annotation | None = None
    remark: str = ""


class Annotate(Paged, frozen=True, kw_only=True):
    """Is applied whole or not at all. The page is that of the changes in the answer."""

    annotations: tuple[Annotation, ...] = ()
    undo: tuple[str, ...] = ()
    group: str = ""
    replace: bool = False  # undoes what the group has and `annotations` lacks
    reason: str = ""
    author: str = ""  # counts only where authentication is off
    dry_run: bool = False


class Annotated(Summary, frozen=True, kw_only=True):
    dry_run: bool
    added: int
    changed: int
    unchanged: int
    undone: int
    remarks: int
    changes: tuple[AnnotationChange, ...]
    next_offset: int | None = None


class ListAnnotations(Dated, frozen=True, kw_only=True):
    dataset: str | None = None
    job: str | None = None
    namespace: str | None = None
    region: str | None = None
    kinds: tuple[Kind, ...] = ()
    group: str | None = None
    author: str | None = None
    id: str | None = None
    history: bool = False


class AnnotationList(Summary, frozen=True, kw_only=True):
    annotations: tuple[AnnotationRecord, ...]
    total: int
    next_offset: int | None = None
