"""Puts the lists of a clean-up together."""

from typing import Any

from lineage_mesh.analysis.usage.doubts import Horizon
from lineage_mesh.analysis.usage.duplicates import duplicates
from lineage_mesh.analysis.usage.naming import surveyed
from lineage_mesh.analysis.usage.readers import old_tables
from lineage_mesh.analysis.usage.reads import Reads
from lineage_mesh.analysis.usage.unused import unused
from lineage_mesh.model.usage import CleanupList, CleanupQuestion


def cleanup(reads: Reads, question: CleanupQuestion, horizon: Horizon) -> dict[str, Any]:
    wanted = surveyed(reads.view, question, reads.graph.exists)
    fields: dict[str, Any] = {}
    if question.wants(CleanupList.UNUSED, CleanupList.CANNOT_TELL):
        fields |= unused(reads, question, horizon, wanted)
    if question.wants(CleanupList.DUPLICATES):
        fields |= duplicates(reads, question, wanted)
    if question.wants(CleanupList.OLD_TABLES):
        fields |= old_tables(reads, question, wanted)
    lengths = [fields[name].assets for name in ("unused_totals", "cannot_tell_totals") if name in fields]
    lengths += [fields.get(name, 0) for name in ("duplicate_count", "old_table_count")]
    return fields | {"next_offset": question.next_offset(max(lengths))}
