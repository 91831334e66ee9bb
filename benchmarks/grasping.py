"""The default grasp rule on the recorded grasps, on motions that must not grasp, and under sensor noise."""

import collections
import sys
from dataclasses import replace

import numpy as np

from benchmarks import false_grasps
from benchmarks.scoring import REPLAY, SHARED, clip_files, report, score, score_handling
from sim import load_clip, replay
from sim.inputs.reaches import reach_clip
from sim.participant import Participant
from sim.view.late_latching import at_newest_palms

GOALS = {"lift": 94, "squeeze": 94, "return": 89, "drop": 98, "press": 100, "poke": 100, "miss": 100, "push": 99}
HANDLING_GOALS = {"settle": 93, "shelf": 96, "pull": 97, "edge": 99, "open": 96, "leave": 95, "throw": 90}
HANDLING_GOALS |= {"hover": 99, "lean": 99, "heavy": 99, "carry": 86}


def handling():
    summary = score_handling()[0] | score_handling("--clips", SHARED / "data/carries", "--trials", "carry")[0]
    return all(against(HANDLING_GOALS, summary))


def against(goals, summary):
    return [report(trial, f"{summary[trial]}%", f"≥ {goal}", summary[trial] >= goal) for trial, goal in goals.items()]


def scorer():
    summary, failed = score([*REPLAY, "--jobs", "2"])
    met = against(GOALS, summary)
    names = [file.stem for file in clip_files()]
    by_object = lift_by(lambda name: name.split("-")[0], names, failed)
    for name, percent in sorted(by_object.items(), key=lambda entry: entry[1])[:5]:
        goal = 60 if name.startswith("pitcher") else 75
        met.append(report(f"  lift, {name}", f"{percent:.1f}%", f"≥ {goal}", percent >= goal))
    by_people = lift_by(lambda name: name.split("-")[1] > "p05", names, failed)
    figure = f"{by_people[False]:.1f}%, {by_people[True]:.1f}%"
    return all(
        [*met, report("  lift, people 1–5 and 6–7", figure, "within 5", by_people[False] - by_people[True] <= 5)]
    )


def lift_by(group_of, names, failed):
    misses = collections.Counter(group_of(name) for trial, name in failed if trial == "lift")
    return {
        group: 100 - 100 * misses[group] / count for group, count in collections.Counter(map(group_of, names)).items()
    }


def no_false_grasps(clips):
    passed = {trial: false_grasps.percent_passed(clips, trial) for trial in false_grasps.TRIALS}
    met = [report(f"No grasp: {trial}", f"{percent:.1f}%", "≥ 99", percent >= 99) for trial, percent in passed.items()]
    return all(met)


class Frames(Participant):
    def __init__(self):
        self.kept = []

    def take(self, frame):
        self.kept.append(frame)


def frames_of(clip, via="direct"):
    replay(clip, via=via, sinks=[frames := Frames()])
    return frames.kept


def closeness(clips):
    """How far the object moves against the palm in the tick that it is grasped, and how near the hand holds it."""
    jumps, gaps = [], []
    for frames in map(frames_of, clips):
        for before, frame in zip(frames, frames[1:], strict=False):  # noqa: RUF007
            if frame.holds and not before.holds:
                jumps.append(np.linalg.norm(frame.poses[0, :3] - before.poses[0, :3]))
            if frame.holds:
                gaps.append(max(0, -frame.near["depth"].max(initial=-0.03)))
    median, most = np.percentile(gaps, [50, 99]) * 1000
    report("Gap from a held object to the hand, median and p99", f"{median:.1f}, {most:.1f} mm")
    jump = np.percentile(jumps, 99) * 1000
    return report("Motion in the tick of a grasp, p99", f"{jump:.1f} mm", "≤ 2 mm", jump <= 2)


def steadiness(name):
    """Through the emulated glove: the drawn object's lag behind a direct replay, and its tremble once it stops."""
    clip = reach_clip(name)
    top = replay(clip).object_position[:, 2].argmax()
    keypoints = np.concatenate([clip.keypoints[:top], np.repeat(clip.keypoints[top : top + 1], int(3 * clip.fps), 0)])
    direct, place = (
        np.array([at_newest_palms(frame).poses[0, :3] for frame in frames_of(replace(clip, keypoints=keypoints), via)])
        for via in ("direct", "glove")
    )
    misfit = [np.std(place[20:, 2] - direct[20 - ticks : len(direct) - ticks, 2]) for ticks in range(20)]
    lag = np.argmin(misfit) / 0.12
    tremble = np.linalg.norm(place[-240:].std(axis=0)) * 1000
    figure = f"{tremble:.2f} mm, {lag:.0f} ms"
    return report(f"Tremble and added lag via glove, {name}", figure, "≤ 1 mm, ≤ 30 ms", tremble <= 1 and lag <= 30)


if __name__ == "__main__":
    real = [load_clip(file) for file in clip_files()]
    steady = [steadiness(name) for name in ("mug/body", "block/pinch", "bowl/rim", "racket/handle")]
    sys.exit(not all([*steady, closeness(real), no_false_grasps(real), scorer(), handling()]))
