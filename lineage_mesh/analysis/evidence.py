"""Why an asset's names and copies are joined, and what only looks like it."""

from collections.abc import Iterable
from typing import Any

from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Copy, IdentityLink, Lookalike, Ref
from lineage_mesh.model.facts import CatalogTable
from lineage_mesh.model.names import last_segment, place_of, plain_name

SAME_NAME, SAME_UUID = "same_name", "same_uuid"


def resolve(view: View, asset: int) -> dict[str, Any]:
    """The fields of a `Resolution`, but for its summary and catalogs."""
    snapshot, shown = view.snapshot, view.fold.assets.shown
    copies = snapshot.copies(asset)
    names = [name for copy in copies for name in snapshot.names(copy)]
    pairs = (pair for pair in view.fold.stitching.vetoes if set(pair) & set(names))
    vetoes = sorted(tuple(map(shown, pair)) for pair in pairs if all(map(view.shows, pair)))
    alike = {other: reason for copy in copies for other, reason in lookalikes(view, copy).items()}
    return {
        "asset": view.ref(asset),
        "global_name": snapshot.global_name(asset),
        "copies": copies_of(view, asset),
        "links": links_of(view, names),
        "vetoes": tuple(IdentityLink(Ref(*name), Ref(*other), "veto") for name, other in vetoes),
        "lookalikes": tuple(Lookalike(Ref(*shown(it)), alike[it]) for it in sorted(alike, key=shown)),
    }


def copies_of(view: View, asset: int) -> tuple[Copy, ...]:
    snapshot = view.snapshot
    if snapshot.global_name(asset) is None:
        return ()
    table = snapshot.globals.tables[snapshot.global_table.item(asset)]
    copies: dict[int, Copy] = {}
    for member in table.members:
        copy, claim = (
            snapshot.shown_as.item(member),
            view.fold.stitching.global_names.claim_on(member, snapshot.at),
        )
        role = "primary" if member in table.primaries else "replica"
        evidence = (str(claim.evidence), claim.catalog) if claim else ("", None)
        copies.setdefault(copy, Copy(view.ref(copy), role, *evidence))
    return tuple(copies.values())


def links_of(view: View, names: Iterable[int]) -> tuple[IdentityLink, ...]:
    stitching, shown, at = view.fold.stitching, view.fold.assets.shown, view.snapshot.at
    links = {link for name in names for link in stitching.identity.links(name, at)}
    links = {link for link in links if view.shows(link.left) and view.shows(link.right)}
    rows = {(shown(link.left), shown(link.right), str(link.evidence), link.catalog) for link in links}
    return tuple(IdentityLink(Ref(*a), Ref(*b), why, by or None) for a, b, why, by in sorted(rows))


def lookalikes(view: View, asset: int) -> dict[int, str]:
    """The assets that nothing joins to this one, or keeps from it, each with what they have in common."""
    assets, snapshot = view.fold.assets, view.snapshot
    names = snapshot.names(asset)
    twins: dict[int, str] = {}
    for name in names:
        region, key = assets.key(name)[0], likeness(view, name)
        # A service runs in many regions, and no endpoint is a copy of another.
        segment = "" if assets.is_endpoint(name) else last_segment(assets.name[name])
        for other in assets.by_last_segment.get(segment, ()) if segment else ():
            if assets.key(other)[0] != region and likeness(view, other) == key:
                twins[other] = SAME_NAME
    for uuid in {table.uuid for table in catalog_tables(view, names) if table.uuid}:
        for other in view.fold.stitching.tables.by_uuid.get(uuid, ()):
            if any(table.uuid == uuid for table in catalog_tables(view, [other])):
                twins[other] = SAME_UUID
    found = {
        snapshot.shown_as.item(twin): reason
        for twin, reason in sorted(twins.items(), key=lambda pair: pair[1])
        if twin < len(snapshot.shown_as) and view.shows(twin)
    }
    own = set(snapshot.copies(asset))
    settled = own | {
        copy
        for pair in view.fold.stitching.vetoes
        if max(pair) < len(snapshot.shown_as)
        and not own.isdisjoint(ends := snapshot.shown_as[list(pair)].tolist())
        for end in ends
        for copy in snapshot.copies(end)
    }
    return {
        other: reason
        for other, reason in found.items()
        if other not in settled and view.exists(other) and not view.dropped(other)
    }


def likeness(view: View, name: int) -> tuple[str, str]:
    """Equal for names that people would take for one. Some mean nothing without their namespace."""
    _, namespace, text = view.fold.assets.key(name)
    place = place_of(namespace)
    if place.holds_paths or place.holds_endpoints or "#" in namespace:
        return namespace, text
    return place.kind, plain_name(namespace, text)


def catalog_tables(view: View, names: Iterable[int]) -> list[CatalogTable]:
    current = view.fold.stitching.tables.current
    return [table for name in names for table in current.get(name, {}).values()]
