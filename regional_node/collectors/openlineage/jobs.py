"""Job and run facets, as a job's description."""

import re
from typing import NamedTuple

from lineage_mesh.model import facts
from lineage_mesh.model.facts import JobDescription, Name
from regional_node.collectors.collected import Packed, pack
from regional_node.collectors.openlineage import datasets, spec
from regional_node.collectors.openlineage.spec import FacetReader
from regional_node.collectors.privacy import fingerprint, without_credentials

DESCRIBING_JOB_FACETS = ("jobType", "sql", "dbt_node", "documentation", "ownership", "tags")
DESCRIBING_RUN_FACETS = ("processing_engine", "tags")
# Trino's and Hive's query ids, and bare UUIDs.
_QUERY_ID = re.compile(
    r"\d{8}_\d{6}_\d{5}_\w{5}|(\w+_\d{14}_)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I
)
_DBT_BUILD = re.compile(r"\.build\.(run|snapshot)$|\.build(?=\.test$)")
_DBT_STEP = re.compile(r"\.sql\.\d+$")


class Job(NamedTuple):
    content: Packed
    name: Name
    is_dbt: bool
    output_tags: facts.Tags | None
    is_step: bool  # one of the statements by which dbt builds a model, and no job of its own


def describe_job(name: Name, parent: spec.Named | None, facets: FacetReader, run_facets: FacetReader) -> Job:
    kind = facets.get("jobType", spec.JobType) or spec.JobType()
    processor = run_facets.get("processing_engine", spec.ProcessingEngine) or spec.ProcessingEngine()
    engine = (kind.integration or processor.name or "").lower() or None
    query = (facets.get("sql", spec.Sql) or spec.Sql()).query
    shape = fingerprint(query) if query else None
    mode = kind.emission_pattern and kind.emission_pattern.event_content_mode
    own_tags, run_tags = datasets.tags(facets), datasets.tags(run_facets)
    description = JobDescription(
        b"",
        name,
        stable_name=_stable_name(name.name, kind, facets.get("dbt_node", spec.DbtNode), shape),
        engine=engine,
        streaming=(kind.processing_type or "").upper() in ("STREAMING", "SERVICE"),
        snapshots=mode == "COMPLETE_SNAPSHOT",
        parent=Name(without_credentials(parent.namespace), parent.name) if parent else None,
        sql_fingerprint=shape,
        description=datasets.documentation(facets),
        owners=datasets.owners(facets),
        tags=(*(own_tags or ()), *run_tags) if run_tags else own_tags,
    )
    # dbt puts a model's tags on its run.
    is_dbt = engine == "dbt"
    is_step = is_dbt and (kind.job_type or "").upper() == "SQL" and bool(_DBT_STEP.search(name.name))
    return Job(pack(description), name, is_dbt, run_tags if is_dbt else None, is_step)


def _stable_name(name: str, kind: spec.JobType, node: spec.DbtNode | None, shape: str | None) -> str:
    if node and node.unique_id:
        # In dbt's default mode, all tests of a model come as one job that has the model's id.
        tests_of_model = (kind.job_type or "").upper() == "TEST" and not node.unique_id.startswith("test.")
        return f"{node.unique_id}.tests" if tests_of_model else node.unique_id
    if (kind.integration or "").upper() == "DBT" and _DBT_BUILD.search(name):
        return _DBT_BUILD.sub("", name)
    return f"query.{shape}" if shape and _QUERY_ID.fullmatch(name) else ""
