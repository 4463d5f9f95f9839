"""The `sql` facet of an event, as an amendment to its run and a check of its column lineage."""

import re
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import (
    AssetDescription,
    Field,
    JobDescription,
    Name,
    Observation,
    Role,
    Source,
    SqlReview,
    State,
    Use,
    decode,
)
from lineage_mesh.model.names import column_key, last_segment
from lineage_mesh.sql.dialects import DIALECTS, Dialect, dialect_for_namespace, dialect_named
from lineage_mesh.sql.results import Options, Output
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors.collected import DerivationBuilder, Doubted, Packed, bare_description, pack
from regional_node.collectors.openlineage.events import OpenLineageCollector, SqlRun
from regional_node.collectors.sql.binding import Binding, Dataset, dataset_of
from regional_node.collectors.sql.derivations import derive, says_something
from regional_node.collectors.sql.effects import Effects, fields_of
from regional_node.collectors.sql.effects import Made as Written
from regional_node.collectors.sql.pool import Parsed
from regional_node.collectors.sql.reviews import compare, unparsed_part
from regional_node.collectors.sql.schemas import ANY_JOB, Moment
from regional_node.collectors.sql.work import Made, Neighbours

_INTEGRATION = re.compile(r"/integration/(\w+)")
# These run their own SQL, whatever store their datasets are in.
_ENGINES = ("spark", "flink", "hive", "trino")


class Facet:
    file = None

    def __init__(self, collector: OpenLineageCollector, raw: RawEvent, text: bytes) -> None:
        self.raw = raw
        self.origin = raw.origin
        self._fact, run = collector.sql_run(text, raw.origin, raw.recorded_time)
        self._statement = _statement_of(run)
        self.only_checks = not run.amends
        self.text = run.query
        self.options = Options(self._statement.dialect.name)
        self.finder = self._statement.binding

    def moment(self, neighbours: Neighbours) -> Moment:
        return Moment(self.raw.event_time, ANY_JOB, self.raw.event_time)

    def make(self, parsed: Parsed, neighbours: Neighbours) -> Made:
        uses, contents = _amendment(self._statement, parsed)
        if not contents:
            return Made([], [])
        fact = self._fact
        # The run's state is the emitter's to give.
        head = (self.origin, Source.PARSER, 0, 0, fact.event_time, State.RUNNING)
        return Made([Observation(*head, contents[0].id, fact.run_id, uses, amends=fact.shape)], contents)


class _Statement:
    """All that the runs which repeat a statement on the same datasets have in common."""

    def __init__(self, run: SqlRun) -> None:
        self.run = run
        job = decode(run.job.body)
        assert isinstance(job, JobDescription)
        self.job = job
        self.is_dbt = job.engine == "dbt"
        self.is_snapshot = "snapshot" in f"{job.stable_name}.{job.name.name}".split(".")
        integration = _INTEGRATION.search(run.producer)
        engine = job.engine or (integration[1] if integration else "")
        inputs = [dataset_of(each, self.is_dbt) for each in run.inputs]
        outputs = [dataset_of(each, self.is_dbt) for each in run.outputs]
        self.dialect = _dialect(run.dialect, engine, [*outputs, *inputs])
        self.binding = Binding(inputs, outputs, self.dialect, engine, run.query)


_statement_of = lru_cache(1024)(_Statement)


def _dialect(stated: str, engine: str, datasets: list[Dataset]) -> Dialect:
    with suppress(InvalidInputError):
        return dialect_named(stated)
    if engine in _ENGINES:
        return DIALECTS[engine]
    found = (dialect_for_namespace(name.namespace) for each in datasets for name in each.names)
    return next(filter(None, found), DIALECTS["ansi"])


@lru_cache(1024)
def _amendment(statement: _Statement, parsed: Parsed) -> tuple[tuple[Use, ...], list[Packed]]:
    """The contents start with the job's description. There are none if the SQL has nothing to say."""
    run, amender = statement.run, _Amender(statement, parsed)
    review = compare(amender.builders, run.reported, {each.name for each in statement.binding.inputs})
    if run.amends:
        review = replace(review, unparsed=unparsed_part(parsed.lineage.statements))
    job = run.job if review == SqlReview() else pack(replace(statement.job, id=b"", review=review))
    if run.amends and amender.uses:
        return tuple(amender.uses), [job, *amender.contents]
    return (), [] if job is run.job else [job]


