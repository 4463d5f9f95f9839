"""What collectors share: checking input, building derivations, and packing facts for the journal."""

import json
import re
import threading
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import (
    WHOLE,
    AssetDescription,
    Content,
    Derivation,
    Doubt,
    Name,
    Observation,
    Transform,
    addressed,
    encode,
)
from lineage_mesh.model.names import MAX_NAME_LENGTH
from lineage_mesh.model.subgraph import SUBTYPE_SEPARATOR
from lineage_mesh.model.times import DAY
from lineage_mesh.store.journal import Entry, RawEvent
from regional_node.collectors.privacy import without_credentials, without_values

T = TypeVar("T")
_SUBTYPES = {"group_by": "group", "conditional": "condition"}
_per_thread = threading.local()


class Packed(NamedTuple):
    """Content, ready for the journal."""

    id: bytes
    body: bytes


class Remark(NamedTuple):
    field: str
    reason: str


def pack(content: Content) -> Packed:
    content = addressed(content)
    return Packed(content.id, encode(content))


def bare_description(name: Name) -> Packed:
    return pack(AssetDescription(b"", name))


def compress(raw: bytes) -> bytes:
    if not hasattr(_per_thread, "compressor"):
        _per_thread.compressor = zstandard.ZstdCompressor(1)
    compressed: bytes = _per_thread.compressor.compress(raw)
    return compressed


def to_entry(fact: Observation, contents: Iterable[Packed], raw: bytes, raw_format: str) -> Entry:
    event = RawEvent(fact.origin, raw_format, fact.event_time, fact.recorded_time, compress(raw))
    return Entry([encode(fact)], dict(contents), event)


def clamp(event_time: int, now: int, field: str, remarks: list[Remark]) -> int:
    """An event from the far future would stay current for ever."""
    if event_time <= now + DAY:
        return event_time
    remarks.append(Remark(field, "is more than a day ahead; the time of arrival is used instead"))
    return now


def checked_text(text: str, field: str) -> str:
    if not text.strip():
        raise InvalidInputError("is empty", field=field)
    if len(text) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"is longer than {MAX_NAME_LENGTH} characters", field=field)
    return text


def checked_name(namespace: str, name: str, field: str) -> Name:
    namespace = without_credentials(checked_text(namespace, f"{field}.namespace"))
    name = without_values(checked_text(name, f"{field}.name"), namespace)
    return Name(checked_text(namespace, f"{field}.namespace"), checked_text(name, f"{field}.name"))


def subtype(text: str) -> str:
    lowered = text.strip().lower().replace(SUBTYPE_SEPARATOR, " ")[:64]
    return _SUBTYPES.get(lowered, lowered)


def parse(data: bytes | msgspec.Raw, decoder: "msgspec.json.Decoder[T]", field: str) -> T:
    """Raises InvalidInputError that names the place. `field` is what to call the top."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return decoder.decode(_without_constants(bytes(data)))
    except msgspec.ValidationError as error:
        raise invalid(error, field) from None
    except RecursionError:
        raise InvalidInputError("is nested too deeply", field=field or "event") from None
    except ValueError as error:
        raise InvalidInputError(f"is not valid JSON: {error}", field=field or "event") from None


def invalid(error: msgspec.ValidationError, field: str) -> InvalidInputError:
    reason, _, path = str(error).replace("`", "").partition(" - at $")
    if missing := re.fullmatch("Object (missing required|contains unknown) field (.*)", reason, re.S):
        path += f".{missing[2][:100]}"
        reason = "is required" if missing[1] == "missing required" else "is not a known field"
    reason = reason[:1].lower() + reason[1:].replace(" | null", "").replace("str", "string")
    return InvalidInputError(reason, field=(field + path).lstrip(".") or "event")


def _without_constants(data: bytes) -> bytes:
    """Python writes NaN and Infinity into JSON, and Java half of a cut emoji; neither may cost an event."""
    value: Any = json.loads(data, parse_constant=lambda _: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


class Doubted(NamedTuple):
    """A `Doubt` by names."""

    reason: str
    subject: str
    sources: frozenset[Name] = frozenset()
    columns: tuple[str, ...] = ()
    target: str | None = None


class DerivationBuilder:
    """Gathers edges in any order and gives them one canonical form."""

    def __init__(self, output: Name) -> None:
        self.output = output
        self.sources: set[Name] = set()
        self.edges: set[tuple[Name, str | None, str | None, Transform]] = set()  # None is the whole asset
        self.sourceless: set[str] = set()
        self.uncovered: set[str] = set()
        self.schema_unknown = False
        self.exact = False
        self.doubts: set[Doubted] = set()

    def add(self, source: Name, source_column: str | None, target_column: str | None, how: Transform) -> None:
        self.sources.add(source)
        self.edges.add((source, source_column, target_column, how))

    def build(self, *, exclusive: bool) -> Packed:
        columns = {edge[1] for edge in self.edges} | {edge[2] for edge in self.edges}
        columns.update(name for doubt in self.doubts for name in (*doubt.columns, doubt.target))
        names = sorted({*self.sourceless, *self.uncovered, *(name for name in columns if name is not None)})
        sources, transforms = sorted(self.sources), sorted({edge[3] for edge in self.edges})
        column: dict[str | None, int] = {None: WHOLE, **{name: index for index, name in enumerate(names)}}
        source = {name: index for index, name in enumerate(sources)}
        how = {transform: index for index, transform in enumerate(transforms)}
        rows = sorted([(source[s], column[left], column[right], how[t]) for s, left, right, t in self.edges])
        doubts = (
            Doubt(
                doubt.reason,
                doubt.subject,
                tuple(sorted(source[name] for name in doubt.sources)),
                tuple(column[name] for name in doubt.columns),
                column[doubt.target],
            )
            for doubt in self.doubts
        )
        derivation = Derivation(
            b"",
            self.output,
            tuple(sources),
            tuple(names),
            tuple(transforms),
            tuple(chain.from_iterable(rows)),
            exclusive,
            tuple(sorted(column[name] for name in self.sourceless)),
            tuple(sorted(column[name] for name in self.uncovered)),
            self.schema_unknown,
            self.exact,
            tuple(sorted(doubts)),
        )
        return pack(derivation)
