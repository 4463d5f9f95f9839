"""Makes a request to annotate from a caller's loose values."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from lineage_mesh.model.annotation_rules import NAMES
from lineage_mesh.model.annotations import Annotate, Annotation
from lineage_mesh.model.times import parse_time
from lineage_mesh.wire.questions import to_question


def to_request(annotations: Iterable[Annotation | Mapping[str, Any]], options: Mapping[str, Any]) -> Annotate:
    given = [_tightened(each, f"annotations[{index}]") for index, each in enumerate(annotations)]
    return to_question(Annotate, {**options, "annotations": given})


def _tightened(annotation: Annotation | Mapping[str, Any], place: str) -> dict[str, Any]:
    """A text may stand for a name or a list, and a time may be any ISO 8601 text."""
    fields = msgspec.structs.asdict(annotation) if isinstance(annotation, Annotation) else dict(annotation)
    for name, value in fields.items():
        if name in ("expires", "since") and value is not None:
            fields[name] = parse_time(str(value), f"{place}.{name}")
        elif name in NAMES and isinstance(value, str):
            fields[name] = {"name": value}
        elif name in ("owners", "allowed_regions", "days") and isinstance(value, str):
            fields[name] = (value,)
    return fields
