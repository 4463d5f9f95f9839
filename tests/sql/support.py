from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Column, Options
from lineage_mesh.sql.summary import schemas_from, summarize


def schemas(**tables):
    """`s__t="a b"` is the table s.t with the columns a and b."""
    return schemas_from(
        {name.replace("__", "."): list(map(Column, text.split())) for name, text in tables.items()}
    )


def resolve(sql, dialect="ansi", known=None, resolver=None, **options):
    return (resolver or Resolver()).resolve(sql, Options(dialect, **options), known or schemas())


def summary(*arguments, **options):
    return summarize(resolve(*arguments, **options))


def pairs(edges, kind="direct"):
    return {(edge.source, edge.target) for edge in edges if edge.kind == kind}
