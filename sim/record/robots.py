"""A block's robot hand. The poses of its links are not stored, as its model and its joints give them."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.frame import Frame, RobotFile, RobotState

if TYPE_CHECKING:
    from sim.robot.model import Robot

_NO_LINKS = np.zeros((0, 7))


def robot_columns(frames: Sequence[Frame]) -> dict[str, Sequence[Any]]:
    """Nothing, for a block with no robot."""
    states = [frame.robot and frame.robot._replace(links=_NO_LINKS) for frame in frames]
    return {"robots": states} if any(states) else {}


def with_links(stored: RobotState) -> RobotState:
    robot = recorded_robot(stored.file)
    joints = (len(robot.joint_names),)
    sizes = stored.base.shape, stored.target_base.shape, stored.angles.shape, stored.targets.shape, stored.forces.shape
    if sizes != ((7,), (7,), joints, joints, (len(robot.fingers), 3)):
        raise ValueError("a state that is not its robot's")
    return stored._replace(links=robot.link_poses(stored.base, stored.angles))


@functools.lru_cache(maxsize=4)
def recorded_robot(file: RobotFile) -> "Robot":
    """`load_robot` looks at the files at each call, which is too slow for each tick."""
    from sim.robot.model import load_robot

    return load_robot(file.urdf)
