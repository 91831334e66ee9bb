"""Build the wheel, install it in a new environment outside the checkout, and run the demo there.

The environment gets links to this one's copies of the wheel's dependencies, and to nothing else. So nothing is
downloaded or compiled again, and a library that only the tests install cannot hide a missing dependency. The
demo has the tests' cache, which is empty in a fresh clone.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

from tests.install.building import ROOT, build_wheel


def dependencies(package: Distribution, found: dict[str, Distribution]) -> dict[str, Distribution]:
    for requirement in map(Requirement, package.requires or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            needed = distribution(requirement.name)
            if needed.name not in found:
                found[needed.name] = needed
                dependencies(needed, found)
    return found


def main(folder: Path) -> int:
    wheel, prefix = build_wheel(".", folder), folder / "environment"
    venv.create(prefix, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    site, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    pip = [sys.executable, "-m", "pip", "--python", str(scripts / "python")]
    # With the checkout on its path, pip would take glovesim for installed.
    outside = {"cwd": prefix, "env": os.environ | {"GLOVESIM_CACHE": str(ROOT / ".glovesim_cache"), "PYTHONPATH": ""}}
    subprocess.run([*pip, "install", "--quiet", "--no-index", "--no-deps", wheel], check=True, **outside)
    for package in dependencies(next(iter(Distribution.discover(name="glovesim", path=[str(site)]))), {}).values():
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))
    subprocess.run([*pip, "check"], check=True, **outside)
    return subprocess.run([scripts / "glovesim", "demo", "--headless"], **outside).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
