"""Everything that a change reaches, by use, region and owner."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lineage_mesh.analysis.assemble import report_conflicts
from lineage_mesh.analysis.asset_graph import NO_JOB, job_ref
from lineage_mesh.analysis.consumers import (
    COLUMN,
    KINDS,
    NONE,
    READER,
    USES,
    Consumers,
    Rows,
    asset_ranks,
    column_ranks,
    job_ranks,
    stacked,
)
from lineage_mesh.analysis.impact import every_column
from lineage_mesh.analysis.lookup import Start, find_start
from lineage_mesh.analysis.proofs import POSSIBLE
from lineage_mesh.analysis.readers import readings_of
from lineage_mesh.analysis.responsibility import Responsible
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Edge, Ref
from lineage_mesh.model.arrays import Flags, Ints, occurring
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, asset_of
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.impact import NOBODY, Affected, AffectedQuestion, Kind, Tally
from lineage_mesh.model.questions import Paged
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.times import to_datetime


def list_affected(view: View, question: AffectedQuestion) -> dict[str, Any]:
    """The fields of `AffectedList`, but for its summary."""
    refuse_unknown_regions(view, question.in_region)
    return affected_from(view, find_start(view, question.start), question)


def refuse_unknown_regions(view: View, regions: tuple[str, ...]) -> None:
    """An empty answer would read as a clean one. A scoped caller may not learn which there are."""
    if regions and not view.is_scoped:
        known = {view.fold.places[place][0] for place in range(len(view.fold.places))} - {""}
        if unknown := set(regions) - known:
            message = f"nothing is known in {min(unknown)!r}; the regions: {', '.join(sorted(known))}"
            raise NotFoundError(message, field="in_region")


def affected_from(view: View, start: Start, question: AffectedQuestion) -> dict[str, Any]:
    """Likewise, from any vertices."""
    traits = Traits(view)
    kinds = set(question.kind or Kind) - ({Kind.COLUMN, Kind.READER} if question.sla else set())

    def walk(vertices: Ints, level: Level) -> Consumers:
        return Consumers(view, Walk(view, Direction.DOWNSTREAM, level).run(vertices, question.depth))

    found = by_column = walk(start.vertices, start.level)
    report_conflicts(view, found.reached_assets)
    parts = [found.assets(), found.jobs()]
    if Kind.READER in kinds:
        readers = found.readers(readings_of(view, traits, found.reached_assets))
        parts.append(readers if question.depth is None else readers.take(readers.depth <= question.depth))
    if Kind.COLUMN in kinds:
        if start.level == Level.TABLE:
            by_column = walk(every_column(view, asset_of(start.vertices)), Level.COLUMN)
        parts.append(by_column.columns())
    rows = stacked(*parts)
    groups = _Groups(view, Responsible(traits, found), rows)
    kept = np.isin(rows.kind, list(map(KINDS.index, kinds))) & groups.fitting(question)
    if question.use:
        kept &= np.isin(rows.use, list(map(USES.index, question.use)))
    total = int(kept.sum())
    order = rows.kind.astype(np.int64) << 40 | rows.use.astype(np.int64) << 32 | rows.depth
    page = page_of(view, rows.take(kept), order[kept], question)
    paths: list[tuple[Edge, ...]] = [()] * len(page.kind)
    if question.paths:  # columns come last
        paths = found.paths(page.take(page.kind != COLUMN)) + by_column.paths(page.take(page.kind == COLUMN))
    return {
        "total": total,
        **groups.tallies(kept),
        "affected": tuple(described(found, groups.responsible, page, paths)),
        "next_offset": question.next_offset(total),
    }


def page_of(view: View, rows: Rows, order: Ints, paged: Paged) -> Rows:
    """In an order, then by name. Only the rows that tie with the page's are sorted."""
    first, stop = paged.offset, min(paged.offset + paged.limit, len(order))
    if first >= stop:
        return rows.take(order[:0])
    low, high = np.partition(order, [first, stop - 1])[[first, stop - 1]]
    tied, before = np.flatnonzero((low <= order) & (order <= high)), np.count_nonzero(order < low)
    rows = rows.take(tied)
    names = column_ranks(view, rows.column), job_ranks(view, rows.job), asset_ranks(view, rows.asset)
    return rows.take(np.lexsort((*names, order.take(tied)))[first - before : stop - before])


