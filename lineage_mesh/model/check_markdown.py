"""A check's report as a comment for a pull request.

All that users chose is in code spans, where nothing is markup, a link or a mention. Lists take the place of
tables, in which even a code span ends at a bar.
"""

import re
from collections.abc import Iterable, Iterator

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.check_wording import (
    VERDICTS,
    change_title,
    consumer_name,
    headline,
    path_text,
    relation,
    short_name,
    waiver_text,
)
from lineage_mesh.model.checks import CheckedChange, CheckReport, Verdict

# GitHub refuses a comment of over 65,536 characters.
MAX_CHARACTERS = 60_000
_MARKS = {Verdict.SAFE: "✅", Verdict.CANNOT_TELL: "⚠️", Verdict.BREAKS: "❌"}
_CUT = "_The rest is too long for a comment. The JSON report has it all._"


def code(text: str) -> str:
    text = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (not text or text[0] in "` " or text[-1] in "` ")
    return f"{fence}{padding}{text}{padding}{fence}"


def as_markdown(report: CheckReport, offset: int = 0) -> str:
    lines, size = [], 0
    for line in _lines(report, offset):
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            lines += ["", _CUT]
            break
        lines.append(line)
    return "\n".join(lines) + "\n"


def _lines(report: CheckReport, offset: int) -> Iterator[str]:
    yield f"## {_MARKS[report.verdict]} Lineage check: {VERDICTS[report.verdict].lower()}"
    yield ""
    lags = (
        f"{code(it.region)} "
        + ("missing" if it.missing else f"{it.lag_seconds:,.0f} s{' (stale)' * it.stale}")
        for it in sorted(report.regions, key=lambda it: it.region)
    )
    yield f"Scope: {code(report.scope)}." + (f" Lag: {', '.join(lags)}." if report.regions else "")
    yield from _doubts(report.doubts)
    if report.new_tables:
        yield from ("", f"New, so nothing reads them: {', '.join(map(code, report.new_tables))}.")
    if not report.changes:
        yield from ("", "No known table or column is dropped, renamed or retyped.")
    for change in sorted(report.changes, key=lambda it: -list(Verdict).index(it.verdict)):
        yield from _change(change, offset)


def _change(change: CheckedChange, offset: int) -> Iterator[str]:
    yield from (
        "",
        f"### {_MARKS[change.verdict]} {VERDICTS[change.verdict]}: {change_title(change, code)}",
        "",
    )
    yield (f"At {code(change.origin)}. " if change.origin else "") + headline(change, code)
    yield from [""] * bool(change.consumers)
    for each in change.consumers:
        owners = f"owner {', '.join(map(code, each.owners))}" if each.owners else "no owner"
        what = f"{each.kind.capitalize()} {code(consumer_name(each))} ({code(each.region)})"
        yield f"- {what} {relation(change, each.kind, each.use)}; {owners}{'; has an SLA' * each.sla}"
        if each.path or each.asset:
            yield f"  - {path_text(each.path, code, '→') or code(short_name(each.asset or change.subject))}"
    if (more := change.total - offset - len(change.consumers)) > 0:
        yield f"- and {more:,} more"
    yield from _doubts(change.doubts)
    for waived in change.waived:
        yield from ("", waiver_text(waived, code))


def _doubts(doubts: Iterable[Gap]) -> Iterator[str]:
    if lines := [f"- {code(it.reason)}: {code(it.subject)}" for it in doubts]:
        yield from ("", "**In doubt**", "", *lines)
