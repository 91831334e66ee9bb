import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# Before `sim` is imported, and inherited by the commands that tests start.
os.environ.setdefault("GLOVESIM_CACHE", str(ROOT / ".glovesim_cache"))
os.environ["GLOVESIM_HAND_MODEL"] = "absent.task"  # so that no test downloads it
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
# Containers often turn the cache of bytecode off. Each process that a test starts would then compile `sim` again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    """No test may write to the user's data folder, or recover the user's unsaved sculptures."""
    folder = tmp_path_factory.getbasetemp() / "data" / os.urandom(4).hex()
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: folder / "glovesim")


@pytest.fixture(scope="session")
def data():
    """Other people's recordings, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the recordings in ../shared/data are absent")
    return folder
