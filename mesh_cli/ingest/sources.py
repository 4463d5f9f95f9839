"""Turns the command's arguments into the files to read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lineage_mesh.model.errors import InvalidInputError
from mesh_cli.ingest.report import Origin, Report

STANDARD_INPUT = "-"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class Source(NamedTuple):
    """`path` is None for standard input, and `size` for anything but a plain file."""

    label: str
    path: Path | None
    size: int | None
    in_folder: bool = False

    @property
    def named_as_json(self) -> bool:
        return self.label.lower().removesuffix(".gz").endswith(_JSON_SUFFIXES)


def find_sources(arguments: Iterable[str], report: Report) -> list[Source]:
    """Fails on a missing file before anything is sent. What a folder's walk leaves out goes in the report."""
    sources: list[Source] = []
    for argument in arguments:
        if argument == STANDARD_INPUT:
            sources.append(Source("<stdin>", None, None))
        elif os.path.isdir(argument):
            sources.extend(_folder_sources(Path(argument), report, set()))
        elif os.path.exists(argument):
            sources.append(_file_source(Path(argument), in_folder=False))
        else:
            raise InvalidInputError(f"no such file or folder: {_label(argument)}")
    return sources


def _folder_sources(folder: Path, report: Report, visited: set[Path]) -> Iterator[Source]:
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        report.reject(Origin(_label(folder)), f"cannot be read: {error.strerror}")
        return
    for path in entries:
        if path.name.startswith(".") or path.name.endswith("~"):
            report.skip(_label(path), "hidden or a backup")
        elif os.path.isdir(path) and path.resolve() in visited:
            report.skip(_label(path), "a folder that was already read")
        elif os.path.isdir(path):
            yield from _folder_sources(path, report, visited)
        elif os.path.exists(path) and not os.path.isfile(path):
            report.skip(_label(path), "not a plain file")
        else:
            yield _file_source(path, in_folder=True)


def _file_source(path: Path, *, in_folder: bool) -> Source:
    return Source(_label(path), path, os.path.getsize(path) if os.path.isfile(path) else None, in_folder)


def _label(path: Path | str) -> str:
    """A file's name need not be UTF-8, but the report must be."""
    return os.fsencode(path).decode(errors="backslashreplace")
