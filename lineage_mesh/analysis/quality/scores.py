"""From counts to ratios."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

from lineage_mesh.model.quality import JobCounts, QualityScore, Reason

# By the name of a count in `QualityScore`, a reason, or a state after "expected" or "other".
Figures: TypeAlias = Counter[str]
REASONS = tuple(Reason)
STATES = (*map(str, REASONS[:4]), "covered")
_RATIOS = {
    "coverage": ("published_runs", "due_runs"),
    "completeness": ("known_columns", "output_columns"),
    "accuracy": ("confirmed_edges", "checked_edges"),
}


def score(parts: Iterable[Figures], region: str | None = None, engine: str | None = None) -> QualityScore:
    figures = sum(parts, Figures())
    ratios: dict[str, Any] = {
        name: figures[part] / figures[whole] for name, (part, whole) in _RATIOS.items() if figures[whole]
    }
    return QualityScore(
        region=region,
        engine=engine,
        score=sum(ratios.values()) / len(ratios) if ratios else None,
        **ratios,
        **{name: figures[name] for names in _RATIOS.values() for name in names},
        expected_jobs=_job_counts(figures, "expected"),
        other_jobs=_job_counts(figures, "other"),
        gap_counts={str(reason): figures[reason] for reason in REASONS},
    )


def _job_counts(figures: Figures, group: str) -> JobCounts:
    counts = {state: figures[f"{group} {state}"] for state in STATES}
    return JobCounts(sum(counts.values()), **counts)
