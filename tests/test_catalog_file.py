import pytest

from catalog_resolver.file import read_catalog
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import ExpectedRegions, GlobalTable, Name

TEXT = """\
regions: [us, no]
global_tables:
  - name: 1.10
    primary: &first {region: no, namespace: "hive://m:9083", name: dw.orders}
    replicas:
      - {<<: *first, region: us}
same:
"""
ASSET = "{region: eu, namespace: n, name: t}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_catalog_is_read_as_written(encoding):
    copies = [Name("hive://m:9083", "dw.orders", region) for region in ("no", "us")]
    assert read_catalog(TEXT.replace("\n", "\r\n").encode(encoding), "c.yaml") == {
        "regions": ExpectedRegions(("no", "us")),
        "global:1.10": GlobalTable("1.10", copies[0], (copies[1],)),
    }


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("regions: [eu\nsame: []", 2, "expected ','"),
        ("regions: []\nglobal_table: []", 2, "has no key 'global_table'"),
        ("regions: eu", 1, "regions must be a list"),
        ("regions: [e.u]", 1, "not a region name"),
        ("same: []\nsame: []", 2, "given twice"),
        (f"same:\n- [{ASSET}]", 2, "two or more"),
        ("same:\n- - {region: eu, name: t}", 2, "lacks namespace"),
        (
            f"global_tables:\n- name: a\n  primary: {ASSET}\n- name: b\n  primary: {ASSET}",
            5,
            "already a copy of a",
        ),
        (
            "namespaces:\n- {namespace: 'mysql://a', home: eu}\n- {namespace: 'mysql://a:3306', home: us}",
            3,
            "listed twice",
        ),
    ],
)
def test_a_wrong_catalog_is_refused_with_its_line(text, line, cause):
    with pytest.raises(InvalidInputError) as raised:
        read_catalog(text.encode(), "c.yaml")
    assert raised.value.field == f"c.yaml:{line}"
    assert cause in raised.value.message
