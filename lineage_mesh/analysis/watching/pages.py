"""The next page of changes after a position in the journal."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.cones import Cone, cone_of
from lineage_mesh.analysis.changes.log import NONE
from lineage_mesh.analysis.changes.naming import Namer, moment, naming
from lineage_mesh.analysis.changes.ordering import in_order
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.watching.arrivals import arrivals_of
from lineage_mesh.analysis.watching.news import News, Notice
from lineage_mesh.analysis.watching.others import (
    annotation_notices,
    catalog_notices,
    rewirings,
    traced_changes,
)
from lineage_mesh.analysis.watching.runs import RunNews
from lineage_mesh.model.changes import Change, ChangeKind
from lineage_mesh.model.facts import AnnotationEntry, CatalogEntry, Observation, Retraction, Traffic
from lineage_mesh.model.requests import Level
from lineage_mesh.model.watching import NoticeKind, WatchQuestion
from lineage_mesh.store.journal import Journal, StoredFact
from lineage_mesh.store.scan import whole_fact

# A page ends with the step in which it reaches either of the first two. Only one fact can outgrow the third.
_PAGE_CHANGES = 1000
_PAGE_FACTS = 8192
_STEP_CHANGES = 5000
_STEP_FACTS = 256
_STEP_BYTES = 1 << 20


class Page(NamedTuple):
    changes: list[Change]
    position: int


def next_page(view: View, journal: Journal, question: WatchQuestion, position: int) -> Page:
    changes: list[Change] = []
    last, size = min(view.position, position + _PAGE_FACTS), _STEP_FACTS
    with naming(view, question.late_after_seconds) as namer:
        reader = _Reader(view, journal, question, namer)
        while position < last and len(changes) < _PAGE_CHANGES:
            facts = [
                it for it in journal.read_after(position, size, _STEP_BYTES) if it.position <= view.position
            ]
            if not facts:  # positions have gaps where a log was discarded
                return Page(changes, view.position)
            news = reader.news_of(facts)
            if len(news) > _STEP_CHANGES and len(facts) > 1:
                size = len(facts) // 2
                continue
            changes += reader.tell(news)
            position = facts[-1].position
    return Page(changes, position)


class _Reader:
    def __init__(self, view: View, journal: Journal, question: WatchQuestion, namer: Namer) -> None:
        self._view, self._journal, self._question, self._namer = view, journal, question, namer
        self._is_narrowed = bool(question.start or question.region or question.namespace)
        self._told: set[int] = set()
        self._general: set[tuple[NoticeKind, str | None]] = set()

    @cached_property
    def _cone(self) -> Cone:
        return cone_of(self._view, self._question)

    def news_of(self, facts: list[StoredFact]) -> News:
        view, db, news = self._view, self._namer.db, News()
        observations, traffic, annotations = [], [], []
        for stored in facts:
            region, (fact, body) = stored.log.region, whole_fact(self._journal, stored)
            match fact:
                case Observation():
                    observations.append((region, fact, body))
                case Traffic():
                    traffic.append((region, fact))
                case AnnotationEntry():
                    annotations.append(fact)
                    news.notices += annotation_notices(view, fact)
                case CatalogEntry():
                    news.notices += catalog_notices(view, region, fact)
                case Retraction():
                    news.notices.append(Notice(fact.recorded_time, NoticeKind.LINEAGE_REVISED))
        level = self._question.level or Level.COLUMN
        RunNews(view, self._namer, level, self._told).add(
            news, arrivals_of(view, db, observations, self._told)
        )
        news.logs += [*traced_changes(view, db, traffic, level), *rewirings(view, db, annotations, level)]
        return self._sifted(news)

    def _sifted(self, news: News) -> News:
        wants = self._question.wants
        logs = [log.where(log.are(*filter(wants, ChangeKind))) for log in news.logs]
        notices = [notice for notice in news.notices if wants(notice.kind)]
        if self._is_narrowed:
            logs = [self._cone.sift(log, self._question) for log in logs if len(log)]
            notices = [it for it in notices if self._concerns(it)]
        return News(logs, notices, news.rows)

    def _concerns(self, notice: Notice) -> bool:
        if notice.target == NONE:
            return notice.cause is None
        return bool(self._cone.holds(np.array([notice.target]))[0])

    def tell(self, news: News) -> list[Change]:
        """Oldest first. A notice that may concern any asset comes once in a page."""
        self._told |= news.rows
        namer = self._namer
        changes = [namer.change(log, row) for log in news.logs for row in in_order(self._view, log).tolist()]
        for notice in dict.fromkeys(news.notices):
            if notice.target == NONE and notice.cause is None:
                if (notice.kind, notice.after) in self._general:
                    continue
                self._general.add((notice.kind, notice.after))
            change = Change(
                time=moment(notice.time),
                kind=str(notice.kind),
                asset=None if notice.target == NONE else namer.ref(notice.target),
                after=notice.after,
                operator=notice.operator,
                **namer.provenance(notice.cause),
            )
            changes.append(change)
        return sorted(dict.fromkeys(changes), key=lambda it: (it.time, it.asset.name if it.asset else ""))
