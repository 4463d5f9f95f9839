"""The [retention] table: what stays in the data folder, and where the rest goes."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

_DAYS_A_YEAR = 365.25


def _bucket_url(url: str) -> str:
    if not re.fullmatch(r"s3://[a-z0-9][a-z0-9._-]+(/[^?#\s]*)?", url):
        raise ValueError("expected s3://BUCKET or s3://BUCKET/PREFIX; a folder goes in archive_dir")
    return url


def _endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://[^/@\s]+(/[^?#\s]*)?", url):
        raise ValueError("expected http://HOST:PORT or https://HOST, without credentials")
    return url


class RetentionSettings(BaseModel):
    """Without an archive, nothing moves and nothing is deleted."""

    model_config = ConfigDict(extra="forbid")

    archive_dir: Path | None = None
    archive_url: Annotated[str, AfterValidator(_bucket_url)] | None = None
    s3_endpoint: Annotated[str, AfterValidator(_endpoint)] | None = None
    s3_region: str | None = None
    hot_days: float = Field(default=90, ge=0, le=365_000)
    keep_years: float = Field(default=7, gt=0, le=1000)
    every_hours: float = Field(default=24, gt=0, le=10_000)

    @property
    def has_archive(self) -> bool:
        return bool(self.archive_dir or self.archive_url)

    @property
    def keep_days(self) -> float:
        return self.keep_years * _DAYS_A_YEAR

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.archive_dir and self.archive_url:
            raise ValueError("set archive_dir or archive_url, not both")
        if (self.s3_endpoint or self.s3_region) and not self.archive_url:
            raise ValueError("s3_endpoint and s3_region need archive_url")
        if self.archive_dir and "s3:" in self.archive_dir.parts:
            raise ValueError("archive_dir is a folder; a bucket goes in archive_url")
        if self.keep_days < self.hot_days:
            raise ValueError("keep_years must not be shorter than hot_days")
        return self
