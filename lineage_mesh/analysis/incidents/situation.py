"""What `why` and `sla` both work from, and the names for the part of it that an answer shows."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from lineage_mesh.analysis.asset_graph import asset_graph
from lineage_mesh.analysis.incidents.forecast import NO_ASSET, Forecast, Health
from lineage_mesh.analysis.incidents.pulses import NO_WRITER, Pulses
from lineage_mesh.analysis.incidents.verdicts import Verdict, judge_slas
from lineage_mesh.analysis.run_history import RunHistory, run_history
from lineage_mesh.analysis.traits import Traits, time_zone
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotation_rules import duration, sla_fields, time_of_day
from lineage_mesh.model.answers import JobRef, Owner
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.incidents import SlaStatus, Stage
from lineage_mesh.model.times import DAY, SECOND, to_datetime, to_micros
from lineage_mesh.model.traits import Sla

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_EVERY_DAY = frozenset(range(len(_DAYS)))
_LAST_TIME = to_micros(datetime.max.replace(tzinfo=UTC)) - DAY


def moment(time: int) -> datetime | None:
    """None also for a forecast beyond the calendar."""
    return to_datetime(time) if time < _LAST_TIME else None


def given_sla(text: str) -> Sla:
    said = sla_fields(text)
    if (zone := time_zone(said.get("timezone", ""))) is None:
        raise InvalidInputError(
            f"{said['timezone'][:80]!r} is not a time zone such as Europe/Berlin", field="sla"
        )
    if "deadline" in said:
        return Sla(time_of_day(said["deadline"], "sla"), zone, _EVERY_DAY, None, None)
    return Sla(None, zone, _EVERY_DAY, duration(text, "sla"), None)


@contextmanager
def situation(view: View, stale: Container[str], given: Mapping[int, Sla]) -> Iterator["Situation"]:
    """`stale` are regions, and `given` SLAs take the place of the stored ones."""
    if view.now < 0:
        raise InvalidInputError("must be in 1970 or later", field="as_of")
    with run_history(view) as history:
        yield Situation(view, history, stale, given)


class Situation:
    def __init__(
        self, view: View, history: RunHistory, stale: Container[str], given: Mapping[int, Sla]
    ) -> None:
        self.view, self.history = view, history
        self.traits = Traits(view)
        # A producer's tag goes with its table. An operator's promise stands until it is undone.
        kept = {asset: sla for asset, sla in self.traits.slas.items() if sla.note or not view.dropped(asset)}
        self.slas = {**kept, **given}
        zones = sorted({sla.zone for sla in self.slas.values() if sla.zone.key != "UTC"}, key=str)
        self.graph = asset_graph(view)
        self.pulses = Pulses(view, history, self.traits.retired_writers, zones)
        self.forecast = Forecast(view, self.graph, self.pulses, stale)

    def verdicts(self, assets: Iterable[int]) -> dict[int, Verdict]:
        """Of those that have an SLA."""
        return judge_slas(
            self.forecast, self.history, {it: self.slas[it] for it in assets if it in self.slas}
        )

    def job(self, writer: int) -> JobRef | None:
        view = self.view
        is_named = writer != NO_WRITER and view.shows_job(writer) and view.fold.writers.name[writer]
        return JobRef(*view.fold.writers.key(writer)) if is_named else None

    def owners(self, subjects: Sequence[tuple[int, int]]) -> list[tuple[Owner, ...]]:
        """For each asset and writer, the job's and then the asset's."""
        of_assets = self.traits.owners({asset for asset, _ in subjects})
        of_jobs = self.traits.job_owners({writer for _, writer in subjects} - {NO_WRITER})
        both = ((*of_jobs.get(writer, ()), *of_assets[asset]) for asset, writer in subjects)
        return [tuple({owner.name: owner for owner in owners}.values()) for owners in both]

    def stages(self, assets: Iterable[int]) -> dict[int, Stage]:
        self.pulses.time(assets := set(assets))
        subjects = [(asset, self.pulses[asset].writer) for asset in assets]
        return {
            it[0]: self._stage(it[0], owners)
            for it, owners in zip(subjects, self.owners(subjects), strict=True)
        }

    def statuses(self, verdicts: Mapping[int, Verdict]) -> list[SlaStatus]:
        paths = {asset: [*self.forecast.chain(it.route[0]), *it.route[1:]] for asset, it in verdicts.items()}
        stages = self.stages(asset for path in paths.values() for asset in path)
        found = []
        for asset, verdict in verdicts.items():
            sla, root, judged = (
                self.slas[asset],
                self.forecast[verdict.route[0]].root,
                stages[verdict.route[0]],
            )
            found.append(
                SlaStatus(
                    asset=stages[asset].asset,
                    state=verdict.state,
                    reason=verdict.reason,
                    owners=stages[asset].owners,
                    time_of_day=None if sla.deadline is None else f"{sla.deadline:%H:%M}",
                    timezone=None if sla.deadline is None else sla.zone.key,
                    days=tuple(_DAYS[day] for day in sorted(sla.days)) if sla.days != _EVERY_DAY else (),
                    max_age_seconds=sla.max_age and sla.max_age / SECOND,
                    deadline=moment(verdict.deadline),
                    landed=judged.landed,
                    expected=judged.expected,
                    cause=None if root == NO_ASSET else stages[root],
                    critical_path=tuple(stages[each] for each in paths[asset]),
                )
            )
        return found

    def _stage(self, asset: int, owners: tuple[Owner, ...]) -> Stage:
        pulse, outlook = self.pulses[asset], self.forecast[asset]
        rhythm = pulse.rhythm
        return Stage(
            asset=self.view.ref(asset),
            state=outlook.health.name.lower(),
            job=self.job(pulse.writer),
            owners=owners,
            run=pulse.run.summary() if pulse.run else None,
            landed=moment(pulse.landed if pulse.is_streamed else outlook.landed),
            landed_late_seconds=pulse.late_by / SECOND or None,
            due=moment(rhythm.due_after(pulse.landed)) if rhythm else None,
            expected=moment(outlook.expected),
            usual_seconds=pulse.duration and pulse.duration / SECOND,
            uncertain=outlook.health != Health.UNKNOWN and self.forecast.is_doubted(asset),
        )
