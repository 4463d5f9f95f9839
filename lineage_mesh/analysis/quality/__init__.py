"""Coverage, completeness and accuracy. docs/quality.md gives the formulas."""

from lineage_mesh.analysis.quality.survey import Survey, blind_jobs, survey

__all__ = ["Survey", "blind_jobs", "survey"]