class _Amender:
    def __init__(self, statement: _Statement, parsed: Parsed) -> None:
        self._statement = statement
        self._binding = binding = statement.binding
        self.uses: list[Use] = []
        self.contents: list[Packed] = []
        self.builders: dict[Name, DerivationBuilder] = {}
        # The emitter has named the tables of a statement that fails, and walks already report that gap.
        statements = [each for each in parsed.lineage.statements if not each.error and not each.routine]
        self._outputs = [output for each in statements for output in each.outputs]
        written = Effects(statements, binding.target, lambda _: None).made
        queries = [output for output in self._outputs if output.table is None]
        self._is_query = len(binding.outputs) == 1 and bool(queries) and len(queries) == len(self._outputs)
        if self._is_query:
            written = {binding.outputs[0].name: self._as_write(queries[-1])}
        self._add(written)

    def _as_write(self, query: Output) -> Written:
        """dbt, and a program that saves a query's result, send the query alone."""
        statement = self._statement
        is_whole = not query.stars and all(each.target_column for each in query.unresolved)
        if not (is_whole and statement.is_dbt and not statement.is_snapshot):
            return Written(outputs=[query])
        return Written(outputs=[query], columns=fields_of(query.schema) or tuple(map(Field, query.written)))

    def _add(self, written: dict[Name, Written]) -> None:
        """The run's outputs, and the tables that the SQL fills on its way to them."""
        outputs = {each.name: each for each in self._binding.outputs}
        known = {*outputs, *(each.name for each in self._binding.inputs)}
        wanted = [name for name in outputs if name in written]
        for name in wanted:
            builder = self._derive(name, written[name].outputs, outputs.get(name))
            if not says_something(builder):
                continue
            self.builders[name] = builder
            columns = None if name in outputs and outputs[name].columns else written[name].columns
            self.contents += [
                pack(AssetDescription(b"", name, columns or None)),
                builder.build(exclusive=False),
            ]
            self.uses.append(Use(self.contents[-2].id, Role.WRITE, self.contents[-1].id))
            wanted += sorted(each for each in builder.sources if each in written and each not in wanted)
            for source in sorted(builder.sources - known):
                known.add(source)
                self.contents.append(bare_description(source))
                self.uses.append(Use(self.contents[-1].id, Role.CITED))

    def _derive(self, name: Name, outputs: list[Output], dataset: Dataset | None) -> DerivationBuilder:
        binding = self._binding
        columns = {column_key(each.name): each.name for each in dataset.columns or ()} if dataset else {}
        if self._is_query and columns:
            outputs = [_restricted(outputs[0], columns)]
        builder = derive(name, outputs, binding.source)
        inputs = (
            frozenset() if self._statement.run.explicit else frozenset(each.name for each in binding.inputs)
        )
        for table in {table for output in outputs for table in output.sources if not binding.source(table)}:
            builder.doubts.add(Doubted("unknown_table", table.name, inputs))
        if self._is_query and not outputs[0].stars:
            for key in columns.keys() - set(map(column_key, outputs[0].written)):
                sources = frozenset(builder.sources)
                builder.doubts.add(Doubted("unknown_column", columns[key], sources, (key,), columns[key]))
        builder.sources.update(name for doubt in builder.doubts for name in doubt.sources)
        if dataset is not None and says_something(builder):
            builder.sources.update(filter(self._is_accounted_for, inputs))
        return builder

    def _is_accounted_for(self, name: Name) -> bool:
        """Whether the SQL says all that an input of the run does. dbt lists the models that it inlines."""
        read = (table for output in self._outputs for table in output.sources)
        inlined = f"__dbt__cte__{last_segment(name.name)}" in self._statement.run.query.lower()
        return inlined or name in map(self._binding.source, read)


def _restricted(query: Output, columns: dict[str, str]) -> Output:
    """Less the columns that the output does not have."""

    def kept(column: str | None) -> bool:
        return (
            column is None or column_key(column).partition(".")[0] in columns or column_key(column) in columns
        )

    return replace(
        query,
        edges=tuple(edge for edge in query.edges if kept(edge.target_column)),
        sourceless=tuple(filter(kept, query.sourceless)),
        unresolved=tuple(each for each in query.unresolved if kept(each.target_column)),
    )
