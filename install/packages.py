"""Install glovesim into the environment that runs this: `python install/packages.py [EXTRA...]`.

It does what `pip install -e .` does, in about half the time where PyBullet has to be compiled. PyBullet is built by
way of `compiler.py`, while a second pip installs the other packages.
"""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import time
import tomllib
from importlib.metadata import distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
PIP = [sys.executable, "-m", "pip", "--quiet"]
PYBULLET_FILES = 289  # that version 3.2.7 compiles on Linux
# Not pip's usual cache, from which other projects would get this build, whose soft bodies are slow.
WHEELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pip", "glovesim")


def requirements(extras: list[str]) -> list[str]:
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    return project["dependencies"] + [each for extra in extras for each in project["optional-dependencies"][extra]]


def get_pybullet(requirement: str, folder: Path) -> "subprocess.Popen[bytes]":
    """Start to put its wheel in the folder. Each file that is compiled adds a line to `compiled` there."""
    environment = os.environ | {"PYBULLET_PROGRESS": str(folder / "compiled")}
    for name in ("CC", "CXX"):
        wrapper = shlex.join([sys.executable, "-I", "-S", str(HERE / "compiler.py")])
        environment[name] = f"{wrapper} {os.environ.get(name) or sysconfig.get_config_var(name)}"
    # --use-pep517 hides numpy from the build, which otherwise fails with GCC 14 and later.
    options = ["--use-pep517", "--no-deps", "--cache-dir", str(WHEELS), "--wheel-dir", str(folder)]
    return subprocess.Popen([*PIP, "wheel", *options, requirement], env=environment)


def show_progress(jobs: "dict[str, subprocess.Popen[bytes]]", compiled: Path) -> None:
    """Until all have ended. A terminal gets one line that changes, and a log gets a line every ten seconds."""
    began, is_terminal = time.monotonic(), sys.stdout.isatty()
    while running := [name for name, job in jobs.items() if job.poll() is None]:
        files, seconds = len(compiled.read_text("utf-8").splitlines()), round(time.monotonic() - began)
        share = f" ({files} of {max(files, PYBULLET_FILES)} files compiled)" * (files > 0)
        line = f"{seconds:4} s  Getting {' and '.join(running)}".replace("PyBullet", f"PyBullet{share}")
        if is_terminal or seconds % 10 == 0:
            print(f"\r{line:<79}" if is_terminal else line, end="" if is_terminal else "\n", flush=True)
        time.sleep(1)
    print(end="\n" * is_terminal)


def main(extras: list[str], folder: Path) -> int:
    others = requirements(extras)
    pybullet = next(each for each in others if each.startswith("pybullet"))
    others.remove(pybullet)
    (folder / "compiled").touch()
    jobs = {} if any(distributions(name="pybullet")) else {"PyBullet": get_pybullet(pybullet, folder)}
    jobs["the other packages"] = subprocess.Popen([*PIP, "install", "--use-pep517", *others])
    show_progress(jobs, folder / "compiled")
    if any(job.returncode for job in jobs.values()):
        return 1
    print("Installing glovesim", flush=True)
    return subprocess.run([*PIP, "install", "--use-pep517", *folder.glob("*.whl"), "-e", HERE.parent]).returncode


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as temporary:
            sys.exit(main(sys.argv[1:], Path(temporary)))
    except KeyboardInterrupt:
        sys.exit(130)
