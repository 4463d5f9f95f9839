"""From the names that people type to the vertices that a walk starts at."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from lineage_mesh.analysis.descriptions import Schema, said_of, schema_of
from lineage_mesh.analysis.view import UNMAPPED_SHAPES, View
from lineage_mesh.model.annotations import GLOBAL_NAMESPACE
from lineage_mesh.model.answers import Gap, Ref
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, column_of, vertex
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, NotFoundError
from lineage_mesh.model.facts import TABLE_ROOT, AssetDescription, Name
from lineage_mesh.model.names import ASSET_KINDS, last_segment, place_of
from lineage_mesh.model.requests import Direction, Level, Selector
from lineage_mesh.store.sqlite import connect

_CANDIDATES = 50
_SUGGESTIONS = 5


class Found(NamedTuple):
    """One asset, or the copies that a global name stands for."""

    assets: tuple[int, ...]
    global_name: str | None = None


class Start(NamedTuple):
    vertices: Ints
    level: Level


def nothing_in(what: str, region: str | None, namespace: str | None) -> NotFoundError:
    given = (("namespace", namespace), ("region", region))
    where = " and ".join(f"{field} {value[:200]!r}" for field, value in given if value)
    return NotFoundError(f"no {what} is in {where}", field="namespace" if namespace else "region")


def find_start(view: View, selector: Selector, level: Level | None = None) -> Start:
    return start_at(view, *find(view, selector), level, "column" if selector.column else "column_fqn")


def start_at(
    view: View, found: Found, column: str | None, level: Level | None, field: str = "column"
) -> Start:
    """`field` is what to call the column in an error."""
    assets = np.array(found.assets, np.int32)
    if level == Level.TABLE or (column is None and level is None):
        return Start(vertex(assets, ASSET), Level.TABLE)
    if column is not None and has_column(view, found, column):
        keys = [view.fold.columns.find_key(column) or UNKNOWN_COLUMNS]
    else:
        keys = sorted(all_of(view, found.assets)) if column is None else []
        if column is not None:
            _refuse_unknown_column(view, found, column, field)
    if not keys:
        name = view.fold.assets.shown_name[found.assets[0]]
        view.gaps.append(Gap("unknown_column", f"{name}.{column or '*'}"))
        keys = [UNKNOWN_COLUMNS]
    return Start(vertex(assets.repeat(len(keys)), np.tile(keys, len(assets))), Level.COLUMN)


def find(view: View, selector: Selector) -> tuple[Found, str | None]:
    if selector.column_fqn:
        if selector.dataset or selector.column:
            raise InvalidInputError(
                "give it instead of dataset and column, not with them", field="column_fqn"
            )
        return _split(view, selector, selector.column_fqn)
    if not selector.dataset:
        raise InvalidInputError("is required, unless column_fqn is given", field="dataset")
    matches = fitting(view, selector.dataset, selector)
    if len(matches) > 1:
        message = f"{selector.dataset!r} fits {len(matches)} assets; add a region or a namespace"
        raise _ambiguous(view, message, "dataset", [(match, None) for match in matches])
    if not matches:
        raise _unknown(view, selector.dataset, selector, "dataset")
    return matches[0], selector.column or None


def is_known(view: View, selector: Selector) -> bool:
    """Whether any asset fits its `dataset`."""
    return bool(fitting(view, selector.dataset or "", selector))


def find_copy(view: View, selector: Selector) -> int:
    """For questions about all copies, to which a name that fits only copies of one table is not ambiguous."""
    matches = fitting(view, selector.dataset or "", selector)
    assets = [asset for match in matches for asset in match.assets]
    if assets and set(assets) <= set(copies := view.snapshot.copies(assets[0])):
        return next(copy for copy in copies if copy in assets)
    return find(view, selector)[0].assets[0]


def all_of(view: View, assets: Sequence[int]) -> set[int]:
    """The keys of the vertices that stand for whole assets in a column walk."""
    keys, first = current_columns(view, assets), assets[0]
    is_dashboard = ASSET_KINDS[view.fold.assets.kind[first]] == "dashboard"
    return keys | {ASSET} if view.fold.assets.is_endpoint(first) or (is_dashboard and not keys) else keys


def current_columns(view: View, assets: Iterable[int]) -> set[int]:
    """The keys of the columns that any copy has an edge at, or has in its schema."""
    copies = _all_copies(view, assets)
    keys = set(column_of(view.with_edges(view.columns_ever(copies))).tolist())
    fields = (field for schema in _schemas(view, copies) for field in schema.fields)
    return keys | {key for field in fields if (key := view.fold.columns.find_key(field.path))}


def fitting(view: View, text: str, selector: Selector) -> list[Found]:
    """The best tier of matches: full and global names, then ends of names, then other readings."""
    namespace = place_of(selector.namespace).namespace if selector.namespace else None
    exact, partial = _named(view, text, namespace, selector.region)
    if namespace in (None, GLOBAL_NAMESPACE) and (copies := _copies(view, text, selector.region)):
        return [Found(copies, text), *(Found((asset,)) for asset in exact if asset not in copies)]
    if matches := exact or partial:
        return [Found((asset,)) for asset in [each for each in matches if not view.dropped(each)] or matches]
    scheme, _, rest = text.partition("://")
    host, _, path = rest.partition("/")
    if path and not namespace:
        return fitting(view, path, Selector(namespace=f"{scheme}://{host}", region=selector.region))
    if selector.region == GLOBAL_NAMESPACE and not namespace:  # as a candidate's place is easily read
        return fitting(view, text, Selector(namespace=GLOBAL_NAMESPACE))
    region, _, rest = text.partition(".")
    if rest and not selector.region:
        return fitting(view, rest, Selector(namespace=selector.namespace, region=region))
    return []


def _named(view: View, text: str, namespace: str | None, region: str | None) -> tuple[list[int], list[int]]:
    assets, snapshot = view.fold.assets, view.snapshot
    readings = {text, *(assets.rules.asset(Name(store, text)).name for store in ("file", "hive://any"))}
    ends = tuple(separator + reading.lower() for reading in readings for separator in "./")
    normal: dict[str, set[str]] = {}
    exact: dict[int, None] = {}
    partial: dict[int, None] = {}
    for segment in {last_segment(reading) for reading in readings}:
        for name in assets.by_last_segment.get(segment, ()):
            _, its_namespace, its_name = assets.key(name)
            if name >= len(snapshot.shown_as) or namespace not in (None, its_namespace.partition("#")[0]):
                continue
            if not view.shows(name):
                continue
            if its_namespace not in normal:
                forms = (Name(its_namespace, text, table=table) for table in ("", TABLE_ROOT))
                normal[its_namespace] = {assets.rules.asset(form).name for form in forms}
            is_exact = its_name in normal[its_namespace]
            if is_exact or f".{its_name.lower()}".endswith(ends):
                asset = snapshot.shown_as.item(name)
                if _is_in(view, asset, region) and view.exists(asset):
                    (exact if is_exact else partial)[asset] = None
    return list(exact), list(partial)


def _is_in(view: View, asset: int, region: str | None) -> bool:
    return not region or any(view.fold.assets.key(name)[0] == region for name in view.snapshot.names(asset))


def _copies(view: View, name: str, region: str | None) -> tuple[int, ...]:
    table = view.snapshot.globals.by_name.get(name)
    assets = dict.fromkeys(map(view.snapshot.shown_as.item, table.members if table else ()))
    return tuple(asset for asset in assets if _is_in(view, asset, region))


def _split(view: View, selector: Selector, text: str) -> tuple[Found, str]:
    dots = [index for index, character in enumerate(text[:-1]) if character == "." and index][-16:]
    if not dots:
        raise InvalidInputError(f"{text!r} is not of the form DATASET.COLUMN", field="column_fqn")
    readings = [(found, text[dot + 1 :]) for dot in dots for found in fitting(view, text[:dot], selector)]
    known = [reading for reading in readings if has_column(view, *reading)] or readings
    if len(known) > 1:
        raise _ambiguous(view, f"{text!r} fits {len(known)} columns", "column_fqn", known)
    if not known:
        raise _unknown(view, text[: dots[-1]], selector, "column_fqn")
    return known[0]


def _all_copies(view: View, assets: Iterable[int]) -> Ints:
    return np.array(list({copy for asset in assets for copy in view.snapshot.copies(asset)}), np.int32)


def _schemas(view: View, assets: Ints) -> list[Schema]:
    with closing(connect(view.fold.path)) as db:
        return [schema_of(said_of(view, db, view.every_name(a), AssetDescription)) for a in assets.tolist()]


def has_column(view: View, found: Found, column: str) -> bool:
    """A column that has had edges stays known, so that its history can be asked for."""
    key = view.fold.columns.find_key(column)
    if key is None:
        return False
    ever = column_of(view.columns_ever(_all_copies(view, found.assets)))
    return bool((ever == key).any()) or key in current_columns(view, found.assets)


def _refuse_unknown_column(view: View, found: Found, column: str, field: str) -> None:
    """Lets the column pass where nothing shows that it does not exist."""
    copies = _all_copies(view, found.assets)
    names = sorted(view.column_name(found.assets[0], key) for key in current_columns(view, found.assets))
    tables = vertex(copies, ASSET)
    unmapped = any(len(view.shaped(view.hops(tables, way), UNMAPPED_SHAPES).owner) for way in Direction)
    if names and (not unmapped or any(schema.whole for schema in _schemas(view, copies))):
        near = process.extract(column, names, scorer=fuzz.WRatio, processor=str.lower, limit=_SUGGESTIONS)
        candidates = [_ref(view, found, name) for name, _, _ in near]
        message = f"{_ref(view, found, None)} has no known column {column!r}"
        raise NotFoundError(message, field=field, candidates=candidates)


def _ref(view: View, found: Found, column: str | None) -> Ref:
    if found.global_name:
        return Ref("", GLOBAL_NAMESPACE, found.global_name, column)
    return Ref(*view.fold.assets.shown(found.assets[0]), column)


def _ambiguous(
    view: View, message: str, field: str, readings: Iterable[tuple[Found, str | None]]
) -> AmbiguousNameError:
    refs = sorted(
        (_ref(view, *reading) for reading in readings), key=lambda r: (r.region, r.namespace, r.name)
    )
    return AmbiguousNameError(message, field=field, candidates=refs[:_CANDIDATES])


def _unknown(view: View, text: str, selector: Selector, field: str) -> NotFoundError:
    assets, snapshot = view.fold.assets, view.snapshot
    known = list(assets.by_last_segment)
    if view.is_scoped:  # else hidden names would show by crowding out others
        known = [segment for segment in known if any(map(view.shows, assets.by_last_segment[segment]))]
    segments = process.extract(last_segment(text), known, scorer=fuzz.ratio, limit=20, score_cutoff=60)
    scores: dict[Ref, float] = {}
    for segment, score, _ in segments:
        for name in islice(filter(view.shows, assets.by_last_segment[segment]), 1000):
            if name < len(snapshot.shown_as) and view.exists(asset := snapshot.shown_as.item(name)):
                ref = Ref(*assets.shown(asset))
                scores[ref] = max(
                    scores.get(ref, 0), score + fuzz.ratio(text.lower(), assets.name[name].lower())
                )
    for table, score, _ in process.extract(
        text, list(snapshot.globals.by_name), scorer=fuzz.ratio, score_cutoff=60
    ):
        scores[Ref("", GLOBAL_NAMESPACE, table)] = 2 * score
    near = sorted(scores, key=lambda ref: (-scores[ref], ref.name, ref.region, ref.namespace))[:_SUGGESTIONS]
    limits = (("namespace", selector.namespace), ("region", selector.region))
    where = "".join(f" in {what} {value!r}" for what, value in limits if value)
    return NotFoundError(f"no asset is named {text!r}{where}", field=field, candidates=near)
