"""An export on standard output, and the report on one."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.exports import Exported, ExportFormat, format_named
from lineage_mesh.wire.exports import is_stream
from mesh_cli.options import Format
from mesh_cli.output.footer import print_footer
from mesh_cli.output.json_output import write_json
from mesh_cli.output.labels import counted
from mesh_cli.output.terminal import Terminal, styled

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MERMAID_EDGES = 500


class _Screen(io.RawIOBase):
    """Spells out control characters, so that no name can drive the terminal."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8-sig")().decode

    def write(self, data: Any) -> int:
        text = self._decode(data).replace("\r\n", "\n")
        sys.stdout.write(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text))
        return len(data)


@contextmanager
def standard_output(kind: str | None) -> Iterator[BinaryIO]:
    """`kind` is the format that will be written there, if any is."""
    is_terminal = sys.stdout.isatty()
    if is_terminal and kind and format_named(kind) in (ExportFormat.XLSX, ExportFormat.PARQUET):
        raise InvalidInputError(f"{kind} is not for a terminal; name a file with -o", field="format")
    try:
        yield cast(BinaryIO, _Screen()) if is_terminal else sys.stdout.buffer
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # the reader has had enough, and the command ends quietly
    except OSError as error:
        raise InvalidInputError(f"cannot write to standard output: {error.strerror}") from None


def show_exported(exported: Exported, file: Path | None, output: Format) -> None:
    is_saved = file is not None and not is_stream(file)
    if is_saved and output == Format.JSON:
        write_json(exported)
        return
    terminal, edges = Terminal(stderr=not is_saved), counted(exported.edges, "edge")
    if is_saved:
        terminal.line(f"Wrote {file}: {edges}, {counted(exported.size, 'byte')}.")
    if exported.question.format == ExportFormat.MERMAID and exported.edges > _MERMAID_EDGES:
        advice = f"Most Mermaid viewers draw at most {_MERMAID_EDGES} edges; try --depth, or DOT."
        terminal.line(styled(advice, "yellow"))
    print_footer(terminal, exported, "" if is_saved else f"{edges}.")
