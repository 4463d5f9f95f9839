"""Prints a change stream, and keeps its cursor."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import CursorLostError, InvalidInputError, UnavailableError
from lineage_mesh.model.watching import ChangePage
from lineage_mesh.wire.files import write_whole
from mesh_cli.options import Format
from mesh_cli.output.changes import print_changes
from mesh_cli.output.footer import print_gaps
from mesh_cli.output.json_output import write_json
from mesh_cli.output.terminal import Terminal, styled


class Watcher:
    def __init__(self, cursor_file: Path | None, output: Format, once: bool) -> None:
        self._file, self._output, self._once = cursor_file, output, once
        self._terminal, self._notes = Terminal(), Terminal(stderr=True)
        self._cursor: str | None = None
        self._gaps: tuple[Gap, ...] = ()
        self._is_broken = False

    def saved_cursor(self) -> str | None:
        try:
            data = self._file.read_bytes() if self._file else b""
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InvalidInputError(
                f"cannot read {self._file}: {error.strerror}", field="cursor_file"
            ) from None
        return data.decode(json.detect_encoding(data), "replace").strip() or None

    def note_break(self, error: UnavailableError) -> None:
        if self._once:
            raise error
        if not self._is_broken:
            self._notes.line(styled(f"Interrupted, and trying again: {error}", "yellow"))
        self._is_broken = True

    def follow(self, pages: Iterable[ChangePage]) -> None:
        """Until Ctrl-C. A cursor is kept only once the changes before it are written."""
        try:
            with suppress(KeyboardInterrupt):
                for page in pages:
                    self._show(page)
                    self._keep(page.cursor)
                    if self._once and page.caught_up:
                        return
        except CursorLostError as error:
            if self._file and self._file.exists():
                message = f"{error.message}. To do so, delete {self._file}"
                raise CursorLostError(message, field=error.field) from None
            raise
        finally:
            if self._cursor and self._output == Format.TEXT and not self._file:
                self._notes.line(styled(f"To go on from here: --cursor {self._cursor}", "dim"))

    def _show(self, page: ChangePage) -> None:
        if self._is_broken:
            self._notes.line(styled("Resumed.", "dim"))
        elif self._cursor is None and not self._once:
            self._notes.line(styled(f"Watching, in scope {page.scope}. Press Ctrl-C to stop.", "dim"))
        if self._output == Format.JSON:
            if page.changes or page.gaps != self._gaps or self._cursor is None or self._once:
                write_json(page)
        else:
            print_changes(self._terminal, page.changes)
            sys.stdout.flush()
            if self._gaps and not page.gaps:
                self._notes.line(styled("Complete again.", "dim"))
            elif page.gaps != self._gaps:
                print_gaps(self._notes, page.gaps)
        self._gaps, self._is_broken = page.gaps, False

    def _keep(self, cursor: str) -> None:
        if self._file and cursor != self._cursor:
            try:
                write_whole(self._file, [f"{cursor}\n".encode()], Path.stat)
            except OSError as error:
                message = f"cannot write {self._file}: {error.strerror}; the cursor is {cursor}"
                raise InvalidInputError(message, field="cursor_file") from None
        self._cursor = cursor
