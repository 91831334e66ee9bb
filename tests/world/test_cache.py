import io
import os
import subprocess
import sys

import numpy as np
import pytest

from sim.runtime import cache

PROGRAM = """
import numpy as np
from sim.hand.interpolation import blend_hands
print(blend_hands(np.ones((21, 7)), np.full((21, 7), 3.0), 0.5)[0, 0])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    return tmp_path


def test_an_entry_is_made_once(folder):
    cache.cached_arrays("a", lambda: {"x": np.arange(9)})
    assert cache.cached_arrays("a", pytest.fail)["x"].tolist() == list(range(9))
    assert [file.name for file in folder.iterdir()] == ["a.npz"]


def test_an_entry_cut_or_flipped_anywhere_never_gives_a_wrong_result(folder, monkeypatch):
    def make():
        return {"x": np.arange(20.0), "y": np.ones(3)}

    cache.cached_arrays("a", make)
    whole = (folder / "a.npz").read_bytes()
    monkeypatch.setattr(cache, "whole_file", lambda *_, **__: io.BytesIO())  # or it waits for the disk each time
    with (folder / "a.npz").open("r+b", buffering=0) as file:
        for at in range(len(whole)):
            for damaged in (whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :], whole[:at]):
                file.seek(0)
                file.truncate(file.write(damaged))
                assert {k: v.tolist() for k, v in cache.cached_arrays("a", make).items()} == {
                    k: v.tolist() for k, v in make().items()
                }


def test_compiled_code_survives_two_writers_and_then_damage(tmp_path):
    def start():
        environment = {**os.environ, "GLOVESIM_CACHE": str(tmp_path)}
        return subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, stdout=subprocess.PIPE, text=True)

    assert [process.communicate()[0] for process in [start(), start()]] == ["2.0\n"] * 2
    entries = list(tmp_path.rglob("*.nb?"))
    assert entries
    for file in entries:
        file.write_bytes(file.read_bytes()[:100])
    assert start().communicate()[0] == "2.0\n"
