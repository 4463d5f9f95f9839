"""What statements do to one table, as a derivation."""

import re
from collections.abc import Sequence

from lineage_mesh.model.edges import DIRECT
from lineage_mesh.model.facts import ALL_COLUMNS, OPAQUE, Name, Transform
from lineage_mesh.model.names import column_key
from lineage_mesh.sql.results import ASSUMED_NAME, Output, Table, Unresolved
from regional_node.collectors.collected import DerivationBuilder, Doubted
from regional_node.collectors.privacy import without_literals
from regional_node.collectors.sql.naming import NameOf

_STAR = Transform(DIRECT, (ALL_COLUMNS,))
_MAX_EXPRESSION = 4096
_MAX_SUBJECT = 200
_NAMING_A_COLUMN = ("ambiguous_column", "unknown_column")


def derive(target: Name, outputs: Sequence[Output], name_of: NameOf) -> DerivationBuilder:
    """`outputs` all write `target`, and add up. The caller may add to the result before building it."""
    builder = DerivationBuilder(target)
    builder.exact = True
    written = {column for output in outputs for column in output.written}
    for output in outputs:
        _add_edges(builder, output, name_of)
        for unresolved in output.unresolved:
            builder.doubts.add(_doubt(unresolved, output, name_of))
        _add_stars(builder, output, written, name_of)
    builder.sources.update(name for doubt in builder.doubts for name in doubt.sources)
    return builder


def says_something(builder: DerivationBuilder) -> bool:
    """A table that is only filled with values has no lineage to state."""
    return bool(builder.sources or builder.doubts)


def _add_edges(builder: DerivationBuilder, output: Output, name_of: NameOf) -> None:
    read = (table for table in output.sources if not (output.in_place and table == output.table))
    builder.sources.update(filter(None, map(name_of, read)))
    builder.sourceless.update(output.sourceless)
    for edge in output.edges:
        source = name_of(edge.source)
        if source is not None:
            expression = edge.expression[:_MAX_EXPRESSION]
            how = Transform(edge.kind, edge.subtypes, edge.masking, expression, edge.operators)
            builder.add(source, edge.source_column, edge.target_column, how)
            builder.schema_unknown |= ASSUMED_NAME in edge.subtypes


def _add_stars(builder: DerivationBuilder, output: Output, written: set[str], name_of: NameOf) -> None:
    own = set(map(column_key, output.written))
    for table in output.stars:
        if source := name_of(table):
            builder.add(source, None, None, _STAR)
            doubt = Doubted("unknown_schema", f"{table.name}.*", frozenset([source]))
            if not any(_is_star_of(table, each, output) for each in output.unresolved):
                builder.doubts.add(doubt)
            # Another statement's edge into a column does not rule out that the star fills it too.
            others = (column for column in written if column_key(column) not in own)
            builder.doubts.update(doubt._replace(target=column) for column in others)


def _is_star_of(table: Table, unresolved: Unresolved, output: Output) -> bool:
    return unresolved.subject.endswith("*") and table in (unresolved.candidates or output.sources)


def _doubt(unresolved: Unresolved, output: Output, name_of: NameOf) -> Doubted:
    candidates = unresolved.candidates or (() if unresolved.reason == OPAQUE else output.sources)
    columns: tuple[str, ...] = ()
    if unresolved.reason in _NAMING_A_COLUMN and re.fullmatch(r"[\w.$]+", unresolved.subject):
        # In a.b, either part may be the column: the first if the second is a member of a struct.
        columns = tuple(filter(None, unresolved.subject.split(".")))
    subject = unresolved.subject
    if "'" in subject:
        subject = without_literals(subject)
    sources = frozenset(filter(None, map(name_of, candidates)))
    return Doubted(unresolved.reason, subject[-_MAX_SUBJECT:], sources, columns, unresolved.target_column)