def described(
    found: Consumers, responsible: Responsible, page: Rows, paths: list[tuple[Edge, ...]]
) -> Iterator[Affected]:
    view, owners = found.view, responsible.of(page.asset, page.job)
    for path, names, *row in zip(paths, owners, *(values.tolist() for values in page), strict=True):
        kind, use, depth, node, asset, column, job = row
        if kind == READER:
            asset, column = divmod(found.reach.vertex.item(node), 2**32)
            column = ASSET if use == POSSIBLE else column
        ref, named = None if asset == NONE else vertex_ref(view, asset, column), job_ref(view, job)
        yield Affected(
            kind=KINDS[kind],
            use=USES[use],
            region=(named or view.ref(asset)).region,
            asset=ref,
            job=named,
            depth=depth,
            owners=names,
            sla=kind < READER and asset in responsible.with_sla,
            last_read=to_datetime(found.last_read[job]) if kind == READER else None,
            path=path,
        )


def vertex_ref(view: View, asset: int, column: int) -> Ref:
    ref = view.ref(asset)
    if column < FIRST_COLUMN:
        return ref
    name = view.column_name(asset, column)
    aliases = tuple(Ref(alias.region, alias.namespace, alias.name, name) for alias in ref.aliases)
    return Ref(ref.region, ref.namespace, ref.name, name, aliases)


def regions_of(view: View, assets: Ints, jobs: Ints) -> tuple[list[str], Ints]:
    """The regions in order, and the number of each row's. A row has an asset or a job."""
    fold = view.fold
    places = np.empty(len(assets), np.int32)
    is_job = assets == NONE
    places[is_job] = fold.writers.place.values.take(jobs[is_job])
    places[~is_job] = fold.assets.shown_place.values.take(assets[~is_job])
    regions = [fold.places[place][0] for place in range(places.max(initial=-1) + 1)]
    numbers = {name: number for number, name in enumerate(sorted(set(regions)))}
    return list(numbers), np.array([numbers[name] for name in regions], np.int32).take(places)


class _Groups:
    """Rows with one region, list of owners and SLA are counted and filtered together."""

    def __init__(self, view: View, responsible: Responsible, rows: Rows) -> None:
        self.responsible, self._rows = responsible, rows
        size = len(view.snapshot.shown_as)
        subjects = np.where(rows.asset == NONE, size + rows.job, rows.asset)
        group_of = np.zeros(subjects.max(initial=0) + 1, np.int32)
        used = occurring(subjects, len(group_of))
        assets, jobs = np.where(used < size, used, NONE), np.where(used < size, NO_JOB, used - size)
        names, regions = regions_of(view, assets, jobs)
        has_sla = np.isin(assets, list(responsible.with_sla))
        keys = zip(regions.tolist(), responsible.of(assets, jobs), has_sla.tolist(), strict=True)
        numbers: dict[tuple[int, tuple[str, ...], bool], int] = {}
        group_of[used] = [numbers.setdefault(key, len(numbers)) for key in keys]
        self._keys = [(names[region], owners or (NOBODY,), sla) for region, owners, sla in numbers]
        self._groups = group_of.take(subjects)

    def fitting(self, question: AffectedQuestion) -> Flags:
        wanted = {name.lower() for name in question.owner}
        fits = [
            (not question.in_region or region in question.in_region)
            and (not wanted or any(not wanted.isdisjoint(_spellings(owner)) for owner in owners))
            and (sla or not question.sla)
            for region, owners, sla in self._keys
        ]
        return np.array(fits, bool).take(self._groups)

    def tallies(self, kept: Flags) -> dict[str, Any]:
        cells = (self._groups.astype(np.int64) * len(KINDS) + self._rows.kind) * len(USES) + self._rows.use
        counts = np.bincount(cells[kept])
        kinds: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        slas: Counter[tuple[str, str]] = Counter()
        for cell in np.flatnonzero(counts).tolist():
            (group, kind), use = divmod(cell // len(USES), len(KINDS)), USES[cell % len(USES)]
            region, owners, has_sla = self._keys[group]
            for key in (("", ""), ("use", use), ("region", region), *(("owner", it) for it in owners)):
                kinds[key][kind] += counts.item(cell)
                slas[key] += counts.item(cell) * (has_sla and kind < READER)

        def tally(key: tuple[str, str]) -> Tally:
            return Tally(str(key[1]), {KINDS[it].value: n for it, n in sorted(kinds[key].items())}, slas[key])

        def tallies(facet: str) -> tuple[Tally, ...]:
            keys: Iterable[tuple[str, str]] = [key for key in kinds if key[0] == facet]
            return tuple(map(tally, sorted(keys, key=lambda key: (key == ("owner", NOBODY), key))))

        whole = tally(("", ""))
        return {"kinds": whole.kinds, "sla": whole.sla} | {
            f"by_{facet}": tallies(facet) for facet in ("use", "region", "owner")
        }


def _spellings(owner: str) -> tuple[str, str]:
    """`finance` finds `team:finance`."""
    return owner.lower(), owner.lower().partition(":")[2]
