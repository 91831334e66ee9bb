import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from sim import replay
from sim.inputs.reaches import reach_clip
from sim.runtime.compile_ahead import USUAL_KERNELS, listed_kernels

ROOT = Path(__file__).resolve().parents[2]
REMEDY = "the list is out of date; run `python -m tests.runtime.usual_kernels`"
PROGRAM = """
import numpy as np
from sim.gestures.dtw import nearest
nearest(np.ones((2, 3)), np.ones((1, 2, 3)), 2, 0, 0.0)
print(len(nearest.stats.cache_misses))
"""


def test_the_listed_kernels_exist_and_a_replay_gives_them_the_listed_types():
    usual = json.loads(USUAL_KERNELS.read_bytes())
    counts = [len(types) == kernel.py_func.__code__.co_argcount for kernel, types in listed_kernels(usual["arguments"])]
    assert counts == [True] * len(usual["arguments"]), REMEDY
    replay(reach_clip("mug/rim"))
    for kernel, types in listed_kernels(usual["commands"]["replay"]):
        assert not kernel.signatures or types in kernel.signatures, REMEDY


def test_of_two_checkouts_that_start_together_only_one_compiles_a_kernel(tmp_path):
    shutil.copytree(ROOT / "sim", tmp_path / "sim", copy_function=shutil.copy)
    options = {"env": os.environ | {"GLOVESIM_CACHE": str(tmp_path / "cache"), "LOKY_MAX_CPU_COUNT": "1"}}
    processes = [
        subprocess.Popen([sys.executable, "-c", PROGRAM], cwd=folder, stdout=subprocess.PIPE, **options)
        for folder in (ROOT, tmp_path)
    ]
    assert sorted(int(process.communicate()[0]) for process in processes) == [0, 1]
