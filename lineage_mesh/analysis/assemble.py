"""Gives names and provenance to what a query has gathered, without touching each node or edge in Python."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from lineage_mesh.analysis.repeats import Used, distinct_edges, merge_asset_nodes
from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Ints, renumber
from lineage_mesh.model.edges import FIRST_COLUMN, UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.facts import Source
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.subgraph import OPERATOR_SEPARATOR, SUBTYPE_SEPARATOR, Subgraph
from lineage_mesh.model.times import BEGINNING, FOREVER, LATEST
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.spans import PROVISIONAL
from lineage_mesh.store.precedence import give_way

T = TypeVar("T")
_PICKED_AT_ONCE = 4096  # the GIL is held meanwhile
_TABLE, _PATH = ASSET_KINDS.index("table"), ASSET_KINDS.index("path")


def pick(values: Sequence[T], indices: Ints) -> list[T]:
    picked: list[T] = []
    for start in range(0, len(indices), _PICKED_AT_ONCE):
        give_way()
        picked += map(values.__getitem__, indices[start : start + _PICKED_AT_ONCE].tolist())
    return picked


def assemble(view: View, reach: Reach) -> Subgraph:
    reach, doubted = merge_asset_nodes(reach)
    labels, label_numbers = renumber(reach.edges.label, len(view.fold.labels.all))
    makers, maker_numbers = renumber(
        reach.edges.maker, len(view.in_force) + len(view.snapshot.globals.tables)
    )
    edges = reach.edges._replace(label=label_numbers, maker=maker_numbers)
    edges = distinct_edges(view, edges, Used(labels, makers), doubted)
    unspoken = None
    if view.is_scoped:
        edges, labels, unspoken = _apart_if_of_hidden_jobs(view, edges, Used(labels, makers))
    graph = Subgraph(**{f"edge_{name}": values for name, values in edges._asdict().items()})
    assets, graph.node_asset = renumber(asset_of(reach.vertex), len(view.snapshot.shown_as))
    graph.node_depth = reach.depth
    graph.node_possible = ((column_of(reach.vertex) == UNKNOWN_COLUMNS) & (reach.depth > 0)).view(np.int8)
    view.check_cancelled()
    _add_assets(view, graph, assets)
    _add_columns(view, graph, assets, reach.vertex)
    view.check_cancelled()
    _add_labels(view, graph, labels)
    for number in unspoken or ():
        graph.label_expression[number] = ""
    _add_makers(view, graph, makers)
    _add_places(view, graph)
    graph.edge_source, graph.edge_target = graph.walked_ends()  # turning round is its own inverse
    return graph


def _apart_if_of_hidden_jobs(view: View, edges: Edges, used: Used) -> tuple[Edges, Ints, list[int]]:
    """Gives their edges labels of their own, and lists those: an expression may name hidden inputs."""
    bindings = used.makers[used.makers < len(view.in_force)]
    is_hidden = np.zeros(len(used.makers), np.int32)
    is_hidden[: len(bindings)] = ~view.shows_jobs(view.fold.bindings.writer.values.take(bindings))
    both, numbers = renumber(
        2 * edges.label.astype(np.int32) + is_hidden.take(edges.maker), 2 * len(used.labels)
    )
    return edges._replace(label=numbers), used.labels.take(both // 2), np.flatnonzero(both % 2).tolist()


def report_conflicts(view: View, assets: Ints | None) -> None:
    view.gaps += [Gap("identity_conflict", subject) for subject, _ in contested_names(view, assets)]


def contested_names(view: View, assets: Ints | None) -> list[tuple[str, tuple[int, ...]]]:
    """Each name that several locations claim, among these assets or in the whole graph, with the parties."""
    snapshot, shown = view.snapshot, view.fold.assets.shown
    found = []
    for name, conflicts in view.fold.stitching.symlinks.conflicts.copy().items():
        for since, until, locations in conflicts:
            involved = (name, *sorted(locations, key=shown))
            if not since <= snapshot.at < until or max(involved) >= len(snapshot.shown_as):
                continue
            if not all(map(view.shows, involved)):
                continue
            if assets is None or np.isin(snapshot.shown_as.take(involved), assets).any():
                claimants = " and ".join(sorted(f"{shown(each)[1]} {shown(each)[2]}" for each in locations))
                found.append((f"{shown(name)[2]} ({shown(name)[0]}) is claimed by {claimants}", involved))
    return sorted(found)


def asset_kinds(view: View, assets: Ints) -> Ints:
    """Of the kinds of an asset's names the most telling counts; a table at a path is a table."""
    kind = view.fold.assets.kind.values
    kinds = kind.take(assets)
    names, owners = view.snapshot.other_names(assets)
    if len(names):
        telling = np.arange(len(ASSET_KINDS), dtype=np.int8)
        telling[[_TABLE, _PATH]] = _PATH, _TABLE  # its own inverse
        ranks = telling.take(kinds)
        np.maximum.at(ranks, owners, telling.take(kind.take(names)))
        kinds = telling.take(ranks)
    return kinds


