"""Completes the names in a request, so that what is stored keeps its meaning as the graph grows."""

import re
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace
from rapidfuzz import fuzz, process

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import GLOBAL_NAMESPACE, Named
from lineage_mesh.model.answers import Ref
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, NotFoundError
from lineage_mesh.model.facts import Name, Source
from lineage_mesh.model.ledger import Key, asset_key
from lineage_mesh.model.names import last_segment, place_of
from lineage_mesh.model.requests import Selector
from lineage_mesh.store.fold.dictionaries import SOURCES

_CANDIDATES = 50
_SUGGESTIONS = 5
_NESTING = 16


def wildcard(pattern: str) -> Callable[[str], bool]:
    """* stands for any text, and case does not count."""
    first, *middle = map(re.escape, pattern.split("*"))
    # Each part takes its first place, so that no pattern takes long.
    rest = "".join(f"(?>.*?{part})" for part in middle[:-1]) + (f".*{middle[-1]}" if middle else "")
    fits = re.compile(first + rest, re.I | re.S).fullmatch
    return lambda text: fits(text) is not None


def _selector(named: Named) -> Selector:
    return Selector(named.name, None, named.namespace or None, named.region or None)


def _column_hint(named: Named) -> str:
    return (
        f", and {named.name} has no known column {named.column}; to annotate it anyway, give it as the column"
    )


