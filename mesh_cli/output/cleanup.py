"""What can go, what is in doubt, duplicates, and the readers of old tables."""

from collections.abc import Sequence
from datetime import datetime

from lineage_mesh.model.usage import (
    Cleanup,
    CleanupList,
    DuplicatePair,
    MigratingReader,
    Readers,
    ReaderState,
    Twin,
    UnusedAsset,
    UnusedTotals,
)
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, duration_label, mark, ref_label
from mesh_cli.output.terminal import Terminal, joined, styled
from mesh_cli.output.usage import (
    period_label,
    print_next_page,
    reader_name,
    short_name,
    some_names,
    use_label,
    with_rest,
)


def print_cleanup(answer: Cleanup, only: CleanupList | None, name: str | None, *, is_past: bool) -> None:
    terminal = Terminal()
    warning = styled(" Later reads do not count; ask without --as-of before you delete.", "yellow")
    terminal.line(styled(f"By use {period_label(answer)}.", "bold"), warning if is_past else None)
    if name and not only and not answer.unused_totals.assets + answer.cannot_tell_totals.assets:
        terminal.line(f"{name} is in use, or is no stored asset that exists; see --readers.")
    if only in (None, CleanupList.UNUSED):
        terminal.heading(f"Unused: {_totals_label(answer.unused_totals)}")
        _print_assets(terminal, answer.unused)
        print_next_page(terminal, answer.unused_totals.assets, answer.next_offset)
    if only == CleanupList.CANNOT_TELL or answer.cannot_tell_totals.assets:
        terminal.heading(f"Cannot tell: {_totals_label(answer.cannot_tell_totals)}")
        _print_assets(terminal, answer.cannot_tell)
        print_next_page(terminal, answer.cannot_tell_totals.assets, answer.next_offset)
        _print_doubts(terminal, answer.cannot_tell)
    elif answer.doubt_counts:
        terminal.line("Others are in doubt; see --only cannot_tell.")
    if only in (None, CleanupList.DUPLICATES):
        terminal.heading(f"Duplicates: {counted(answer.duplicate_count, 'pair')}")
        for pair in answer.duplicates:
            _print_pair(terminal, pair)
        print_next_page(terminal, answer.duplicate_count, answer.next_offset)
    if only == CleanupList.OLD_TABLES or answer.old_table_count:
        terminal.heading(f"Old and still read: {counted(answer.old_table_count, 'asset')}")
        for table in answer.old_tables:
            successor = f"succeeded by {short_name(table.successor)}" if table.successor else None
            state = mark("dropped" if table.dropped else "deprecated")
            terminal.line(joined([ref_label(table.asset), state, successor], "  "))
            rest = table.reader_count - len(table.readers)
            terminal.line(f"    Read by {with_rest(map(reader_name, table.readers), rest)}")
        print_next_page(terminal, answer.old_table_count, answer.next_offset)
    print_footer(terminal, answer)


def _totals_label(totals: UnusedTotals) -> str:
    parts = [
        counted(totals.assets, "asset"),
        totals.run_seconds and f"{duration_label(totals.run_seconds)} of run time",
        totals.bytes
        and _size_label(totals.bytes) + f" ({totals.unsized:,} of unknown size)" * (totals.unsized > 0),
        totals.bytes_written and f"{_size_label(totals.bytes_written)} written",
    ]
    return ", ".join(part for part in parts if part)


def _print_assets(terminal: Terminal, assets: Sequence[UnusedAsset]) -> None:
    terminal.table(
        (
            "STEP",
            "NAME",
            "REGION",
            "NAMESPACE",
            "OWNER",
            "LAST READ",
            "RUN TIME",
            "SIZE",
            "FEEDS ONLY",
            "JOBS",
        ),
        (
            (
                str(each.step or ""),
                styled(each.asset.name, "bold"),
                each.asset.region,
                each.asset.namespace,
                ", ".join(each.owners),
                _day_label(each.last_read),
                duration_label(each.run_seconds) if each.run_seconds else None,
                None if each.bytes is None else _size_label(each.bytes),
                some_names(each.feeds, each.feed_count),
                with_rest(
                    (
                        ("stop " if it.stop else "change ") * bool(each.step) + it.job.name
                        for it in each.writers
                    ),
                    each.writer_count - len(each.writers),
                ),
            )
            for each in assets
        ),
    )


def _print_doubts(terminal: Terminal, assets: Sequence[UnusedAsset]) -> None:
    """Each once, as most are shared."""
    subjects: dict[tuple[str, str], list[str]] = {}
    for each in assets:
        for doubt in each.doubts:
            subjects.setdefault((doubt.reason, doubt.detail), []).append(short_name(each.asset))
    for (reason, detail), names in subjects.items():
        about = "All these" if len(names) == len(assets) > 1 else ", ".join(names)
        terminal.line(f"  {about}: {detail} ", mark(reason))


def _print_pair(terminal: Terminal, pair: DuplicatePair) -> None:
    terminal.line(
        styled(f"{short_name(pair.first.asset)} and {short_name(pair.second.asset)}", "bold"),
        f", {pair.similarity:.0%} alike",
    )
    for evidence in pair.evidence:
        terminal.line(f"    {evidence.detail}")
    for twin in (pair.first, pair.second):
        terminal.line("    ", styled(_twin_label(twin), "dim"))


def _twin_label(twin: Twin) -> str:
    parts = [
        counted(twin.reader_count, "reader"),
        twin.bytes and _size_label(twin.bytes),
        twin.owners and f"owner {', '.join(twin.owners)}",
        twin.own_columns and f"it alone has {', '.join(twin.own_columns)}",
    ]
    return f"{twin.asset.name} in {twin.asset.namespace}: {'; '.join(part for part in parts if part)}"


def print_readers(answer: Readers) -> None:
    terminal, counts = Terminal(), answer.counts
    old = some_names(answer.copies, len(answer.copies))
    terminal.line(styled(f"{counted(counts[ReaderState.STILL_READS], 'reader')} still on {old}.", "bold"))
    if answer.successor:
        terminal.line(f"Its successor is {short_name(answer.successor)}.")
    if answer.readers:
        terminal.line()
    terminal.table(
        ("STATE", "READER", "KIND", "OWNER", "READS", "USE", "LAST READ", "NOTES"),
        (
            (
                styled(reader.state.replace("_", " "), "yellow" * (reader.state == ReaderState.STILL_READS)),
                styled(reader_name(reader), "bold"),
                reader.kind,
                ", ".join(reader.owners),
                short_name(reader.reads),
                use_label(reader) if reader.state == ReaderState.STILL_READS else None,
                _day_label(reader.last_read),
                _migration_label(reader),
            )
            for reader in answer.readers
        ),
    )
    print_next_page(terminal, answer.total, answer.next_offset)
    print_footer(terminal, answer, f"By use {period_label(answer)}.")


def _migration_label(reader: MigratingReader) -> str | None:
    if reader.builds_successor:
        return "builds the successor"
    return "reads the successor" if reader.reads_successor else None


def _day_label(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else "never"


def _size_label(size: int) -> str:
    for unit, length in (("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= length:
            return f"{size / length:,.1f} {unit}"
    return counted(size, "byte")
