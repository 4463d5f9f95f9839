"""SQL scripts as messages. A query log has so many that the general conversion is too slow."""

from datetime import UTC

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.requests import SqlScript
from lineage_mesh.v1 import ingest_pb2

_FIELDS = SqlScript.__struct_fields__


def to_script_message(script: str | SqlScript) -> ingest_pb2.SqlScript:
    given = SqlScript(script) if isinstance(script, str) else script
    try:
        return ingest_pb2.SqlScript(**{name: getattr(given, name) for name in _FIELDS})
    except (AttributeError, TypeError, ValueError) as error:
        raise InvalidInputError(f"is not a usable SqlScript: {error}", field="scripts") from None


def from_script_message(message: ingest_pb2.SqlScript) -> SqlScript | InvalidInputError:
    fields = {field.name: value for field, value in message.ListFields()}
    try:
        time = fields["event_time"].ToDatetime(UTC) if "event_time" in fields else None
    except (ValueError, OverflowError):
        return InvalidInputError("is not between the years 1 and 9999", field="event_time")
    return SqlScript(
        **{**fields, "sql": message.sql, "variables": dict(message.variables), "event_time": time}
    )
