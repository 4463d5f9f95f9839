"""Run results, as runs. They say how each went; the manifest says what it reads."""

from collections import defaultdict
from collections.abc import Iterator

from lineage_mesh.model.facts import Assertion, Role, State, Use
from lineage_mesh.model.times import parse_time, to_micros
from regional_node.collectors.dbt.artifacts import Node, Result, RunResults
from regional_node.collectors.dbt.descriptions import is_count
from regional_node.collectors.dbt.project import Project
from regional_node.collectors.dbt.report import Report
from regional_node.collectors.privacy import error_class

_VERDICTS = {"pass": True, "success": True, "warn": False, "fail": False}
_FAILURES = ("error", "runtime error", "partial success")
_SKIPPED = "skipped"


def report_runs(report: Report, project: Project, results: RunResults, not_before: int | None) -> None:
    """`not_before` keeps runs after the manifest of their invocation, whichever was stamped first."""
    tests: dict[str, list[Result]] = defaultdict(list)
    for result in results.results:
        node = project.nodes.get(result.unique_id)
        if node is None or result.status not in (*_VERDICTS, *_FAILURES, _SKIPPED):
            continue
        if node.resource_type == "test":
            subjects = _subjects(project, result.unique_id, node)
            # As in dbt's OpenLineage events, the generic tests of one table are one job.
            tests[f"{subjects[0]}.tests" if subjects and node.test_metadata else result.unique_id].append(
                result
            )
        elif result.unique_id in project.outputs:
            rows = (result.adapter_response or {}).get("rows_affected")
            figures = (("rows", int(rows)),) if rows and is_count(rows) else ()
            use = Use(report.bare(project.outputs[result.unique_id]), Role.WRITE, statistics=figures)
            _add_run(report, project, result.unique_id, [result], (use,), not_before)
    for job, group in tests.items():
        _add_run(report, project, job, group, tuple(_checks(report, project, group)), not_before)


def run_times(results: list[Result]) -> list[int]:
    """Raises InvalidInputError."""
    texts = (
        text for each in results for step in each.timing for text in (step.started_at, step.completed_at)
    )
    return [to_micros(parse_time(text, "results.timing")) for text in texts if text]


def _add_run(
    report: Report,
    project: Project,
    name: str,
    results: list[Result],
    uses: tuple[Use, ...],
    not_before: int | None,
) -> None:
    times = [min(time, report.time) for time in run_times(results) or [report.time]]
    times = [max(time, not_before or time) for time in times]
    failures = [each for each in results if each.status in _FAILURES]
    if failures:
        # dbt's own are "Database Error" and the like, and the driver's follows, with its text.
        heading = str(failures[0].message).replace(" Error", "Error")
        state, cause = State.FAILED, error_class(heading)
    elif all(each.status == _SKIPPED for each in results):
        state, cause = State.ABORTED, _SKIPPED
    else:
        state, cause = State.COMPLETE, None
    job = report.keep(project.job(name))
    if min(times) < max(times):
        report.observe(job, State.RUNNING, (), report.invocation, at=min(times))
    report.observe(job, state, uses, report.invocation, at=max(times), error_class=cause)


def _subjects(project: Project, unique_id: str, test: Node) -> list[str]:
    """The tables that a test is about. One of relationships reads another too."""
    parents = project.parents(unique_id)
    if test.attached_node:
        return [test.attached_node] if test.attached_node in project.tables else []
    if test.test_metadata is None or len(parents) < 2:
        return parents
    # Of a source, or before dbt 1.5.
    model = str((test.test_metadata.get("kwargs") or {}).get("model")).replace('"', "'")
    return [each for each in parents if f"'{project.nodes[each].name}')" in model][:1]


def _checks(report: Report, project: Project, results: list[Result]) -> Iterator[Use]:
    by_table: dict[str, list[Assertion]] = {}
    for result in results:
        test = project.nodes[result.unique_id]
        for table in project.parents(result.unique_id):
            by_table.setdefault(table, [])
        if result.status in _VERDICTS:
            severity = (test.config.severity or "error").lower()
            assertion = Assertion(test.name, _VERDICTS[result.status], test.column_name, severity)
            for table in _subjects(project, result.unique_id, test):
                by_table.setdefault(table, []).append(assertion)
    for table, assertions in sorted(by_table.items()):
        yield Use(report.bare(project.tables[table]), Role.READ, assertions=tuple(assertions))
