"""A pointing finger, and what it leaves."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.sculpt.gaussian import Press
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.scene import Scene
from tests.puppet import Puppet, box, path

TOP = 0.03  # of `slab`, in its own frame
_CURLED = [[80, 0, 0], [95, 0, 0], [60, 0, 0]]
POINTING = np.radians([[[20, 0, 0], [30, 0, 0], [30, 0, 0]], np.zeros((3, 3)), _CURLED, _CURLED, _CURLED])


def pointing(tip, way=(0, 0, -1), side="right"):
    """A hand whose index finger ends at `tip` and points along `way`."""
    joints = pose_hand(HandShape.typical(side), POINTING)
    turn = Rotation.align_vectors([way], [joints[8, :3] - joints[7, :3]])[0]
    joints = pose_hand(HandShape.typical(side), POINTING, np.r_[0, 0, 0, turn.as_quat()])
    joints[:, :3] += tip - joints[8, :3]
    return joints


def slab(folder, size=(0.16, 0.16, 2 * TOP), **fields):
    """A soft 12-triangle box, held still with its own frame 0.2 m above the table."""
    return box(folder, size, **{"softness": 1.0, "fixed": True, "position": (0.0, 0.0, 0.2), **fields})


def poke(at=(0, 0, 0.2 + TOP), depth=0.008, way=(0, 0, -1), start=0.0):
    """A hand as a function of time: in by half a second after `start`, and out again by one."""
    way = np.divide(way, np.linalg.norm(way))
    reach = path((start, -0.02), (start + 0.4, depth), (start + 0.5, depth), (start + 0.8, -0.02))
    return lambda time: pointing(np.add(at, way * reach(time)), way)


def sculpt(items, seconds, right, left=None, commands=None, sinks=()):
    """Returns the frames, and the soft bodies by id. `commands` are by the time at which they are given."""
    sources = [Puppet(hand, side) for hand, side in ((right, "right"), (left, "left")) if hand]
    due = {round(time * TICK_HZ): given for time, given in (commands or {}).items()}
    with Session(Scene(objects=tuple(items)), sources, sinks) as session:
        frames = [session.tick(due.get(tick, ())) for tick in range(round(seconds * TICK_HZ))]
        return frames, session.stage(SculptingStage).sculptor.soft


def as_mesh(clay):
    return trimesh.Trimesh(clay.points, clay.faces, process=False)


def random_stroke(clay, rng):
    """A few presses that slide and deepen, from a random side and at a slant, with a random sigma."""
    while True:
        way = trimesh.unitize(rng.normal(size=3))
        start = clay.points[rng.integers(len(clay.points))] * rng.random() - way * 0.3
        distance, _, normal = clay.cast(tuple(start), tuple(way), 0.6)
        if np.dot(normal, way) < -0.64:
            break
    sigma, depth, slide = rng.uniform(0.008, 0.014), rng.uniform(0.0005, 0.004), np.cross(normal, rng.normal(size=3))
    for share in (0.5, 1.0):
        centre = start + way * distance + slide * share * 0.001
        clay.press(Press(tuple(centre), tuple(way), normal, sigma, depth * share))
    clay.end_stroke()
