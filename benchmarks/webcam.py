"""Hand tracking on a real video, and on rendered ones whose hands, cameras and rooms the fit was not tuned on.

`python -m benchmarks.webcam FOLDER` keeps the rendered videos there, and uses them again.
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.scoring import SHARED, report
from sim.hand.kinematics import shape_of
from sim.inputs.webcam.hand_tracker import HandTracker
from sim.inputs.webcam.landmarks import HandFinder
from sim.inputs.webcam.messages import CameraSetup
from sim.inputs.webcam.model import MODEL_VARIABLE
from sim.inputs.webcam.pictures import Video
from tests.webcam.filming import film, pinch_take, posing_take
from tests.webcam.hand_model import model_from_wheel
from tests.webcam.judging import fingertip_errors, lifts, on_table

TAKES = {"pinches": (pinch_take, range(100, 120)), "raised hands": (posing_take, range(150, 156))}
PINCHES = (
    (312, 330, 8),
    (362, 378, 12),
    (412, 424, 16),
    (453, 473, 20),
)  # real frames, and the fingertip; model-labelled


def landmarks(path):
    with closing(HandFinder(Path(os.environ.get(MODEL_VARIABLE) or model_from_wheel()))) as finder:
        return [(taken, finder.find(taken, picture)) for taken, picture in Video(path)]


def live(pictures, setup):
    tracker = HandTracker(setup)
    return [tracker.fit(taken, tracker.identify(taken, found)) for taken, found in pictures]


def real_video(path):
    start = time.process_time()
    hands = live(landmarks(path), CameraSetup())
    rate, seen = len(hands) / (time.process_time() - start), np.mean([list(own) == ["right"] for own in hands])
    met = report("real video: frames with the right hand alone", f"{seen:.1%}", "≥ 98%", seen >= 0.98)
    met &= report("  frames for each second of processor time", f"{rate:.0f}", "≥ 30", rate >= 30)
    joints = np.array([own.get("right", np.full((21, 7), np.nan))[:, :3] for own in hands])
    gaps = [np.nanmean(np.linalg.norm(joints[a:b, 4] - joints[a:b, tip], axis=1)) for a, b, tip in PINCHES]
    report("  thumb tip to fingertip in its four pinches, mm", ", ".join(f"{1000 * gap:.0f}" for gap in gaps))
    report(
        "  the wrist's change of depth in a frame, median",
        f"{1000 * np.nanmedian(abs(np.diff(joints[:, 0, 2]))):.1f} mm",
    )
    return met


def rendered(folder, name, make, seeds):
    rows = {}
    for take in map(make, seeds):
        path = folder / f"{take.seed}.mp4"
        pictures = landmarks(path if path.exists() else film(take, path))
        told = CameraSetup(take.field_of_view, hand=100 * shape_of(take.side, take.joints[0]).length)
        for way, hands in {
            "track": HandTracker(CameraSetup()).whole_video(pictures),
            "live": live(pictures, CameraSetup()),
            "live, given fov and hand": live(pictures, told),
        }.items():
            keypoints = on_table(take, hands)
            lifted = bool(take.scene.objects) and lifts(take, keypoints)
            rows.setdefault(way, []).append((*fingertip_errors(take, keypoints), np.isfinite(keypoints).mean(), lifted))
    met = True
    for way, own in rows.items():
        error, within_hand, seen, lifted = np.mean(own, axis=0)
        met &= report(f"{len(own)} {name}, {way}: fingertips", f"{1000 * error:.1f} mm", "≤ 20 mm", error <= 0.02)
        report("  with the hand's place taken out in each frame", f"{1000 * within_hand:.1f} mm")
        report("  frames with the hand", f"{seen:.1%}")
        if make is pinch_take:
            met &= report("  lift the block", f"{lifted:.0%}", "≥ 80%", lifted >= 0.8)
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept, real = Path(*sys.argv[1:2] or [scratch]), SHARED / "data/own_hand/webcam.mp4"
        kept.mkdir(exist_ok=True)
        results = [rendered(kept, name, *takes) for name, takes in TAKES.items()]
    sys.exit(not (real_video(real) and all(results)) if real.exists() else f"The real video, {real}, is absent")
