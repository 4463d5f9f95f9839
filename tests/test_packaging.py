import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
STATIC = "lineage_mesh/web/static"


def build_wheel(source, folder, **environment):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, source]
    subprocess.run(build, check=True, env=os.environ | environment)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(CHECKOUT, tmp_path_factory.mktemp("wheel"))


@pytest.mark.skipif(not shutil.which("npm"), reason="the page is built with Node.js")
def test_the_wheel_has_the_built_page(wheel):
    with zipfile.ZipFile(wheel) as archive:
        linked = re.findall(r'"\./(assets/[^"]+)"', archive.read(f"{STATIC}/index.html").decode())
        assert {".js", ".css"} <= {Path(name).suffix for name in linked}
        assert {f"{STATIC}/{name}" for name in linked} <= set(archive.namelist())


@pytest.mark.skipif(not shutil.which("npm"), reason="the page is built with Node.js")
def test_the_wheel_has_the_licence_of_each_library_in_the_page(wheel):
    with zipfile.ZipFile(wheel) as archive:
        notices = archive.read(f"{STATIC}/third-party-licences.md").decode()
    texts = dict(re.findall(r"^## (\S+) - \d\S* \(.+\)\n\n(?=(.*))", notices, re.MULTILINE))
    libraries = json.loads((CHECKOUT / "web" / "package.json").read_text())["dependencies"]
    assert set(libraries) <= {name for name, text in texts.items() if not text.startswith("## ")}
    assert "Eclipse Public License" in notices


def test_a_fresh_clone_installs_without_node_js(tmp_path):
    unbuilt = shutil.ignore_patterns(".*", "node_modules", "static", "test-results", "tests", "__pycache__")
    clone = shutil.copytree(CHECKOUT, tmp_path / "clone", ignore=unbuilt)
    (programs := tmp_path / "bin").mkdir()
    for program in ("sh", "dirname"):
        (programs / program).symlink_to(shutil.which(program))
    with zipfile.ZipFile(build_wheel(clone, tmp_path, PATH=str(programs))) as archive:
        assert "lineage_mesh/web/unbuilt.html" in archive.namelist()
        assert not any(name.startswith(STATIC) for name in archive.namelist())


def test_the_demo_runs_from_the_wheel_alone(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        [entry_points] = (
            archive.read(name) for name in archive.namelist() if name.endswith("entry_points.txt")
        )
    assert b"lineage-mesh = mesh_cli.main:main" in entry_points

    # Without the site module (-S) the editable install is not found; its libraries still are.
    libraries = [folder for folder in sys.path if folder.endswith("site-packages")]
    demo = subprocess.run(
        [sys.executable, "-S", "-m", "mesh_cli", "demo", "--once"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *libraries])},
        capture_output=True,
        text=True,
    )
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "shop.orders.total_cents  eu mysql://shop-db:3306" in demo.stdout
