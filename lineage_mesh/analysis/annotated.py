"""From the names in annotations to the assets, columns and jobs of a view, and back."""

from lineage_mesh.analysis.labels import stated_labels
from lineage_mesh.analysis.view import View
from lineage_mesh.model.access import ANY_LEVEL
from lineage_mesh.model.annotations import GLOBAL_NAMESPACE, Kind
from lineage_mesh.model.ledger import Key, Version
from lineage_mesh.model.times import LATEST
from lineage_mesh.store.fold.subjects import names_under, writers_of


def assets_under(view: View, key: Key | None) -> list[int]:
    """The visible asset of that name, or the visible copies of that global table."""
    names = names_under(view.snapshot, key) if key else ()
    return [asset for asset in dict.fromkeys(map(view.snapshot.shown_as.item, names)) if view.shows(asset)]


def with_replicas(view: View, key: Key | None) -> list[int]:
    """Like `assets_under`, but a primary stands for all its copies."""
    assets = assets_under(view, key)
    if len(assets) == 1 and assets[0] in _primaries(view, assets[0]):
        return list(dict.fromkeys([*assets, *view.snapshot.copies(assets[0])]))
    return assets


def own_keys(view: View, asset: int) -> list[Key]:
    """Under which annotations of the asset are kept."""
    keys = [view.fold.assets.key(name) for name in view.every_name(asset)]
    table = view.snapshot.global_name(asset) if view.snapshot.globals.tables else None
    return [*keys, ("", GLOBAL_NAMESPACE, table)] if table else keys


def inherited_keys(view: View, asset: int) -> list[Key]:
    """Those of its primaries."""
    others = (primary for primary in _primaries(view, asset) if primary != asset)
    return [view.fold.assets.key(name) for primary in others for name in view.every_name(primary)]


def _primaries(view: View, asset: int) -> list[int]:
    snapshot = view.snapshot
    number = snapshot.global_table.item(asset) if snapshot.globals.tables else -1
    return (
        [snapshot.shown_as.item(it) for it in snapshot.globals.tables[number].primaries]
        if number >= 0
        else []
    )


def shows_asset_key(view: View, key: Key) -> bool:
    """Whether the caller may see the name, be it known to the graph or not."""
    if view.scope is None:
        return True
    if not key[0]:
        return key[2] in view.snapshot.globals.by_name
    names = names_under(view.snapshot, key)
    if names:
        return all(map(view.shows, names))
    sensitivity = view.scope.sensitivity
    tags = view.snapshot.ledger.in_force(Kind.TAG, LATEST, [key])
    levels = (level for it in tags for _, level in stated_labels(sensitivity, it))
    return view.scope.ceiling(*key[:2]) >= max([sensitivity.unlabelled, *levels])


def shows_job_key(view: View, key: Key) -> bool:
    if view.scope is None:
        return True
    writers = writers_of(view.fold, key)
    return all(map(view.shows_job, writers)) if writers else view.scope.ceiling(*key[:2]) == ANY_LEVEL


def shows_version(view: View, version: Version) -> bool:
    """Whether the caller may see all that it names."""
    if view.scope is None:
        return True
    region = version.annotation.region
    return (
        all(shows_asset_key(view, key) for key in (version.asset, version.other) if key)
        and (version.job is None or shows_job_key(view, version.job))
        and (not region or view.scope.covers_region(region))
    )
