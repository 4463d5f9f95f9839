"""Every error that lineage-mesh raises on purpose.

LineageError
    InvalidInputError       HTTP 400, INVALID_ARGUMENT
        TooLargeError       HTTP 413, RESOURCE_EXHAUSTED
        AmbiguousNameError  HTTP 409, INVALID_ARGUMENT
    NotFoundError           HTTP 404, NOT_FOUND
    UnavailableError        HTTP 503, UNAVAILABLE; worth a retry
    ConfigError             a process cannot start as told
"""

from collections.abc import Sequence

from lineage_mesh.model.answers import Ref


class LineageError(Exception):
    """`field` is the part of the request at fault; `candidates` are the names that may have been meant."""

    code = "internal"

    def __init__(self, message: str, *, field: str | None = None, candidates: Sequence[Ref] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.candidates = tuple(candidates)

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInputError(LineageError):
    code = "invalid_input"


class TooLargeError(InvalidInputError):
    code = "too_large"


class AmbiguousNameError(InvalidInputError):
    code = "ambiguous"


class NotFoundError(LineageError):
    code = "not_found"


class UnavailableError(LineageError):
    code = "unavailable"


class ConfigError(LineageError):
    code = "config"
