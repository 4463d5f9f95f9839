"""Mermaid and DOT. The edges come first, and then each asset once, with its columns in a box."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.export.pages import Page
from lineage_mesh.analysis.export.source import Source
from lineage_mesh.analysis.export.table import Encoded, Rows
from lineage_mesh.model.arrays import Ints, concatenate, distinct, parts_of
from lineage_mesh.model.edges import CALL, DIRECT, INDIRECT, asset_of, column_of, vertex
from lineage_mesh.model.exports import ExportFormat, ExportHead
from lineage_mesh.model.subgraph import SUBTYPE_SEPARATOR

_WHOLE = "(whole)"
_PIECE_LINES = 4096
# Mermaid reads markup, Markdown, icons and formulas even in quotes, so little may pass as it is.
_MERMAID_SPECIAL = re.compile(r"[^\w .,/-]|(?<![^\W_])_|_(?![^\W_])|^[ -]|\.(?= |$)|(?<=www)\.", re.I)
_DOT_SPECIAL = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_DOT_STRING = 1000  # characters; Graphviz refuses a string of over 16 KiB


def _visible(text: str) -> str:
    """A diagram has no way to draw a control character, so it is spelled out."""
    return text if text.isprintable() else "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


class _Mermaid:
    break_line = "<br>"
    box_end = "end\n"
    ending = "%% end of export\n"

    def opening(self, about: str, caption: str) -> str:
        # A comment must hold no directive, which starts with two percent signs, and no markup.
        comment = re.sub("[%<>#]", lambda found: f"\\u{ord(found[0]):04x}", about)
        return f"flowchart LR\n%% {comment}\n{self.node('about', caption)}style about fill:none,stroke:none\n"

    def text(self, text: str) -> str:
        return _MERMAID_SPECIAL.sub(lambda found: f"#{ord(found[0])};", _visible(text))

    def how(self, label: str, is_dashed: bool) -> str:
        return f' {"-.->" if is_dashed else "-->"}|"{label}'

    def edges(self, source: list[Encoded], target: list[Encoded], how: Encoded, job: Encoded) -> Rows:
        return Rows([*source, how, job.followed_by(b'"| '), *target], closing=b"\n")

    def node(self, name: str, label: str) -> str:
        return f'{name}["{label}"]\n'

    def box(self, name: str, label: str) -> str:
        return f'subgraph box_{name}["{label}"]\n'


class _Dot:
    break_line = "\\n"
    box_end = ending = "}\n"

    def opening(self, about: str, caption: str) -> str:
        return (
            f'// {about}\ndigraph lineage {{\ngraph [rankdir=LR, labelloc=t, label="{caption}"]\n'
            "node [shape=box]\nedge [fontsize=10]\n"
        )

    def text(self, text: str) -> str:
        text = _visible(text)
        parts = (text[start : start + _DOT_STRING] for start in range(0, len(text), _DOT_STRING))
        return '" + "'.join(part.translate(_DOT_SPECIAL) for part in parts)

    def how(self, label: str, is_dashed: bool) -> str:
        return f' [{"style=dashed, " * is_dashed}label="{label}'

    def edges(self, source: list[Encoded], target: list[Encoded], how: Encoded, job: Encoded) -> Rows:
        return Rows([source[0], source[1].followed_by(b" -> "), *target, how, job], closing=b'"]\n')

    def node(self, name: str, label: str) -> str:
        return f'{name} [label="{label}"]\n'

    def box(self, name: str, label: str) -> str:
        return f'subgraph cluster_{name} {{\nlabel="{label}"\n'


class _Asset(NamedTuple):
    number: int
    label: str


def write(source: Source) -> Iterator[bytes]:
    language = _Mermaid() if source.head.question.format == ExportFormat.MERMAID else _Dot()
    diagram = _Diagram(language)
    about = json.dumps(json.loads(source.about), separators=(",", ":"))  # in ASCII, so on one line
    yield language.opening(about, diagram.label(*_caption(source.head))).encode()
    for page in source:
        yield from diagram.edges(page)
    yield from diagram.nodes()
    yield language.ending.encode()


def _caption(head: ExportHead) -> Sequence[str]:
    reasons = ", ".join(sorted({gap.reason for gap in head.gaps}))
    late = [
        f"{region.region} is {'missing' if region.missing else 'stale'}"
        for region in head.regions
        if region.stale
    ]
    state = "complete" if head.complete else f"incomplete ({reasons})"
    return [f"{head.scope}, as of {head.as_of:%Y-%m-%d %H:%M:%S} UTC", state, *late]


class _Diagram:
    """Ids hold none of the users' text. They are numbered here, as the view's would tell of hidden assets."""

    def __init__(self, language: _Mermaid | _Dot) -> None:
        self._language = language
        self._assets: dict[int, _Asset] = {}
        self._columns: dict[str, int] = {}  # numbered from 1; 0 is the asset itself
        self._nodes: list[Ints] = []

    def label(self, *lines: str) -> str:
        return self._language.break_line.join(map(self._language.text, lines))

    def edges(self, page: Page) -> Rows:
        graph, language = page.graph, self._language
        places = [
            self.label(", ".join(it)) for it in zip(graph.place_region, graph.place_namespace, strict=True)
        ]
        for asset, name, place in zip(
            page.assets.tolist(), graph.asset_name, graph.asset_place.tolist(), strict=True
        ):
            if asset not in self._assets:
                label = language.text(name) + language.break_line + places[place]
                self._assets[asset] = _Asset(len(self._assets), label)
        assets = [self._assets[asset].number for asset in page.assets.tolist()]
        columns = [self._columns.setdefault(name, len(self._columns) + 1) for name in graph.column_names] + [
            0
        ]
        self._nodes.append(
            vertex(np.take(assets, graph.node_asset), np.take(columns, graph.node_column).astype(np.int32))
        )
        if len(self._nodes) > 16:
            self._nodes = [distinct(concatenate(self._nodes))]
        ids = [b"a%d" % it for it in assets], [b"c%d" % it if it else b"" for it in columns]

        def end(nodes: Ints) -> list[Encoded]:
            return [
                Encoded(graph.node_asset.take(nodes), ids[0]),
                Encoded(graph.node_column.take(nodes), ids[1]),
            ]

        hows = [
            language.how(self.label(_how(kind, subtypes, possible)), possible or kind in (INDIRECT, CALL))
            for kind, subtypes in zip(graph.label_kind, graph.label_subtypes, strict=True)
            for possible in (False, True)
        ]
        jobs = [(language.break_line + language.text(job) if job else "").encode() for job in graph.maker_job]
        how = Encoded(
            2 * graph.edge_label.astype(np.int32) + graph.edge_possible, list(map(str.encode, hows))
        )
        return language.edges(
            end(graph.edge_source), end(graph.edge_target), how, Encoded(graph.edge_maker, jobs)
        )

    def nodes(self) -> Iterator[bytes]:
        language, lines = self._language, []
        labels = [asset.label for asset in self._assets.values()]
        names = [language.text(name) for name in (_WHOLE, *self._columns)]
        pairs = (
            pair
            for part in parts_of(distinct(concatenate(self._nodes)))
            for pair in zip(asset_of(part).tolist(), column_of(part).tolist(), strict=True)
        )
        for asset, found in groupby(pairs, itemgetter(0)):
            name, columns = f"a{asset}", [column for _, column in found]
            if columns == [0]:
                lines.append(language.node(name, labels[asset]))
            else:
                lines.append(language.box(name, labels[asset]))
                lines += [language.node(f"{name}c{it}" if it else name, names[it]) for it in columns]
                lines.append(language.box_end)
            if len(lines) > _PIECE_LINES:
                yield "".join(lines).encode()
                lines.clear()
        yield "".join(lines).encode()


def _how(kind: str, subtypes: str, possible: bool) -> str:
    words = [] if kind == DIRECT and subtypes else [kind]
    return ", ".join(["possible"] * possible + words + list(filter(None, subtypes.split(SUBTYPE_SEPARATOR))))
