"""A manifest, as a declaration of each table and exposure."""

from msgspec.structs import replace

from lineage_mesh.model.facts import AssetDescription, Name, Role, SqlReview, State, Symlink, Use
from regional_node.collectors.collected import Remark, pack
from regional_node.collectors.dbt import descriptions
from regional_node.collectors.dbt.artifacts import CatalogTable
from regional_node.collectors.dbt.columns import Names, Resolved
from regional_node.collectors.dbt.project import Project, code_of, dotted
from regional_node.collectors.dbt.report import Report
from regional_node.collectors.sql.derivations import derive, says_something
from regional_node.collectors.sql.plan import ending


class Declarer:
    """`previous` is the manifest that this one follows. With `aliased`, dbt's events are about."""

    def __init__(
        self,
        report: Report,
        project: Project,
        previous: Project | None,
        catalog: dict[str, CatalogTable],
        resolved: Resolved,
        *,
        aliased: bool,
    ) -> None:
        self._report = report
        self._project = project
        self._previous = previous
        self._catalog = catalog
        self._resolved = resolved
        self._aliased = aliased
        self._names = Names(project)
        self._taken = {name.name.lower() for name in project.tables.values()}
        self._built = set(project.outputs.values())
        self._run_id = f"manifest:{report.invocation}"

    def declare(self) -> None:
        project, report = self._project, self._report
        uncompiled = []
        for unique_id in sorted(project.outputs):
            node = project.nodes[unique_id]
            lacks_code = node.resource_type not in ("seed", "exposure") and not code_of(node)
            if lacks_code and self._is_unchanged(unique_id):
                # dbt compiles only what it runs. What an earlier manifest said of the rest still holds.
                report.observe(None, State.DECLARED, self._describe(unique_id, Role.DESCRIBED))
                continue
            if lacks_code and node.language != "python":
                uncompiled.append(unique_id)
            self._declare(unique_id)
        for unique_id in sorted(project.tables.keys() - project.outputs.keys()):
            # A source that is one of the project's own models has been described as that.
            if project.tables[unique_id] not in self._built:
                report.observe(None, State.DECLARED, self._describe(unique_id, Role.DESCRIBED))
        self._end_removed()
        for unique_id, error in sorted(self._resolved.errors.items()):
            report.remarks.append(Remark(f"nodes.{unique_id}", f"has only table lineage: {error}"))
        if uncompiled:
            more = f" and {len(uncompiled) - 1} more" if uncompiled[1:] else ""
            reason = f"only table lineage for {uncompiled[0]}{more}: no compiled SQL; run dbt compile"
            report.remarks.append(Remark("nodes", reason))

    def _is_unchanged(self, unique_id: str) -> bool:
        old = self._previous
        return bool(
            old
            and unique_id in old.outputs
            and old.definition(unique_id) == self._project.definition(unique_id)
        )

    def _declare(self, unique_id: str) -> None:
        project, report = self._project, self._report
        node, sources = (
            project.nodes[unique_id],
            {project.tables[each] for each in project.parents(unique_id)},
        )
        write, *partial = self._describe(unique_id, Role.WRITE)
        if output := self._resolved.outputs.get(unique_id):
            builder = derive(project.outputs[unique_id], [output], self._names)
            # A parent may be read only by a macro, or by a branch that was not compiled.
            builder.sources |= sources
            sources = builder.sources
            if says_something(builder):
                write = replace(write, derivation=report.keep(builder.build(exclusive=True)))
        if (
            not sources
            and self._previous
            and unique_id in self._previous.outputs
            and self._previous.parents(unique_id)
        ):
            self._end(unique_id, project.outputs[unique_id])
        reads = (Use(report.bare(name), Role.READ) for name in sorted(sources))
        review = SqlReview("the model's compiled SQL") if unique_id in self._resolved.errors else None
        job = project.job(
            unique_id,
            node.description or "",
            descriptions.owners(project, node),
            descriptions.tags(node),
            review,
        )
        report.observe(report.keep(job), State.DECLARED, (*reads, write), self._run_id)
        if partial:
            report.observe(None, State.DECLARED, tuple(partial))

    def _describe(self, unique_id: str, role: Role) -> tuple[Use, ...]:
        project, report = self._project, self._report
        node, table = project.nodes[unique_id], self._catalog.get(unique_id)
        name = project.tables.get(unique_id) or project.outputs[unique_id]
        described = descriptions.describe(project, node, name, self._resolved.schemas.get(name), table)
        # dbt's events call a source by its name in the project, even where the table has another.
        alias = dotted(node.database, node.schema, node.name)
        if self._aliased and node.resource_type == "source" and alias.lower() not in self._taken:
            described = replace(described, symlinks=(Symlink(Name(name.namespace, alias)),))
        use = Use(report.keep(pack(described)), role, statistics=descriptions.statistics(table))
        documented = descriptions.documented_fields(node)
        if described.columns or not documented:
            return (use,)
        # The columns that someone has documented may not be all.
        return use, Use(report.keep(pack(AssetDescription(b"", name, documented))), Role.CITED)

    def _end_removed(self) -> None:
        for unique_id, name in sorted(self._previous.outputs.items() if self._previous else ()):
            if self._project.outputs.get(unique_id) != name:
                self._end(unique_id, name)

    def _end(self, unique_id: str, name: Name) -> None:
        uses, contents = ending([name])
        self._report.contents.update(contents)
        self._report.observe(self._report.keep(self._project.job(unique_id)), State.DECLARED, uses)