def _add_assets(view: View, graph: Subgraph, assets: Ints) -> None:
    snapshot, table = view.snapshot, view.fold.assets
    graph.asset_place = table.shown_place.values.take(assets)
    graph.asset_name = pick(table.shown_name, assets)
    graph.kinds = list(ASSET_KINDS)
    graph.asset_kind = asset_kinds(view, assets)
    graph.asset_dropped = (snapshot.absent_since.take(assets) != FOREVER).view(np.int8)
    graph.asset_global = np.full(len(assets), -1, np.int32)
    if snapshot.globals.tables:
        numbers = snapshot.global_table.take(assets)
        copies = numbers >= 0
        used, graph.asset_global[copies] = renumber(numbers[copies], len(snapshot.globals.tables))
        graph.global_names = [each.name for each in pick(snapshot.globals.tables, used)]

    names, owners = snapshot.other_names(assets)
    places, texts = table.shown_place.values.take(names).tolist(), pick(table.shown_name, names)
    rows = owners.tolist()
    if table.spellings:
        every = zip([*range(len(assets)), *rows], [*assets.tolist(), *names.tolist()], strict=True)
        for row, name in [(row, name) for row, name in every if len(table.spellings.get(name, ())) > 1]:
            for namespace, text in table.spellings[name][1:]:
                rows.append(row)
                places.append(view.fold.places.find(table.key(name)[0], namespace))
                texts.append(text)
    order = np.argsort(np.array(rows, np.int32), kind="stable")
    graph.alias_asset = np.array(rows, np.int32).take(order)
    graph.alias_place = np.array(places, np.int32).take(order)
    graph.alias_name = pick(texts, order)


def _add_columns(view: View, graph: Subgraph, assets: Ints, vertices: Ints) -> None:
    columns = column_of(vertices)
    if view.fold.assets.column_spellings and columns.any():
        _respell(view, assets, vertices, columns)
    used, numbers = renumber(columns, len(view.fold.columns.names))
    unnamed = int(used.searchsorted(FIRST_COLUMN))
    graph.column_names = pick(view.fold.columns.names, used[unnamed:])
    graph.node_column = np.maximum(numbers - unnamed, -1) if unnamed else numbers


