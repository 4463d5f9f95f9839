"""The limits under which a node parses SQL."""

from pydantic import BaseModel, ConfigDict, Field


class SqlSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    workers: int = Field(default=2, gt=0, le=256)
    max_script_mib: float = Field(default=16, gt=0)
    # Of processor time, so that a busy machine fails no statement.
    statement_seconds: float = Field(default=10, gt=0, le=86_400)
    cached_statements: int = Field(default=4096, ge=0)  # by each worker
    parse_facets: bool = True
