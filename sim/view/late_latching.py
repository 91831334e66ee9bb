"""Draws a hand at its palm's newest pose, though its fingers were measured a little earlier.

The loop works on the whole hand at the fingers' time. Here that hand and whatever it holds are moved on together.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import Frame


def at_newest_palms(frame: Frame) -> Frame:
    """An object in two hands follows the first. One that a robot holds stays where it is."""
    moved_bodies: set[int] = set()
    for side, hand in frame.hands.items():
        if hand.newest_palm:
            old, new = hand.joints[0], np.array(hand.newest_palm)
            turn = Rotation.from_quat(new[3:]) * Rotation.from_quat(old[3:]).inv()
            shift = new[:3] - turn.apply(old[:3].copy())
            bodies = sorted({hold.body for hold in frame.holds if hold.side == side and not frame.robot} - moved_bodies)
            moved_bodies.update(bodies)
            hands = {**frame.hands, side: hand._replace(joints=_moved(hand.joints, turn, shift), newest_palm=())}
            frame = frame._replace(hands=hands)
            if bodies:
                poses, near = frame.poses.copy(), frame.near.copy()
                poses[bodies] = _moved(poses[bodies], turn, shift)
                own, matrix = np.isin(near["body"], bodies), turn.as_matrix()
                near["point"][own] = near["point"][own] @ matrix.T + shift
                near["normal"][own] = near["normal"][own] @ matrix.T
                frame = frame._replace(poses=poses, near=near)
    return frame


def _moved(poses: np.ndarray, turn: Rotation, shift: np.ndarray) -> np.ndarray:
    positions = poses[:, :3] @ turn.as_matrix().T + shift
    return np.hstack([positions, (turn * Rotation.from_quat(poses[:, 3:].copy())).as_quat()])