def _respell(view: View, assets: Ints, vertices: Ints, columns: Ints) -> None:
    """Replaces the keys in `columns` with the spellings that their assets were given."""
    snapshot, known = view.snapshot, view.fold.assets.column_spellings
    joined = snapshot.next_name.take(assets) != assets
    if snapshot.globals.tables:
        joined |= snapshot.global_table.take(assets) >= 0
    blobs = [
        b"".join(known.get(donor, b"") for donor in view.spelling_donors(asset))
        if many
        else known.get(asset, b"")
        for asset, many in zip(assets.tolist(), joined.tolist(), strict=True)
    ]
    spellings = np.frombuffer(b"".join(blobs), np.int32)
    if not len(spellings):
        return
    used, numbers = renumber(spellings, len(view.fold.columns.keys))
    keys = np.array(pick(view.fold.columns.keys, used), np.int32).take(numbers)
    spelled = vertex(assets.repeat([len(blob) // 4 for blob in blobs]), keys)
    order = spelled.argsort(kind="stable")
    places = order.take(spelled.take(order).searchsorted(vertices), mode="clip")
    found = spelled.take(places) == vertices
    columns[found] = spellings.take(places[found])


def _add_labels(view: View, graph: Subgraph, used: Ints) -> None:
    labels = pick(view.fold.labels.all, used)
    graph.label_kind = [label.kind for label in labels]
    graph.label_subtypes = [SUBTYPE_SEPARATOR.join(label.subtypes) for label in labels]
    graph.label_masking = np.array([label.masking for label in labels], np.int8)
    graph.label_expression = [label.expression for label in labels]
    graph.label_operators = [OPERATOR_SEPARATOR.join(label.operators) for label in labels]
    graph.label_parsed = np.array([label.parsed for label in labels], np.int8)


def _add_makers(view: View, graph: Subgraph, makers: Ints) -> None:
    fold, snapshot, spans = view.fold, view.snapshot, view.fold.spans
    count = len(view.in_force)
    bindings, tables = makers[makers < count], makers[makers >= count] - count
    slots, writers = snapshot.slot.take(bindings), fold.bindings.writer.values.take(bindings)

    def then_tables(values: Ints, rest: Ints | int) -> Ints:
        if not len(tables):
            return values
        return np.concatenate([values, np.broadcast_to(rest, len(tables)).astype(values.dtype)])

    jobs, runs = pick(fold.writers.name, writers), pick(spans.last_run, slots)
    last_seen = spans.last_seen.values.take(slots)
    if snapshot.at < LATEST:
        later = np.flatnonzero(last_seen > snapshot.at)
        for row, run in zip(later.tolist(), pick(spans.first_run, slots.take(later)), strict=True):
            runs[row] = run
    if view.is_scoped:
        for row in np.flatnonzero(~view.shows_jobs(writers)).tolist():
            jobs[row] = runs[row] = ""
    places = fold.writers.place.values.take(writers)
    if not all(jobs):
        places[[not job for job in jobs]] = -1
    graph.maker_place = then_tables(places, -1)
    graph.maker_job = jobs + [""] * len(tables)
    graph.maker_run = runs + [""] * len(tables)
    graph.reporters = [str(source) for source in SOURCES]
    graph.maker_reporter = then_tables(
        fold.writers.source.values.take(writers), SOURCES.index(Source.CATALOG)
    )
    graph.maker_valid_from = then_tables(spans.valid_from.values.take(slots), snapshot.globals.since[tables])
    graph.maker_valid_to = then_tables(spans.valid_to.values.take(slots), snapshot.globals.until[tables])
    graph.maker_last_seen = then_tables(last_seen, BEGINNING)
    graph.maker_provisional = then_tables(spans.flags.values.take(slots) & PROVISIONAL, 0)
    if counts := fold.traced.counts:
        graph.maker_count = then_tables(
            np.array([counts.get(it, 0) for it in bindings.tolist()], np.int64), 0
        )
    graph.maker_stale = then_tables(view.stale(bindings).view(np.int8), 0)


def _add_places(view: View, graph: Subgraph) -> None:
    """Replaces the process's place ids with numbers in the answer's own dictionary."""
    parts = (graph.asset_place, graph.alias_place, graph.maker_place)
    every = np.concatenate(parts)
    used, every[every >= 0] = renumber(every[every >= 0], len(view.fold.places))
    graph.asset_place, graph.alias_place, graph.maker_place = np.split(
        every, [len(parts[0]), len(parts[0]) + len(parts[1])]
    )
    pairs = [view.fold.places[place] for place in used.tolist()]
    graph.place_region = [region for region, _ in pairs]
    graph.place_namespace = [namespace for _, namespace in pairs]
