"""A proving path, on one line."""

from collections.abc import Sequence

from rich.text import Text

from lineage_mesh.model.answers import Edge
from lineage_mesh.model.check_wording import path_text
from mesh_cli.output.terminal import styled


def path_label(path: Sequence[Edge]) -> Text:
    """Such as `a.x -> b.y [by job] -> c [filter by other_job]`."""
    return styled(path_text(path), "dim")
