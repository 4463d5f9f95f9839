"""OpenLineage names have no region, so one that several regions use gets its region after its namespace."""

from collections import Counter
from collections.abc import Iterable

from lineage_mesh.analysis.assemble import pick
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints


class EventNames:
    """Only what the caller may see counts as a clash."""

    def __init__(self, view: View) -> None:
        self._assets, writers, shown_as = view.fold.assets, view.fold.writers, view.snapshot.shown_as
        self._places = view.fold.places
        namesakes = (it for it in _namesakes(self._assets.name[: len(shown_as)]) if shown_as[it] == it)
        self._clashing_assets = _in_several_regions(map(self._assets.key, filter(view.shows, namesakes)))
        jobs = filter(view.shows_job, _namesakes(writers.name[:]))
        self._clashing_jobs = _in_several_regions(map(writers.key, jobs))

    def of_assets(self, assets: Ints) -> list[tuple[str, str]]:
        namespaces = [self._places[place][1] for place in range(len(self._places))]
        places, names = self._assets.shown_place.values.take(assets), pick(self._assets.shown_name, assets)
        clashing = {name for _, name in self._clashing_assets}
        rows = zip(assets.tolist(), pick(namespaces, places), names, strict=True)
        return [
            self._of_asset(asset)
            if "#" in namespace or self._assets.name[asset] in clashing
            else (namespace, name)
            for asset, namespace, name in rows
        ]

    def _of_asset(self, asset: int) -> tuple[str, str]:
        region, namespace, name = self._assets.shown(asset)
        if name.startswith("default_catalog."):  # the event's job tells whose it is
            namespace = namespace.partition("#")[0]
        clashes = self._assets.key(asset)[1:] in self._clashing_assets
        return _qualified(namespace, region) if clashes else namespace, name

    def of_job(self, region: str, namespace: str, name: str) -> tuple[str, str]:
        return _qualified(namespace, region) if (namespace, name) in self._clashing_jobs else namespace, name


def _namesakes(names: list[str]) -> list[int]:
    counts = Counter(names)
    return [index for index, name in enumerate(names) if counts[name] > 1]


def _in_several_regions(keys: Iterable[tuple[str, str, str]]) -> set[tuple[str, str]]:
    first: dict[tuple[str, str], str] = {}
    return {key[1:] for key in keys if first.setdefault(key[1:], key[0]) != key[0]}


def _qualified(namespace: str, region: str) -> str:
    return f"{namespace.rstrip('/')}/{region}"
