"""What the two wheels hold and declare. `make wheel` also installs the simulator's, and runs it."""

import ast
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.install.building import PACKAGES, ROOT, build_wheel

PROJECTS = {".": list(PACKAGES), "glove_pi": ["glove_pi"]}
BLENDERS = {"bpy", "bmesh", "mathutils"}
IN_EXTRAS = {"RPi", "cv2", "distributed", "gymnasium", "mediapipe", "mujoco"}
FOR_TRIMESH = {"lxml", "networkx", "pycollada"}  # it imports them for 3MF and DAE files
NOT_RUN_BY_USERS = {ROOT / "scenes" / "make_assets.py"}


def files_in(folder):
    leftover = re.compile(r"\..*|__pycache__|build|.*\.egg-info|pyproject\.toml")
    files = (path.relative_to(ROOT / folder) for path in (ROOT / folder).rglob("*") if path.is_file())
    return [file for file in files if not any(map(leftover.fullmatch, file.parts))]


def metadata(project):
    return tomllib.loads((ROOT / project / "pyproject.toml").read_text("utf-8"))["project"]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("project", PROJECTS)
def test_a_wheel_holds_every_file_of_its_packages_and_no_other(project, tmp_path):
    with zipfile.ZipFile(build_wheel(project, tmp_path)) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {f"{PACKAGES[top]}/{file.as_posix()}" for top in PROJECTS[project] for file in files_in(top)}


@pytest.mark.parametrize("project", PROJECTS)
def test_the_dependencies_are_the_libraries_that_are_imported(project):
    sources = {ROOT / top / file for top in PROJECTS[project] for file in files_in(top) if file.suffix == ".py"}
    modules = {module for path in sources - NOT_RUN_BY_USERS for module in imported_by(path)}
    modules -= {*sys.stdlib_module_names, *PROJECTS[project], *BLENDERS, *IN_EXTRAS, "tomli"}  # tomllib, before 3.11
    providers = packages_distributions()
    imported = {canonicalize_name(providers[module][0]) for module in modules}
    declared = map(Requirement, metadata(project)["dependencies"])
    assert {canonicalize_name(each.name) for each in declared if not each.marker} - FOR_TRIMESH == imported


def test_every_place_gives_the_same_version():
    logged = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1]
    cited = re.search(r"^version: (\S+)", (ROOT / "CITATION.cff").read_text("utf-8"), re.MULTILINE)[1]
    assert metadata(".")["version"] == metadata("glove_pi")["version"] == logged == cited
