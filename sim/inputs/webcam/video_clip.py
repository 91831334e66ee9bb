"""A video's hands as a clip."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.hand import MIDDLE_KNUCKLE
from sim.hand.shape import SIDES
from sim.inputs.clip_file import Clip
from sim.inputs.webcam.messages import CameraSetup, Detection
from sim.inputs.webcam.source import CRASH, LONGEST_INTERVAL_S
from sim.inputs.webcam.workspace import HOME_Y_M, LOWEST_M, upright
from sim.runtime.link import Link
from sim.world.scene import Scene


def track_video(path: Path, setup: CameraSetup) -> Clip:
    """The hands at their true size and speed, moved as a whole to just above the table."""
    ((fps, detections),) = Link("sim.inputs.webcam.process:track", path, setup, crash=f"{path}: {CRASH}").result()
    if not any(detection.hands for detection in detections):
        fault = Counter(detection.fault for detection in detections).most_common(1)[0][0]
        raise InputError(f"{path}: no hand was found; {fault or 'film a whole bare hand, from under a metre away'}")
    return clip_of(detections, fps, setup)


def clip_of(detections: Sequence[Detection], fps: float, setup: CameraSetup) -> Clip:
    """Each of the clip's frames has the picture that is nearest in time, since a phone's frame rate varies."""
    times = np.array([detection.time for detection in detections])
    frame_times = np.arange(round(times[-1] * fps) + 1) / fps
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, frame_times)
    keypoints = np.full((len(SIDES), len(detections), 21, 3), np.nan)
    for number, detection in enumerate(detections):
        for side, joints in detection.hands.items():
            keypoints[SIDES.index(side), number] = upright(joints, setup)[:, :3]
    seen = np.isfinite(keypoints[:, :, 0, 0]).sum(axis=1)
    main = int(seen[1] >= seen[0])
    middle = np.nanmedian(keypoints[:, :, MIDDLE_KNUCKLE, :2], axis=(0, 1))
    keypoints = keypoints[:, nearest] + (-middle[0], HOME_Y_M - middle[1], LOWEST_M - np.nanmin(keypoints[..., 2]))
    keypoints[:, abs(times[nearest] - frame_times) > max(LONGEST_INTERVAL_S, 1 / fps)] = np.nan  # in a gap
    return Clip(keypoints[main], fps, SIDES[main], Scene(), other=keypoints[1 - main] if seen[1 - main] else None)