class Naming:
    """`region` is the node's, or empty on an aggregator."""

    def __init__(self, view: View, region: str) -> None:
        self._view = view
        self._region = region
        self._rules = view.fold.assets.rules

    def assets(self, named: Named, *, patterns: bool = True, copies: bool = False) -> list[Named]:
        """With `copies`, a global name gives each copy's own."""
        found = self._fitting(named)
        if len(found) == 1:
            return self._names(found[0], named, copies)
        if not found:
            if patterns and "*" in named.name:
                return self._fitting_pattern(named)
            if column := self._column(named):
                return self._names(*column, copies)
            if named.namespace and (named.region or self._region or named.is_global):
                return [self._unseen_asset(named)]
        try:
            return self._names(lookup.find(self._view, _selector(named))[0], named, copies)
        except NotFoundError as error:
            readings = self._readings(named)
            error.message += _column_hint(readings[-1][1]) if readings else self._hint
            raise

    def _fitting(self, named: Named) -> list[lookup.Found]:
        found = lookup.fitting(self._view, named.name, _selector(named))
        is_whole = (
            named.namespace
            and (named.region or self._region)
            and last_segment(named.name) != named.name.lower()
        )
        if is_whole and named.namespace != GLOBAL_NAMESPACE:
            # A name that is not seen yet must not be taken for the end of another.
            found = [it for it in found if self._is_called(it.assets[0], named)]
        own = (
            [it for it in found if self._spelling(it.assets[0], named).region == self._region]
            if len(found) > 1
            else ()
        )
        return list(own or found)

    def _readings(self, named: Named) -> list[tuple[lookup.Found, Named]]:
        """The ways to read the name as ASSET.COLUMN, whether or not there is such a column."""
        dots = [] if named.column else [at for at, mark in enumerate(named.name) if mark == "." and at]
        splits = (
            replace(named, name=named.name[:at], column=named.name[at + 1 :]) for at in dots[-_NESTING:]
        )
        return [(found, split) for split in splits for found in self._fitting(split)]

    def _column(self, named: Named) -> tuple[lookup.Found, Named] | None:
        readings = self._readings(named)
        known = [(found, it) for found, it in readings if lookup.has_column(self._view, found, it.column)]
        if len(known) > 1:
            refs = [Ref(*self._view.fold.assets.shown(found.assets[0]), it.column) for found, it in known]
            raise AmbiguousNameError(
                f"{named.name!r} fits {len(known)} columns", candidates=refs[:_CANDIDATES]
            )
        return known[0] if known else None

    def jobs(self, named: Named) -> list[Named]:
        name = self._rules.job(named.name)
        keys = self._within(named, self._jobs.get(named.name) or self._jobs.get(name, []))
        if len(keys) > 1:
            message = f"{named.name!r} fits {len(keys)} jobs; add a region or a namespace"
            raise AmbiguousNameError(message, candidates=[Ref(*key) for key in sorted(keys)[:_CANDIDATES]])
        if not keys and "*" in named.name:
            fitting = filter(wildcard(named.name), self._jobs)
            keys = self._within(named, sorted(key for each in fitting for key in self._jobs[each]))
            if not keys:
                raise NotFoundError(f"no job fits {str(named)!r}")
        if keys:
            return [Named(key[2], "", key[1], key[0]) for key in keys]
        if named.namespace and (named.region or self._region):
            return [self.unseen_job(named)]
        near = process.extract(name, list(self._jobs), scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=60)
        candidates = [Ref(*key) for each, _, _ in near for key in self._jobs[each]][:_SUGGESTIONS]
        raise NotFoundError(f"no job is named {str(named)!r}{self._hint}", candidates=candidates)

    def unseen_job(self, named: Named) -> Named:
        region = named.region or self._region
        if not region:
            raise InvalidInputError("needs a region")
        return Named(self._rules.job(named.name), "", named.namespace, region)

    @property
    def _hint(self) -> str:
        return (
            f"; to annotate one before it is seen, give its namespace{'' if self._region else ' and region'}"
        )

    @cached_property
    def _jobs(self) -> dict[str, list[Key]]:
        view, writers = self._view, self._view.fold.writers
        count = view.fold.writer_count
        traced = writers.source.values[:count] == SOURCES.index(Source.TRACE)
        seen = (writers.seen.values[:count] | traced).nonzero()[0]
        jobs: dict[str, list[Key]] = {}
        for key in dict.fromkeys(map(writers.key, seen.tolist())):
            if key[2]:
                jobs.setdefault(key[2], []).append(key)
        return jobs

    def _within(self, named: Named, keys: list[Key]) -> list[Key]:
        region = named.region or self._region
        return [key for key in keys if region in ("", key[0]) and named.namespace in ("", key[1])]

    def _is_called(self, asset: int, named: Named) -> bool:
        wanted = {asset_key(self._rules, named)[2], self._rules.asset(Name(named.namespace, named.name)).name}
        return any(self._view.fold.assets.name[name] in wanted for name in self._view.snapshot.names(asset))

    def _names(self, found: lookup.Found, named: Named, copies: bool) -> list[Named]:
        if found.global_name and not (copies or named.region or self._region):
            return [Named(found.global_name, named.column, GLOBAL_NAMESPACE)]
        names = [self._spelling(asset, named) for asset in found.assets]
        return [it for it in names if it.region == self._region] or names

    def _spelling(self, asset: int, named: Named) -> Named:
        """The name that was meant, so that the annotation stays with it if the asset's names part."""
        assets = self._view.fold.assets
        namespace = place_of(named.namespace).namespace

        def misfit(name: int) -> tuple[bool, ...]:
            key = assets.key(name)
            is_called = key[2].lower().endswith(named.name.lower())
            return key[0] != (named.region or self._region), key[1] != namespace, not is_called

        region, its_namespace, name = assets.shown(min(self._view.snapshot.names(asset), key=misfit))
        return Named(name, named.column, its_namespace, region)

    def _fitting_pattern(self, named: Named) -> list[Named]:
        """If no asset fits, its end is the name of a column, and it fits the assets that have that."""
        view, found, column = self._view, self._fitting_assets(named), named.column
        pattern, _, end = named.name.rpartition(".")
        if not found and not column and "*" in pattern:
            column, tables = end, self._fitting_assets(replace(named, name=pattern))
            found = {
                it: name for it, name in tables.items() if lookup.has_column(view, lookup.Found((it,)), end)
            }
        if not found:
            raise NotFoundError(f"no asset fits {str(named)!r}")
        names = sorted(map(view.fold.assets.shown, found.values()))
        return [Named(it[2], column, it[1], it[0]) for it in names]

    def _fitting_assets(self, named: Named) -> dict[int, int]:
        """Each with the first of its names that fits."""
        view, assets, fits = self._view, self._view.fold.assets, wildcard(named.name)
        region, namespace = named.region or self._region, place_of(named.namespace).namespace
        found: dict[int, int] = {}
        for name, text in enumerate(assets.shown_name[: len(view.snapshot.shown_as)]):
            if fits(text):
                asset, key = view.snapshot.shown_as.item(name), assets.key(name)
                is_there = region in ("", key[0]) and namespace in ("", key[1])
                if is_there and view.exists(asset) and not view.dropped(asset):
                    found.setdefault(asset, name)
        return found

    def _unseen_asset(self, named: Named) -> Named:
        if named.is_global:
            return named
        namespace, name = self._rules.asset(Name(named.namespace, named.name)).shown
        return Named(name, named.column, namespace, named.region or self._region)
