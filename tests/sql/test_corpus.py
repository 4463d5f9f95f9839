"""TPC-DS is not part of this project, so this test skips without it."""

import json

import pytest

from mesh_cli.parse.schemas import schemas_in_map
from tests.collectors.test_corpus import CORPUS
from tests.sql.support import pairs, summary

TPCDS = CORPUS / "sql" / "tpcds"


@pytest.mark.skipif(not TPCDS.is_dir(), reason="no TPC-DS queries; set LINEAGE_CORPUS")
@pytest.mark.parametrize("dialect", ["spark", "hive", "ansi"])
def test_every_column_of_tpcds_is_resolved(dialect):
    known = schemas_in_map(json.loads((TPCDS / "schema.json").read_text()))
    found = {
        path.stem: summary(path.read_text(), dialect, known, default_db="tpcds")
        for path in TPCDS.glob("*.sql")
    }
    assert len(found) == 103
    assert {
        name: each.error or each.unresolved for name, each in found.items() if each.error or each.unresolved
    } == {}
    assert ("tpcds.store_sales.ss_ext_sales_price", "sum_agg") in pairs(found["q03"].selected)
