"""Replay speed beside the MuJoCo hand, start-up, memory, and the cost of a full table."""

import os
import sys
import time

from msgspec.structs import replace

from benchmarks.scoring import REPLAY, clip_files, cost_of, peer, report, score
from sim import Session
from sim.inputs.clip import ClipSource
from sim.inputs.reaches import reach_clip
from sim.world.scene import SceneObject, Table
from sim.world.scene_file import locate


def against_mujoco():
    speeds = []
    for command in (peer("mujoco"), REPLAY):
        score(command, "--every", "3", "--trials", "lift")  # fills the caches
        speeds.append(score(command, "--every", "3")[0]["times_real_time"])
    report("MuJoCo hand, all trials of every third clip", f"{speeds[0]:.0f}× real time")
    report("glovesim replay, the same trials", f"{speeds[1]:.0f}× real time")
    return report("  ratio", f"{speeds[1] / speeds[0]:.2f}×", "≥ 4.5×", speeds[1] >= 4.5 * speeds[0])


def from_the_shell():
    files = clip_files()
    seconds = min(cost_of([*REPLAY, files[0]])[0] for _ in range(3))
    once, five_times = (cost_of([*REPLAY, *files * times])[2] for times in (1, 5))
    report(f"Peak memory over {len(files)} clips", f"{once:.0f} MB")
    flat = report(f"  over {5 * len(files)}", f"{five_times:.0f} MB", "< 500, flat", five_times < min(500, 1.1 * once))
    return report("One clip from the shell", f"{seconds:.2f} s", "< 2 s", seconds < 2) and flat


def tick_cost(clip, others):
    """Microseconds a tick while a mug is reached for, carried and set down among other things."""
    places = [(0.14 * x, 0.14 * y) for y in range(7) for x in range(-7, 8)][:others]
    kinds = ("cylinder", "block", "mug", "ball")
    crowd = [locate(SceneObject(kinds[number % 4], position=place)) for number, place in enumerate(places)]
    mug = replace(clip.scene.objects[0], collision="parts")
    scene = replace(clip.scene, table=Table(size=(2.4, 2.0)), objects=(mug, *crowd))
    ticks = round(len(clip.keypoints) / clip.fps * 120)
    with Session(scene, [ClipSource(clip)]) as session:
        start = time.perf_counter()
        for _ in range(ticks):
            session.tick()
        return (time.perf_counter() - start) / ticks * 1e6


def full_table():
    clip = reach_clip("mug/rim")
    one, hundred = (min(tick_cost(clip, others) for _ in range(5)) for others in (0, 99))
    report("A tick with one object", f"{one:.0f} µs")
    return report("  with 100", f"{hundred:.0f} µs, {hundred / one:.2f}×", "≤ 3×", hundred <= 3 * one)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # one core each
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sys.exit(not all([full_table(), against_mujoco(), from_the_shell()]))
