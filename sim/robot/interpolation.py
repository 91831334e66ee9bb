"""A robot's commands between two frames of a motion, or between two actions of a policy."""

import numpy as np

from sim.frame import RobotSample
from sim.rig.poses import blend, pose


def blend_samples(start: RobotSample, end: RobotSample, share: float) -> RobotSample:
    """The sample that is this share of the way from `start` to `end`."""
    base = np.concatenate(blend(pose(start.base.tolist()), pose(end.base.tolist()), share))
    time, targets = start.time + share * (end.time - start.time), start.targets + share * (end.targets - start.targets)
    return RobotSample(time, base, targets)
