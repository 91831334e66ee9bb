"""The Gymnasium environment: its speed beside the MuJoCo hand, and whether exported episodes succeed in it again."""

import importlib.util
import io
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import gymnasium
import numpy as np
import pyarrow.parquet as pq

from benchmarks.scoring import SHARED, clip_files, report
from sim import replay
from sim.cli import main
from sim.frame import StartRecording
from sim.tasks.task import Step, Task

ID = "sim.environment:glovesim/Task-v0"
FPS = 30
LIFT = Task(instructions="Lift the {object}", steps=(Step(lifted=0.03, held=True),))
ROBOT = SHARED / "data/robots/allegro_hand/allegro_hand_right.urdf"


def exported(clips, folder, *options):
    """Record the clips and export them. Returns each episode's actions, and whether it is verified."""
    for number, clip in enumerate(clips):
        replay(clip, record=StartRecording(str(folder / f"takes/{number:04d}.mcap")))
    with redirect_stdout(io.StringIO()):
        if main(["export", str(folder / "takes"), "--to", "lerobot", "--out", str(folder), *map(str, options)]):
            sys.exit("The export failed")
    rows, episodes = pq.read_table(folder / "data"), pq.read_table(folder / "meta/episodes").to_pydict()
    return np.split(np.stack(rows["action"].to_numpy()), episodes["dataset_to_index"][:-1]), episodes["verified"]


def play(env, episodes):
    """Whether each episode succeeded, and the processor's seconds for all, resets included."""
    successes, start = [], time.process_time()
    for number, actions in enumerate(episodes):
        env.reset(options={"episode": number})
        successes.append([env.step(action)[4]["is_success"] for action in actions][-1])
    return np.array(successes), time.process_time() - start


def mujoco_steps_a_second(clips):
    """Steps of 1/30 s: for all its work, and without its fitting of joint angles, which a policy would give."""
    spec = importlib.util.spec_from_file_location("peer_hand", SHARED / "tools/peer_hand.py")
    spec.loader.exec_module(peer := importlib.util.module_from_spec(spec))
    loaded = [dict(np.load(path)) for path in clips]
    for clip, path in zip(loaded, clips, strict=True):
        clip["object_mesh"] = str(path.parent / str(clip["object_mesh"]))
        clip["joints"] = clip["joints"][np.isfinite(clip["joints"]).all(axis=(1, 2))]
        peer.hulls(clip["object_mesh"])
    start, hands, fitted = time.process_time(), list(map(peer.Hand, loaded)), time.process_time()
    steps = sum(len(list(peer.run_mujoco(*own))) * FPS / own[0]["fps"] for own in zip(loaded, hands, strict=True))
    return steps / (time.process_time() - np.array([start, fitted]))


def again(who, folder, episodes, verified, **options):
    report(f"{who}: episodes that the export verified", f"{sum(verified)} of {len(verified)}")
    met, seconds = [], []
    for what, task in (("their own goal", None), ("a task's lift", LIFT)):
        with gymnasium.make(ID, task=task, dataset=folder, **options) as env:
            successes, _ = play(env, episodes)
            seconds.append(play(env, episodes)[1])  # with the meshes loaded
        count = successes[verified].sum()
        met.append(
            report(f"  of those, succeed again at {what}", f"{count}", "all" * (not task), count == sum(verified))
        )
    return met[0], sum(map(len, episodes)) / seconds[0]


def person(clips, folder):
    episodes, verified = exported(clips, folder, "--camera", "none")
    met, speed = again("A person's hand", folder, episodes, verified)
    peer, bare = np.max([mujoco_steps_a_second(clips) for _ in range(3)], axis=0)
    report("MuJoCo hand, steps of 1/30 s in a processor's second", f"{peer:,.0f}")
    report("The environment, the same clips", f"{speed:,.0f}")
    report("  ratio, if MuJoCo's joint angles are given to it", f"{speed / bare:.2f}×")
    return report("  ratio", f"{speed / peer:.2f}×", "≥ 2×", speed >= 2 * peer) and met


def robot(clips, folder):
    episodes, verified = exported(clips, folder, "--camera", "none", "--robot", ROBOT)
    met, speed = again("The Allegro hand", folder, episodes, verified, robot=ROBOT)
    report("  steps in a processor's second", f"{speed:,.0f}")
    return met


if __name__ == "__main__":
    clips = clip_files()[:: int(sys.argv[1]) if sys.argv[1:] else 10]
    right_handed = [clip for clip in clips if np.load(clip)["side"] == "right"]
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not all([person(clips, Path(name, "person")), robot(right_handed, Path(name, "robot"))]))
