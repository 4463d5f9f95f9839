"""Builds the web page before a wheel or an sdist is packed, where Node.js is at hand."""

import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebPage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An editable install serves what `make web` builds. An sdist or an image's stage brings its own.
        if version == "editable" or not (root / "web" / "package.json").exists():
            return
        is_built = (root / "lineage_mesh" / "web" / "static" / "index.html").exists
        if (root / "PKG-INFO").exists() and is_built():
            return
        if subprocess.run(["sh", root / "scripts" / "build-web"]).returncode:
            outcome = "an earlier build is packed" if is_built() else "the package goes without it"
            self.app.display_warning(f"The web page could not be built, so {outcome}.")
