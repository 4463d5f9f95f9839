"""What the loaders run: each answers many keys from one view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lineage_mesh.analysis import browsing
from lineage_mesh.analysis.browsing import NamedAsset, writers_of
from lineage_mesh.analysis.run_history import READING, WRITING, PastRun, run_history
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.names import column_key
from lineage_mesh.model.questions import Paged


class Listing(NamedTuple):
    """A page, and a stand-in for the whole list."""

    rows: range
    page: Sequence[NamedAsset]


class RunsWanted(NamedTuple):
    job: JobRef
    since: int
    until: int
    state: str | None
    paged: Paged


def listing(view: View, assets: Sequence[int], paged: Paged) -> Listing:
    return Listing(range(len(assets)), browsing.name_assets(view, paged.page(assets)))


def outlines(view: View, assets: Sequence[int]) -> list[dict[str, Any]]:
    """With the columns by their keys."""
    found = browsing.outline_assets(view, assets)
    return [each | {"columns": {column_key(it.name): it for it in each["columns"]}} for each in found]


def copies(view: View, assets: Sequence[int]) -> list[list[NamedAsset]]:
    return [
        browsing.name_assets(view, [it for it in view.snapshot.copies(one) if it != one]) for one in assets
    ]


def writers(view: View, assets: Sequence[int]) -> list[list[JobRef]]:
    return browsing.users_of(view, assets, WRITING)


def readers(view: View, assets: Sequence[int]) -> list[list[JobRef]]:
    return browsing.users_of(view, assets, READING)


def job_ends(view: View, keys: Sequence[tuple[JobRef, bool, Paged]]) -> list[Listing]:
    found = browsing.ends_of(view, [key[:2] for key in keys])
    return [listing(view, assets, key[2]) for assets, key in zip(found, keys, strict=True)]


def run_ends(view: View, keys: Sequence[tuple[tuple[int, ...], Paged]]) -> list[Listing]:
    return [listing(view, browsing.in_order(view, names), paged) for names, paged in keys]


def last_runs(view: View, jobs: Sequence[JobRef]) -> list[PastRun | None]:
    with run_history(view) as runs:
        found = ((run for [run] in runs.latest(writers_of(view, job)).values()) for job in jobs)
        return [max(each, default=None) for each in found]


def runs_by_id(view: View, keys: Sequence[tuple[JobRef, str]]) -> list[PastRun | None]:
    with run_history(view) as runs:
        return [runs.with_id(writers_of(view, job), run) for job, run in keys]


def run_pages(view: View, keys: Sequence[RunsWanted]) -> list[tuple[range, Sequence[PastRun]]]:
    pages = []
    with run_history(view) as runs:
        for key in keys:
            every = (
                run
                for some in runs.between(writers_of(view, key.job), key.since, key.until).values()
                for run in some
            )
            fitting = [run for run in every if key.state in (None, run.state.name.lower())]
            fitting.sort(key=lambda run: run[:3], reverse=True)
            pages.append((range(len(fitting)), key.paged.page(fitting)))
    return pages
