"""All text for people passes through here, so that no name can act as markup or drive the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

Part = str | Text

# Piped text is for grep and for files, where a wrapped name would be a broken one.
_PIPED_WIDTH = 100_000


def styled(text: str, style: str = "") -> Text:
    """`text` taken literally, with control characters spelled out."""
    if not text.isprintable():
        text = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
    return Text(text, style)


def joined(parts: Iterable[Part | None], separator: str = "") -> Text:
    """Leaves out the parts that are empty."""
    return Text(separator).join(styled(part) if isinstance(part, str) else part for part in parts if part)


class Terminal:
    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
        if not self._console.is_terminal:
            self._console.width = _PIPED_WIDTH

    @property
    def ascii_only(self) -> bool:
        return self._console.options.ascii_only

    def line(self, *parts: Part | None) -> None:
        self._console.print(joined(parts), soft_wrap=True)

    def heading(self, text: str) -> None:
        self.line()
        self.line(styled(text, "bold underline"))

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Part | None]]) -> None:
        """Columns that are empty in every row are left out, and so is a table with no rows."""
        cells = [[joined([cell]) for cell in row] for row in rows]
        used = [index for index in range(len(headers)) if any(row[index] for row in cells)]
        table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headers))
        for index in used:
            table.add_column(headers[index], overflow="fold")
        for row in cells:
            table.add_row(*(row[index] for index in used))
        for segments in self._console.render_lines(table, pad=False) if used else ():
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            self.line(line)
