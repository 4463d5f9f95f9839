"""Names a script's tables as OpenLineage names them for that engine, so that the graphs join."""

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from lineage_mesh.model.facts import Name
from lineage_mesh.model.names import MAX_NAME_LENGTH, place_of
from lineage_mesh.sql.results import Physical, Table
from regional_node.collectors.privacy import without_credentials, without_values

# None for a table that is no asset.
NameOf: TypeAlias = Callable[[Table], Name | None]

DEFAULT_NAMESPACE = "sql://default"
_KEEPING_CASE = {"mysql", "clickhouse", "bigquery", "flink"}
_WITHOUT_CATALOG = {"hive", "glue", "spark", "mysql", "clickhouse"}


class Naming(Struct, frozen=True):
    """Gives each table of one script its asset's name."""

    namespace: str
    dialect: str
    scope: str = ""  # the job to which local names belong

    def __call__(self, table: Table) -> Name:
        return physical_name(table.physical) if table.physical else self.spelled(table)

    def schema_of(self, table: Table) -> Name | None:
        return None if table.local else self(table)

    def spelled(self, table: Table) -> Name:
        """The name that the table has in SQL, wherever its data is."""
        if table.kind == "path":
            staged = table.name.startswith("@")
            return physical_name(Physical(self.namespace if staged else "file", table.name))
        parts = table.parts
        if len(parts) == 3 and not table.local and self._omits(parts[0].lower()):
            parts = parts[1:]
        name = ".".join(parts)
        if not table.quoted and self.dialect not in _KEEPING_CASE:
            name = name.lower()
        return Name(self.namespace, name[:MAX_NAME_LENGTH], scope=self.scope if table.local else "")

    def _omits(self, catalog: str) -> bool:
        store = place_of(self.namespace).store
        return store in _WITHOUT_CATALOG or catalog == "spark_catalog"


def physical_name(physical: Physical) -> Name:
    namespace = place_of(without_credentials(physical.namespace)).namespace
    return Name(namespace[:MAX_NAME_LENGTH], without_values(physical.name, namespace)[:MAX_NAME_LENGTH])
