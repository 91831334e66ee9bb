"""Every batch command and public Python call from the shell, on a usual input and on one ten times its size.

`python -m benchmarks.commands [--cold] [WORD...]` does those whose names have a WORD. With `--cold`, each is also
timed once with an empty cache.
"""

import dataclasses
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.scoring import cost_of, report
from sim.gestures.strokes import NAMES, sensed, stroke
from sim.inputs.reaches import reach_clip, save_clip

GROWTH = 10
PYTHON = "python "
# In a folder of inputs of one size; {n} is 1 or GROWTH.
COMMANDS = {
    "--help": "--help",
    "replay": "replay --json clip.npz",
    "replay --via glove": "replay --json --via glove clip.npz",
    "replay --via optical": "replay --json --via optical clip.npz",
    "replay --grasp friction": "replay --json --grasp friction clip.npz",
    "replay --record": "replay --record {out} clip.npz",
    "replay a recording": "replay --json clip.mcap",
    "info": "info clip.mcap",
    **{
        f"export --to {kind}": f"export clip.mcap --to {kind} --out {{out}}"
        for kind in ("parquet", "dataset", "heatmap", "lerobot", "glb")
    },
    "render a picture": "render clip.mcap --out {out}.png",
    "cameras": "cameras clip.mcap --out {out}",
    "retarget": "retarget --robot box_hand --out {out} clip.mcap",
    "dent": "dent clip.npz --out {out}.ply",
    "study": "study --out {out} --people {n} --object mug --condition glove --jobs 1",
    "truth": "truth wave --fps {n} --camera movable --out {out}",
    "gestures learn": "gestures learn takes --library {out}.xml",
    "gestures recognise": "gestures recognise takes --library built-in",
    "gestures recognise --stream": "gestures recognise --stream stream.csv --library built-in",
    "perform to BVH": "perform {gestures} --out {out}.bvh",
    "perform to GLB": "perform {gestures} --out {out}.glb",
    "tapes": "tapes --seconds {n} --out {out}",
    **{
        f"avatar --method {method}": f"avatar {{tape}} --method {method} --out {{out}}.glb"
        for method in ("bones", "crust", "exoskeleton")
    },
    "sim.load_clip": PYTHON + "sim.load_clip('clip.npz')",
    "sim.replay": PYTHON + "sim.replay('clip.npz')",
    "sim.Recording": PYTHON + "sum(1 for _ in sim.Recording('clip.mcap').frames())",
    "sim.load_scene and Session": PYTHON + "sim.Session(sim.load_scene('scene.toml'), []).tick()",
}


def cost(command, folder, **environment):
    code = command.removeprefix(PYTHON)
    words = ["-c", f"import sim; {code}"] if code != command else ["-m", "sim", *command.split()]
    return cost_of([sys.executable, *words], cwd=folder, env=os.environ | environment)


def make_inputs(folder, n):
    """A reach that is played forwards and back, its recording, gestures, tapes and a scene."""
    folder.mkdir()
    clip = reach_clip("mug/rim", seed=5)
    keypoints = np.concatenate([clip.keypoints[:: -1 if number % 2 else 1] for number in range(n)])
    save_clip(dataclasses.replace(clip, keypoints=keypoints), folder / "clip.npz")
    cost("replay --record . clip.npz", folder)
    cost(f"tapes --seconds {n} --out tapes", folder)
    header, stream = "t,ax,ay,az,gx,gy,gz", []
    for name in NAMES:
        (folder / "takes" / name).mkdir(parents=True)
        for seed in range(10 * n):
            rows = np.column_stack(sensed(*stroke(name, seed)))
            np.savetxt(folder / f"takes/{name}/{seed}.csv", rows, "%.4f", ",", header=header, comments="")
            stream.append(np.pad(rows[:, 1:], ((50, 50), (0, 0)), "edge"))
    rows = np.concatenate(stream)
    np.savetxt(folder / "stream.csv", np.c_[np.arange(len(rows)) / 100, rows], "%.4f", ",", header=header, comments="")
    places = [(0.12 * (number % 10 - 5), 0.12 * (number // 10 - 2)) for number in range(5 * n)]
    objects = (f'[[object]]\nmesh = "mug"\nposition = [{x}, {y}]\n' for x, y in places)
    (folder / "scene.toml").write_text("".join(objects), "utf-8")


def main(cold, words):
    met, runs = True, iter(range(10**6))
    with tempfile.TemporaryDirectory() as scratch:

        def run(command, n, **environment):
            folder = Path(scratch, str(n))
            fields = {"n": n, "out": f"out{next(runs)}", "gestures": " ".join(NAMES * n)}
            return cost(command.format(tape=min((folder / "tapes").iterdir()), **fields), folder, **environment)

        for n in (1, GROWTH):
            make_inputs(Path(scratch, str(n)), n)
        print(f"Seconds (CPU seconds) and peak memory: usual; {GROWTH} times that" + "; an empty cache" * cold)
        for name, command in COMMANDS.items():
            if words and not any(word in name for word in words):
                continue
            run(command, 1)
            costs = [run(command, 1), run(command, GROWTH)]
            costs += [run(command, 1, GLOVESIM_CACHE=f"{scratch}/cache{next(runs)}")] if cold else []
            figure = "; ".join("{:5.2f} s ({:5.2f}) {:4.0f} MB".format(*one) for one in costs)
            if name == "--help":
                met &= report(name, figure, "0.2 s", costs[0][0] < 0.2)
            else:
                met &= report(name, figure, "linear", costs[1][1] < 1.2 * GROWTH * costs[0][1])
    return met


if __name__ == "__main__":
    sys.exit(not main("--cold" in sys.argv, [word for word in sys.argv[1:] if word != "--cold"]))
