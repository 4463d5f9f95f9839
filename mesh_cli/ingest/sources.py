"""Turns the command's arguments into the files to read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.wire.exports import ABOUT_SUFFIX
from mesh_cli.ingest.dbt_project import PROJECT_FILE, artifacts_of, is_by_product
from mesh_cli.ingest.report import Origin, Report

STANDARD_INPUT = "-"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class Source(NamedTuple):
    """`path` is None for standard input, and `size` for anything but a plain file."""

    label: str
    path: Path | None
    size: int | None
    root: Path | None = None  # the folder that was asked for, if the file was found in one

    @property
    def in_folder(self) -> bool:
        return self.root is not None

    @property
    def named_as_json(self) -> bool:
        return self.label.lower().removesuffix(".gz").endswith(_JSON_SUFFIXES)


def find_sources(arguments: Iterable[str], report: Report) -> list[Source]:
    """Fails on a missing file before anything is sent. What a folder's walk leaves out goes in the report."""
    sources: list[Source] = []
    arguments = list(arguments)
    manifests = {Path(each).parent for each in arguments if Path(each).name == "manifest.json"}
    for argument in arguments:
        if Path(argument).parent in manifests and is_by_product(Path(argument)):
            continue  # as from target/*
        if argument != STANDARD_INPUT and os.path.isdir(argument):
            sources.extend(_folder_sources(Path(argument), Path(argument), report, set()))
        else:
            sources.append(named_source(argument))
    return sources


def named_source(argument: str) -> Source:
    if argument == STANDARD_INPUT:
        return Source("<stdin>", None, None)
    if not os.path.exists(argument):
        raise InvalidInputError(f"no such file or folder: {label_of(argument)}")
    return _file_source(Path(argument), None)


def _folder_sources(folder: Path, root: Path, report: Report, visited: set[Path]) -> Iterator[Source]:
    visited.add(folder.resolve())
    if os.path.isfile(folder / PROJECT_FILE):
        yield from _project_sources(folder, root, report)
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        report.reject(Origin(label_of(folder)), f"cannot be read: {error.strerror}")
        return
    for path in entries:
        if path.name.startswith(".") or path.name.endswith("~"):
            report.skip(label_of(path), "hidden or a backup")
        elif path.name.endswith(ABOUT_SUFFIX):
            report.skip(label_of(path), "the summary of an export")
        elif is_by_product(path):
            continue
        elif os.path.isdir(path) and path.resolve() in visited:
            report.skip(label_of(path), "a folder that was already read")
        elif os.path.isdir(path):
            yield from _folder_sources(path, root, report, visited)
        elif os.path.exists(path) and not os.path.isfile(path):
            report.skip(label_of(path), "not a plain file")
        else:
            yield _file_source(path, root)


def _project_sources(project: Path, root: Path, report: Report) -> Iterator[Source]:
    """The SQL files of a dbt project are templates. Its artifacts are read, and any events saved in it."""
    paths = [*sorted(filter(os.path.isfile, project.glob("*.jsonl"))), *artifacts_of(project)]
    reason = "a dbt project with no manifest; run dbt compile or dbt build in it"
    if not paths and project == root:
        report.reject(Origin(label_of(project)), reason)
    else:
        report.skip(label_of(project), "the rest of a dbt project" if paths else reason)
    return (_file_source(path, root) for path in paths)


def _file_source(path: Path, root: Path | None) -> Source:
    return Source(label_of(path), path, os.path.getsize(path) if os.path.isfile(path) else None, root)


def label_of(path: Path | str) -> str:
    """A file's name need not be UTF-8, but the report must be."""
    return os.fsencode(path).decode(errors="backslashreplace")
