"""Which projects some artifacts would change, were they stored."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from regional_node.collectors.dbt.artifacts import Manifest, read_artifact
from regional_node.collectors.dbt.deployments import Recipe, deployments_of
from regional_node.collectors.dbt.notes import Note, Notebook
from regional_node.collectors.dbt.project import Project


def changed_projects(
    notebook: Notebook, new: Sequence[tuple[Note, bytes]], stated: Mapping[str, str]
) -> list[tuple[Project, bool]]:
    """Each as it is and as it would be: an artifact can move a deployment, or take the place of another's.

    The flag tells whether its manifest is among the new ones.
    """
    notes, raws = notebook.notes, {note.origin: raw for note, raw in new}
    added = {note.origin: replace(notes.get(note.origin, note), **stated) for note, _ in new}
    before, after = _recipes(notes.values()), _recipes({**notes, **added}.values())
    changed = (
        recipe
        for own, other in ((before, after), (after, before))
        for origin, recipe in own.items()
        if origin in added or origin not in other or other[origin].digest != recipe.digest
    )
    # A manifest ends what the one before it declared.
    manifests = {
        (it.origin, recipe.place) for recipe in changed for it in (recipe.manifest, recipe.previous) if it
    }
    projects = []
    for origin, place in manifests:
        manifest = read_artifact(raws[origin]) if origin in raws else notebook.artifact(notes[origin])
        assert isinstance(manifest, Manifest)
        projects.append((Project(manifest, place), origin in raws))
    return projects


def _recipes(notes: Iterable[Note]) -> dict[bytes, Recipe]:
    return {recipe.note.origin: recipe for each in deployments_of(notes) for recipe in each.recipes()}
