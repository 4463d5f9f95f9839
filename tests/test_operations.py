"""Structs and messages are converted by their field names, so the two must agree."""

from datetime import UTC, date, datetime

import pytest
from google.protobuf.descriptor import FieldDescriptor
from msgspec import inspect

from lineage_mesh.api.analyses import OPERATIONS
from lineage_mesh.api.serving import parameters
from lineage_mesh.model.answers import Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Following
from lineage_mesh.model.requests import Level
from lineage_mesh.wire.questions import to_question

SCALARS = {
    inspect.StrType: {FieldDescriptor.TYPE_STRING},
    inspect.EnumType: {FieldDescriptor.TYPE_STRING},
    inspect.LiteralType: {FieldDescriptor.TYPE_STRING},
    inspect.BoolType: {FieldDescriptor.TYPE_BOOL},
    inspect.IntType: {FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_INT64},
    inspect.FloatType: {FieldDescriptor.TYPE_DOUBLE},
    inspect.DateTimeType: {FieldDescriptor.TYPE_MESSAGE},
}


def plain(info):
    return plain(info.type) if isinstance(info, inspect.Metadata) else info


def compare(struct, message, seen, is_request):
    if (struct.cls, message) in seen:
        return
    seen.add((struct.cls, message))
    fields, wired = {it.name: it for it in struct.fields}, dict(message.fields_by_name)
    if wired.pop("summary", None):
        fields = {name: it for name, it in fields.items() if name not in Summary.__struct_fields__}
    assert sorted(fields) == sorted(wired), message.full_name
    for name, field in fields.items():
        info, there = plain(field.type), wired[name]
        if isinstance(info, inspect.UnionType):
            [info] = [plain(it) for it in info.types if not isinstance(it, inspect.NoneType)]
            assert there.has_presence, f"{there.full_name} may be None, so it must be optional"
        elif is_request and not field.required and isinstance(field.default, str | int | float):
            assert there.has_presence or not field.default, f"{there.full_name} must be optional"
        if isinstance(info, inspect.DictType):
            info, there = plain(info.value_type), there.message_type.fields_by_name["value"]
        assert isinstance(info, inspect.VarTupleType) == there.is_repeated, there.full_name
        info = plain(info.item_type) if there.is_repeated else info
        if isinstance(info, inspect.StructType):
            compare(info, there.message_type, seen, is_request)
        else:
            assert there.type in SCALARS[type(info)], there.full_name


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda it: it.rpc.name)
def test_structs_and_messages_agree(operation):
    compare(inspect.type_info(operation.question), operation.rpc.request.DESCRIPTOR, set(), True)
    compare(inspect.type_info(operation.answer), operation.rpc.response.DESCRIPTOR, set(), False)
    assert operation.run.__doc__


class Asked(Following, frozen=True, kw_only=True):
    name: str
    keys: tuple[str, ...] = ()
    level: Level | None = None


def test_loose_values_make_a_question():
    given = {
        "name": "7",
        "keys": "pii",
        "depth": "2",
        "stale": "false",
        "as_of": date(2025, 3, 3),
        "limit": None,
    }
    expected = Asked(name="7", keys=("pii",), depth=2, stale=False, as_of=datetime(2025, 3, 3, tzinfo=UTC))
    assert to_question(Asked, given) == expected


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("name", None, "is required"),
        ("colour", "red", "is not a parameter"),
        ("limit", 0, "must be from 1 to 10000"),
        ("depth", "deep", "Expected `int"),
        ("as_of", "Tuesday", "is not an ISO 8601 time"),
        ("level", "row", "must be one of"),
    ],
)
def test_a_bad_value_is_named(field, value, reason):
    with pytest.raises(InvalidInputError, match=reason) as raised:
        to_question(Asked, {"name": "a", field: value})
    assert raised.value.field == field


def test_parameters_are_documented_without_references():
    schemas = {it["name"]: it["schema"] for it in parameters(Asked)}
    assert schemas["level"]["enum"] == ["column", "table"]
    assert schemas["keys"] == {"type": "array", "items": {"type": "string"}}
    assert schemas["limit"] == {"type": "integer", "default": 100}
