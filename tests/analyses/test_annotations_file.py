"""The YAML file and the flags of `annotate`."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.errors import InvalidInputError
from mesh_cli.annotation_file import read_annotations
from tests.cli.support import cli

FILE = """\
region: no
namespace: hive://metastore
group: all
assets:
  - name: "1.10"
    owner: Zoë
    tags: [pii, tier=gold, {audited, stars: 5}]
    sla: 17:30 Europe/Oslo
    deprecated: v2
    reason: why
    columns:
      id: {block: [pii, secret], masking: no, waiver: 2030-01-02}
jobs:
  - {name: old*, region: eu, retired: {idle: 30d}, expected: yes}
policies:
  - {tag: pii, allowed_regions: "no, eu"}
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    return read_annotations(tmp_path / "a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_value_is_read_as_it_is_written(tmp_path, encoding):
    found = read(tmp_path, FILE.replace("\n", "\r\n"), encoding)
    table, column, successor = (
        Named(name, part, "hive://metastore", "no")
        for name, part in (("1.10", ""), ("1.10", "id"), ("v2", ""))
    )
    tags = [("pii", ""), ("tier", "gold"), ("audited", ""), ("stars", "5")]
    assert [annotation for annotation, _ in found.annotations] == [
        Annotation(Kind.OWNER, table, owners=("Zoë",), reason="why"),
        *(Annotation(Kind.TAG, table, tag=tag, value=value, reason="why") for tag, value in tags),
        Annotation(Kind.SLA, table, deadline="17:30", timezone="Europe/Oslo", reason="why"),
        Annotation(Kind.DEPRECATE, table, successor=successor, reason="why"),
        *(Annotation(Kind.BLOCK, column, tag=tag, reason="why") for tag in ("pii", "secret")),
        Annotation(Kind.WAIVER, column, expires=datetime(2030, 1, 2, tzinfo=UTC), reason="why"),
        Annotation(Kind.RETIRE, job=Named("old*", region="eu"), idle="30d"),
        Annotation(Kind.EXPECT, job=Named("old*", region="eu")),
        Annotation(Kind.POLICY, tag="pii", allowed_regions=("no", "eu")),
    ]
    assert (found.group, found.annotations[0][1]) == ("all", f"{tmp_path}/a.yaml:6")


def test_the_manuals_file_and_the_example_can_be_read(tmp_path):
    root = Path(__file__).parents[2]
    manual = (root / "docs/annotations.md").read_text().partition("```yaml\n")[2].partition("```")[0]
    assert {annotation.kind for annotation, _ in read(tmp_path, manual).annotations} == set(Kind)
    assert read_annotations(root / "examples/annotations/fernway.yaml").group == "governance"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: a, onwer: b}", "has no key 'onwer'"),
        ("{name: a}", "says nothing"),
        ("{name: a, columns: {x: }}", "the column x must be a mapping"),
        ("{name: a, owners: []}", "needs owners"),
        ("{name: a, sla: soon}", "'soon' is not a duration"),
        ("{name: a, sla: {deadline: 5pm}}", "'5pm' is not a time of day"),
        ("{name: a, sla: {deadline: '5:00', days: [monday, x]}}", "not one of mon"),
        ("{name: a, waiver: true}", "needs expires"),
        ("{name: a, waiver: 01/02/2030}", "not an ISO 8601 time"),
        ("{name: a, tags: {x: [y]}}", "must be text"),
        ("{name: a, tags: {x: 1, x: 2}}", "given twice"),
        ("{name: a, region: e u, owner: b}", "not a region name"),
    ],
)
def test_a_fault_is_given_with_its_line(tmp_path, entry, message):
    with pytest.raises(InvalidInputError, match=message) as raised:
        read(tmp_path, f"assets:\n  - {{name: fine, owner: me}}\n  - {entry}\n")
    assert raised.value.field.endswith("a.yaml:3")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "nothing to annotate"),
        ("a", "nothing is said of 'a'"),
        ("a --retire", "--retire needs --job"),
        ("a --job b --block", "nothing is said of 'b'"),
        ("--job b --retire --column c", "--column needs a NAME"),
        ("a --owner b --idle 3d", "--idle needs --retire"),
        ("--allow-regions eu", "--allow-regions needs --for-tag"),
        ("a --sla 5h --sla 6h", "at most one"),
        ("a --owner b --list", "--list changes nothing"),
        ("a --owner b --as-of 2025-01-01", "use --since"),
        ("absent.yaml", "absent.yaml: cannot be read"),
        ("a.yaml --region eu", "a file takes them as keys"),
    ],
)
def test_flags_that_do_not_fit_together_are_refused_before_connecting(flags, message):
    result = cli("annotate", *flags.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
