import os
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT]
    subprocess.run(build, check=True)
    [wheel] = tmp_path.glob("*.whl")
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
