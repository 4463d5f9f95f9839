"""JSON Lines, with edges as the other answers spell them."""

from collections.abc import Iterator

import msgspec

from lineage_mesh.analysis.export.source import Source
from lineage_mesh.analysis.export.table import Encoded, Group, Rows, Table, table_of
from lineage_mesh.model.answers import JobRef, Ref
from lineage_mesh.model.subgraph import Subgraph

_encode = msgspec.json.Encoder().encode


def write(source: Source) -> Iterator[bytes]:
    for page in source:
        yield from Rows(_parts(page.graph, table_of(page.graph, source.head)), closing=b"}\n")


def aliases_of(graph: Subgraph) -> dict[int, tuple[Ref, ...]]:
    names: dict[int, list[tuple[str, str, str]]] = {}
    aliases = zip(graph.alias_asset.tolist(), graph.alias_place.tolist(), graph.alias_name, strict=True)
    for asset, place, name in aliases:
        names.setdefault(asset, []).append((graph.place_region[place], graph.place_namespace[place], name))
    return {asset: tuple(Ref(*name) for name in sorted(some)) for asset, some in names.items()}


def _parts(graph: Subgraph, table: Table) -> list[Encoded]:
    aliases = aliases_of(graph)
    assets = [
        _encode(Ref(region, namespace, name, None, aliases.get(asset, ())))[:-1]
        for asset, (region, namespace, name) in enumerate(_rows(table.source))
    ]
    columns = [b',"column":%s}' % _encode(name) for name in graph.column_names] + [b"}"]
    jobs = [b',"job":' + _encode(JobRef(*job) if job[2] else None) for job in _rows(table.job)]
    return [
        Encoded(table.source.picks, [b'{"source":' + asset for asset in assets]),
        Encoded(table.source_column.picks, columns).followed_by(b',"target":'),
        Encoded(table.target.picks, assets),
        Encoded(table.target_column.picks, columns),
        _members(table.label),
        Encoded(table.job.picks, jobs),
        *map(_members, (table.run, table.reporter, table.marks)),
    ]


def _rows(group: Group) -> Iterator[tuple[str, ...]]:
    return zip(*(column.values for column in group.columns), strict=True)


def _members(group: Group) -> Encoded:
    names = [column.name for column in group.columns]
    objects = (_encode(dict(zip(names, row, strict=True))) for row in _rows(group))
    return Encoded(group.picks, [b"," + text[1:-1] for text in objects])
