"""Retargeting, played open loop by the shared scorer, and live following, each beside dex-retargeting.

`python -m benchmarks.retarget N` uses every Nth right-handed clip; all of them take about half an hour. The peer has an
environment of its own, which this makes in `.venv/dex-retargeting` unless `DEX_RETARGETING_VENV` names one.
"""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.scoring import SHARED, clip_files, cost_of, report
from sim.robot.follower import Follower
from sim.robot.model import load_robot
from sim.world.bullet import pybullet

ROBOTS = {"allegro_hand/allegro_hand_right.urdf": (92, 70), "leap_hand/leap_hand_right.urdf": (85, 60)}
PEER_EVERY = 4
SLIPPERY, MISPLACED_M = 0.8, 0.003


def peer_command():
    folder = Path(os.environ.get("DEX_RETARGETING_VENV", Path(sys.prefix, "dex-retargeting")))
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "dex-retargeting", "six", "torch==2.13.0"], check=True)
    return [folder / "bin/python", SHARED / "tools/peer_robot.py"]


def played(urdf, clips, folder, friction=1.0, misplaced=0.0):
    """For each clip, the scorer's `lift` and `same`. The retargeter never reads where the real object went."""
    scorer, dice, passed = importlib.import_module("score_robot"), np.random.default_rng(0), []
    scorer.FRICTION = friction
    for path in clips:
        clip, bearing = dict(np.load(path)), dice.uniform(0, 2 * np.pi)
        clip["object_mesh"] = str((path.parent / str(clip["object_mesh"])).resolve())
        clip["object_position"] = clip["object_position"] + misplaced * np.array([np.cos(bearing), np.sin(bearing), 0])
        last = np.flatnonzero(np.isfinite(clip["joints"]).all((1, 2)))[-1]
        real = clip["reference_position"][last], Rotation.from_quat(clip["reference_quaternion_xyzw"][last])
        end = scorer.play(urdf, clip, np.load(folder / path.name)) if (folder / path.name).exists() else None
        passed.append(scorer.judge(end, clip["joints"][last], *real))
    return np.array(passed)


def figures(passed):
    return ", ".join(f"{share:.1f}" for share in 100 * passed.mean(axis=0))


def offline(urdf, goals, clips, folder):
    seconds = cost_of([sys.executable, "-m", "sim", "retarget", "--robot", urdf, "--out", folder, *clips])[1] / len(
        clips
    )
    plain, harder = played(urdf, clips, folder), played(urdf, clips, folder, SLIPPERY, MISPLACED_M)
    verified = np.array([np.load(folder / clip.name)["verified"] for clip in clips])
    is_good, lost = (100 * plain.mean(axis=0) >= goals).all(), 100 * (plain.mean(axis=0) - harder.mean(axis=0)).max()
    met = [
        report(f"{urdf.stem}, {len(clips)} clips: lift, same", figures(plain), f"≥ {goals}", is_good),
        report("  with friction 0.8, and the object 3 mm out", figures(harder), "at most 10 less", lost <= 10),
        report("  processor time for a clip", f"{seconds:.2f} s", "≤ 3 s", seconds <= 3),
    ]
    report("  verified; lift of those", f"{100 * verified.mean():.1f}; {100 * plain[verified, 0].mean():.1f}")
    return all(met)


def tip_error(robot, hands, bases, angles):
    tips = []
    for base, own in zip(bases, angles, strict=True):
        poses = robot.link_poses(base, own)[[finger.tip_link for finger in robot.fingers]]
        tips.append(poses[:, :3] + Rotation.from_quat(poses[:, 3:]).apply([finger.tip for finger in robot.fingers]))
    return np.linalg.norm(tips - hands[:, 4::4][:, : len(robot.fingers)], axis=2).mean()


def beside_the_peer(urdf, clips, folder):
    command = [*peer_command(), "--robot", urdf, "--out", folder, *clips]
    theirs_ms = float(
        re.findall(r"([\d.]+) ms", subprocess.run(command, capture_output=True, text=True, check=True).stderr)[-1]
    )
    report(f"  dex-retargeting, {len(clips)} clips: lift, same", figures(played(urdf, clips, folder)))
    robot, errors, milliseconds = load_robot(urdf), [], []
    for clip in clips:
        hands, motion, follower = np.load(clip)["joints"], np.load(folder / clip.name), Follower(robot)
        hands = hands[np.isfinite(hands).all((1, 2))]
        follower.follow(hands[0])
        start = time.process_time()
        ours = [follower.follow(hand) for hand in hands]
        milliseconds.append(1000 * (time.process_time() - start) / len(hands))
        order = [list(motion["joint_names"]).index(name) for name in robot.joint_names]
        both = zip(*ours, strict=True), (motion["base"], motion["targets"][:, order])
        errors.append([1000 * tip_error(robot, hands, *own) for own in both])
    (ours_mm, theirs_mm), ours_ms = np.mean(errors, axis=0), np.mean(milliseconds)
    fast = report("  a live frame; the peer's", f"{ours_ms:.3f}; {theirs_ms} ms", "≤ a fifth", 5 * ours_ms <= theirs_ms)
    return (
        report("  fingertip error; the peer's", f"{ours_mm:.1f}; {theirs_mm:.1f} mm", "no more", ours_mm <= theirs_mm)
        and fast
    )


if __name__ == "__main__":
    clips = [clip for clip in clip_files() if "-right-" in clip.name][:: int(sys.argv[1]) if sys.argv[1:] else 1]
    sys.path.append(str(SHARED / "tools"))
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # PyBullet prints its warnings there
    pybullet.connect(pybullet.DIRECT)  # the first client, which the scorer uses
    met = []
    for name, goals in ROBOTS.items():
        urdf = SHARED / "data/robots" / name
        with tempfile.TemporaryDirectory() as folder:
            met.append(offline(urdf, goals, clips, Path(folder, "ours")))
            met.append(beside_the_peer(urdf, clips[::PEER_EVERY], Path(folder, "peer")))
    sys.exit(not all(met))
