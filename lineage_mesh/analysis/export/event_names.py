"""OpenLineage names have no region, so one that several regions use gets its region after its namespace."""

from collections.abc import Iterable

import numpy as np

from lineage_mesh.analysis.view import View


class EventNames:
    """Only what the caller may see counts as a clash."""

    def __init__(self, view: View) -> None:
        self._assets, writers, shown_as = view.fold.assets, view.fold.writers, view.snapshot.shown_as
        shown = np.flatnonzero(shown_as == np.arange(len(shown_as))).tolist()
        keys = (self._assets.key(asset) for asset in shown if view.shows(asset))
        self._clashing_assets = _in_several_regions(keys)
        self._clashing_jobs = _in_several_regions(
            map(writers.key, filter(view.shows_job, range(len(writers.name))))
        )

    def of_asset(self, asset: int) -> tuple[str, str]:
        region, namespace, name = self._assets.shown(asset)
        if name.startswith("default_catalog."):  # the event's job tells whose it is
            namespace = namespace.partition("#")[0]
        clashes = self._assets.key(asset)[1:] in self._clashing_assets
        return _qualified(namespace, region) if clashes else namespace, name

    def of_job(self, region: str, namespace: str, name: str) -> tuple[str, str]:
        return _qualified(namespace, region) if (namespace, name) in self._clashing_jobs else namespace, name


def _in_several_regions(keys: Iterable[tuple[str, str, str]]) -> set[tuple[str, str]]:
    first: dict[tuple[str, str], str] = {}
    return {key[1:] for key in keys if first.setdefault(key[1:], key[0]) != key[0]}


def _qualified(namespace: str, region: str) -> str:
    return f"{namespace.rstrip('/')}/{region}"
