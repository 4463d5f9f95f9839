"""An entry under `catalogs` in the catalog file. Back ends add their own keys in a subclass."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from lineage_mesh.api.settings import Region
from lineage_mesh.store.fold.catalog_entries import FILE


def _name(name: str) -> str:
    if name == FILE:
        raise ValueError(f"{FILE!r} stands for the catalog file itself; choose another")
    if not re.fullmatch(r"[\w.-]{1,63}", name):
        raise ValueError("use up to 63 letters, digits, dots, - and _")
    return name


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _anchored(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def matching(pattern: str, expected: str) -> AfterValidator:
    """The error does not repeat the value, which may hold a secret."""

    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"expected {expected}")
        return value

    return AfterValidator(check)


HttpUrl = Annotated[
    str, matching(r"https?://[\w.\[\]:-]+(/[^\s?#]*)?", "http(s)://HOST/PATH, without a password")
]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Seconds = Annotated[float, Field(gt=0, le=10**7)]
FilePath = Annotated[Path, AfterValidator(_anchored)]  # relative to the catalog file


class CatalogSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, AfterValidator(_name)]
    type: str
    region: Region
    namespace: Text  # under which jobs name its tables
    asked_by: Literal["aggregator", "node"] | None = None
    databases: Texts = ("*",)
    exclude_databases: Texts = ()
    scan: bool = True
    refresh_seconds: Seconds = 300.0
    timeout_seconds: Seconds = 30.0
    global_name_key: Text = "lineage.global_name"
    role_key: Text = "lineage.role"
    tag_prefix: Text = "tag."

    def selects(self, database: str) -> bool:
        def fits(globs: tuple[str, ...]) -> bool:
            return any(fnmatchcase(database.lower(), glob.lower()) for glob in globs)

        return fits(self.databases) and not fits(self.exclude_databases)
