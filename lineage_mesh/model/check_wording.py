"""The sentences of a check's report. `quote` is given all text that users chose, such as names."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from lineage_mesh.model.answers import Edge, Ref
from lineage_mesh.model.checks import Action, CheckedChange, Verdict, Waived
from lineage_mesh.model.impact import Affected, Kind, Use

Quote = Callable[[str], str]

VERDICTS = {Verdict.SAFE: "Safe", Verdict.CANNOT_TELL: "Cannot tell", Verdict.BREAKS: "Breaks"}


def short_name(ref: Ref) -> str:
    return ref.name if ref.column is None else f"{ref.name}.{ref.column}"


def change_title(change: CheckedChange, quote: Quote = str) -> str:
    subject = change.subject
    words = [change.action.replace("_", " "), quote(short_name(subject)), f"({quote(subject.region)})"]
    if change.action == Action.RETYPE_COLUMN and change.old_type:
        words += ["from", quote(change.old_type)]
    return " ".join([*words, "to", quote(change.to)] if change.to else words)


def headline(change: CheckedChange, quote: Quote = str) -> str:
    if change.compatible:
        return "The new type holds every value of the old."
    parts = []
    for (kind, use), group in groupby(change.counts, lambda it: (it.kind, it.use)):
        counts = list(group)
        total, regions = sum(it.count for it in counts), f"in {quote(counts[0].region)}"
        if counts[1:]:
            regions = f"({', '.join(f'{quote(it.region)} {it.count:,}' for it in counts)})"
        verb = relation(change, kind, use, plural=total != 1)
        parts.append(f"{total:,} {kind}{'s' * (total != 1)} {regions} {verb}")
    limit = f" Listed to a depth of {change.depth}." if change.depth and parts else ""
    return f"{'; '.join(parts) or 'No known consumer'}.{limit}"


def relation(change: CheckedChange, kind: Kind, use: Use, *, plural: bool = False) -> str:
    is_code = kind in (Kind.JOB, Kind.READER)
    if use == Use.POSSIBLE:
        return "may read it" if is_code else "may depend on it"
    if kind == Kind.COLUMN:
        return "copy it" if plural else "copies it"
    if change.action.is_of_table:
        verb = "read{} it" if kind == Kind.JOB else "depend{} on it"
    elif use == Use.COPY:
        verb = "read{} it"
    else:
        verb = "filter{} on it" if kind == Kind.JOB else "depend{} on it through a filter"
    return verb.format("" if plural else "s")


def consumer_name(consumer: Affected) -> str:
    return consumer.job.name if consumer.job else short_name(consumer.asset) if consumer.asset else ""


def path_text(path: Sequence[Edge], quote: Quote = str, arrow: str = "->") -> str:
    """Each step has the job that makes it, and says if it is no plain flow of values."""
    return " ".join(_steps(path, quote, arrow))


def _steps(path: Sequence[Edge], quote: Quote, arrow: str) -> Iterator[str]:
    last = None
    for edge in path:
        source, target = (edge.target, edge.source) if edge.kind == "call" else (edge.source, edge.target)
        if last is None or last.column != source.column:
            yield quote(short_name(source)) if last is None else f"{arrow} {quote(short_name(source))}"
        how = [] if edge.kind == "direct" else [edge.kind]
        if edge.kind == "indirect" and edge.subtypes:
            how = [quote(", ".join(edge.subtypes))]
        how = ["possibly", *how] if edge.possible else how
        how += [f"by {quote(edge.job.name)}"] if edge.job and not edge.count else []
        how += [f"to {quote(target.region)}"] if edge.crosses_regions else []
        yield f"{arrow} {quote(short_name(target))}" + (f" [{' '.join(how)}]" if how else "")
        last = target


def waiver_text(waived: Waived, quote: Quote = str) -> str:
    name = waived.job.name if waived.job else waived.asset.name if waived.asset else ""
    reason = f": {quote(waived.reason)}" if waived.reason else ""
    return f"Waived until {waived.expires:%Y-%m-%d %H:%M} UTC: {quote(name)}{reason}"
