"""Every error that lineage-mesh raises on purpose.

LineageError
    InvalidInputError       HTTP 400, INVALID_ARGUMENT
        TooLargeError       HTTP 413, RESOURCE_EXHAUSTED
        AmbiguousNameError  HTTP 409, INVALID_ARGUMENT
        CursorLostError     HTTP 410, OUT_OF_RANGE
    NotFoundError           HTTP 404, NOT_FOUND
    UnauthenticatedError    HTTP 401, UNAUTHENTICATED
    ForbiddenError          HTTP 403, PERMISSION_DENIED
    UnavailableError        HTTP 503, UNAVAILABLE; worth a retry
        RateLimitedError    HTTP 429, UNAVAILABLE
    ConfigError             a process cannot start as told
"""

from collections.abc import Sequence
from typing import Self

from lineage_mesh.model.answers import Ref


class LineageError(Exception):
    """`field` is the part of the request at fault; `candidates` are the names that may have been meant."""

    code = "internal"

    def __init__(self, message: str, *, field: str | None = None, candidates: Sequence[Ref] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.candidates = tuple(candidates)

    def detached(self) -> Self:
        """For keeping as a value: its frames and causes would hold the input, in a cycle."""
        self.__traceback__ = self.__context__ = self.__cause__ = None
        return self

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInputError(LineageError):
    code = "invalid_input"


class TooLargeError(InvalidInputError):
    code = "too_large"


class AmbiguousNameError(InvalidInputError):
    code = "ambiguous"


class CursorLostError(InvalidInputError):
    code = "cursor_lost"


class NotFoundError(LineageError):
    code = "not_found"


class UnauthenticatedError(LineageError):
    code = "unauthenticated"


class ForbiddenError(LineageError):
    code = "forbidden"


SCOPE = (
    "scope"  # the field of an error, or of a receipt's problem, that is a write outside the caller's grants
)


class UnavailableError(LineageError):
    code = "unavailable"
    retry_seconds = 1.0


class RateLimitedError(UnavailableError):
    code = "rate_limited"


class ConfigError(LineageError):
    code = "config"
