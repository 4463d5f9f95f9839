"""The quality of each region and engine, from the last survey."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lineage_mesh.analysis.quality.scores import STATES, score
from lineage_mesh.api.surveys import Surveys

_LABELS = ["region", "engine"]
_GAUGES = {
    "score": ("quality_ratio", "The mean of those of coverage, completeness and accuracy that are known."),
    "coverage": ("coverage_ratio", "Runs that published lineage, out of those seen or expected."),
    "published_runs": ("coverage_published_runs", "Recent runs that published lineage."),
    "due_runs": ("coverage_due_runs", "Recent runs that were seen or expected."),
    "completeness": ("completeness_ratio", "Output columns with a known origin, out of all."),
    "known_columns": ("completeness_known_columns", "Output columns with a known origin."),
    "output_columns": ("completeness_output_columns", "Columns that jobs write."),
    "accuracy": ("accuracy_ratio", "Confirmed edges, out of those checked; absent without evidence."),
    "confirmed_edges": ("accuracy_confirmed_edges", "Checked edges that hold."),
    "checked_edges": ("accuracy_checked_edges", "Edges checked against SQL, or by an operator."),
}


class QualityMetrics(Collector):
    def __init__(self, surveys: Surveys) -> None:
        self._surveys = surveys

    def collect(self) -> Iterator[Metric]:
        last = self._surveys.last
        scores = {key: score([figures]) for key, figures in sorted(last.figures.items())} if last else {}
        for field, (name, meaning) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"lineage_{name}", meaning, labels=_LABELS)
            for key, each in scores.items():
                if (value := getattr(each, field)) is not None:
                    gauge.add_metric(key, value)
            yield gauge
        jobs = GaugeMetricFamily(
            "lineage_quality_jobs", "Jobs in each state.", labels=[*_LABELS, "expected", "state"]
        )
        gaps = GaugeMetricFamily(
            "lineage_quality_gaps", "What lowers the scores.", labels=[*_LABELS, "reason"]
        )
        for key, each in scores.items():
            for state in STATES:
                jobs.add_metric([*key, "true", state], getattr(each.expected_jobs, state))
                jobs.add_metric([*key, "false", state], getattr(each.other_jobs, state))
            for reason, count in each.gap_counts.items():
                gaps.add_metric([*key, reason], count)
        yield from (jobs, gaps)
        meaning = "Since these figures were made; infinite before the first."
        yield GaugeMetricFamily("lineage_quality_age_seconds", meaning, self._surveys.age_seconds)
