"""Turns errors into messages and exit statuses."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from lineage_mesh.model.errors import AmbiguousNameError, LineageError, UnauthenticatedError
from mesh_cli.options import Format
from mesh_cli.output.json_output import write_json
from mesh_cli.output.labels import ref_label
from mesh_cli.output.terminal import Terminal, styled

EXIT_REJECTED = 1
EXIT_ERROR = 2
EXIT_IN_DOUBT = 3


@contextmanager
def exit_on_error(output: Format = Format.TEXT) -> Iterator[None]:
    try:
        yield
    except LineageError as error:
        if output == Format.JSON:
            write_json(
                {
                    "error": error.code,
                    "message": str(error),
                    "field": error.field,
                    "candidates": error.candidates,
                }
            )
        _explain(error)
        raise typer.Exit(EXIT_ERROR) from None


def _explain(error: LineageError) -> None:
    terminal = Terminal(stderr=True)
    terminal.line(styled("Error: ", "bold red"), str(error))
    if isinstance(error, UnauthenticatedError):
        terminal.line("Give a token in LINEAGE_MESH_TOKEN, or with --token-file before the command.")
    if error.candidates:
        ambiguous = isinstance(error, AmbiguousNameError)
        terminal.line("Choose one by its region, namespace or full name:" if ambiguous else "Did you mean:")
    for candidate in error.candidates:
        terminal.line("  ", ref_label(candidate))
