"""Joins without a condition. The parser reads all that follows each of them twice, so thirty take hours."""

from collections.abc import Iterator

from lineage_mesh.sql.text.rewrites.edits import Edit

_HARMLESS = 4
_NEEDING_NONE = {"CROSS", "ARRAY", "SEMI", "ANTI"}
_KINDS = ("INNER", "OUTER")


def as_cross_joins(words: list[str]) -> Iterator[Edit]:
    if words.count("JOIN") <= _HARMLESS:
        return
    for indices in _unconditional(words):
        for index in indices if len(indices) > _HARMLESS else ():
            yield index - (words[index - 1] in _KINDS), index + 1, "CROSS JOIN"


def _unconditional(words: list[str]) -> Iterator[list[int]]:
    """Their places, for each query. A condition belongs to the latest join that has none."""
    levels: list[list[int]] = [[]]
    for index, word in enumerate(words):
        if word == "(":
            levels.append([])
        elif word == ")" and len(levels) > 1:
            yield levels.pop()
        elif words[index - 1] == ".":
            continue
        elif word == "SELECT":
            yield levels.pop()
            levels.append([])
        elif word == "JOIN" and words[index - 1] not in _NEEDING_NONE:
            levels[-1].append(index)
        elif word in ("ON", "USING") and levels[-1]:
            levels[-1].pop()
    yield from levels
