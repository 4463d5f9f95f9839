"""The state of one statement while it is resolved."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp

from lineage_mesh.sql.relations import Relation
from lineage_mesh.sql.results import Output, Table
from lineage_mesh.sql.session import Binding, Session, Variable
from lineage_mesh.sql.text.grammar import Grammar
from lineage_mesh.sql.text.rewrites.parsing import parse_leniently
from lineage_mesh.sql.text.tokens import Spelling, Tokens
from lineage_mesh.sql.values import Step, Value


class Analysis:
    def __init__(self, session: Session, grammar: Grammar) -> None:
        self.session = session
        self.dialect = session.dialect
        self.grammar = grammar
        self.outputs: list[Output] = []
        self.reads: dict[Table, None] = {}
        self.projected: list[Value] = []  # named in a select list, whether or not that is then used
        self.plain_literals: set[int] = set()  # where those start whose value made no difference
        self.repeatable = False  # it does nothing that the session's dealings do not record
        self._steps: dict[int, Step] = {}

    def parse(self, tokens: Tokens) -> exp.Expr:
        return parse_leniently(tokens, self.grammar)

    def step(self, node: exp.Expr, name: str | None = None) -> Step:
        """One for each node, however often a recursive query passes over it."""
        if not (step := self._steps.get(id(node))):
            step = self._steps[id(node)] = Step(node, name, self.grammar)
        return step

    def read(self, spelling: Spelling) -> Relation:
        return self.read_binding(self.session.bind(spelling))

    def read_binding(self, binding: Binding) -> Relation:
        if binding.temporary:
            binding.temporary.unread.clear()
            self.reads.update(binding.temporary.sources)
        else:
            self.reads.update(dict.fromkeys((binding.table, *binding.definition.others)))
        return binding.relation

    def variable(self, name: str) -> Variable | None:
        if variable := self.session.variable(name):
            self.reads.update(dict.fromkeys(variable.sources))
        return variable

    @contextmanager
    def apart(self) -> Iterator[dict[Table, None]]:
        """Gathers the tables that a part of the statement reads, apart from the others."""
        outer, self.reads = self.reads, {}
        try:
            yield self.reads
        finally:
            self.reads = outer
