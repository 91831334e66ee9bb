"""Scripted hands and plain solids."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ, HandSample
from sim.hand.capsules import capsules
from sim.hand.kinematics import pose_hand
from sim.hand.limits import LIMITS
from sim.hand.shape import HandShape
from sim.inputs.source import Source
from sim.session.session import Session
from sim.world.scene import Scene, SceneObject

FLAT = np.zeros((5, 3, 3))
_OPEN = np.radians([[[46, 25, -16], [14, 34, 0], [10, 0, 0]], *[[[10, 0, 0], [18, 0, 0], [12, 0, 0]]] * 4])
_SHUT = np.radians(
    [[[46, 5, -22], [12, 14, 0], [9, 0, 0]], *[[[58, s, 0], [36, 0, 0], [18, 0, 0]] for s in (-8, 0, 6, 12)]]
)


@np.errstate(invalid="ignore")  # trimesh hashes a flat mesh by dividing by its volume
def solid(folder, mesh, **fields):
    path = folder / f"{mesh.identifier_hash}.ply"
    mesh.export(path)
    return SceneObject(str(path), name=path.stem, **{"collision": "hull", **fields})


def box(folder, size, **fields):
    return solid(folder, trimesh.creation.box(size), **fields)


def placed(angles, at, turn=(0, 0, 0), side="right", about=9):
    """A hand turned by these degrees about X, Y and Z, with one keypoint at a place."""
    palm = np.r_[0, 0, 0, Rotation.from_euler("xyz", turn, degrees=True).as_quat()]
    joints = pose_hand(HandShape.typical(side), angles, palm)
    joints[:, :3] += at - joints[about, :3]
    return joints


def _tips(joints):
    ends = capsules(joints)[:, 3:6]
    return ends[6], ends[[9, 12]].mean(axis=0)


def pinching(width, at, held=0.04, turn=(0, 0, 0), side="right"):
    """A hand that reaches down with `width` between its pads. At a width of `held` they lie along X about `at`."""

    def posed(wanted, palm=(0, 0, 0, 0, 0, 0, 1.0)):
        closure = np.interp(-wanted, -_WIDTHS, _CLOSURES)
        return pose_hand(HandShape.typical(side), _OPEN + (_SHUT - _OPEN) * closure, np.array(palm))

    thumb, fingers = _tips(posed(held))
    level = Rotation.align_vectors([[1, 0, 0], [0, 0, 1]], [fingers - thumb, [0, 0, 1]], [np.inf, 1])[0]
    rotation = Rotation.from_euler("xyz", turn, degrees=True) * level
    return posed(width, np.r_[at - rotation.apply((thumb + fingers) / 2), rotation.as_quat()])


_CLOSURES = np.linspace(0, 0.95, 20)
_POSES = [pose_hand(HandShape.typical("right"), _OPEN + (_SHUT - _OPEN) * closure) for closure in _CLOSURES]
_WIDTHS = np.array([np.linalg.norm(np.subtract(*_tips(joints))) - 0.018 for joints in _POSES])


def path(*keys):
    """A function of time that eases through (time, value) keys."""
    times, values = np.array([key[0] for key in keys]), np.array([key[1] for key in keys], float)

    def at(time):
        place = np.interp(time, times, np.arange(len(times)))
        first = min(int(place), len(times) - 2)
        share = place - first
        return values[first] + (values[first + 1] - values[first]) * share * share * (3 - 2 * share)

    return at


class Puppet(Source):
    def __init__(self, joints_at, side="right"):
        self.joints_at, self.side, self.felt = joints_at, side, []

    def poll(self, time):
        joints = self.joints_at(time)
        return [] if joints is None else [HandSample(time, self.side, joints)]

    def feel(self, pulses):
        self.felt += pulses


def play(objects, seconds, right=None, left=None, grasp="caging"):
    sources = [Puppet(hand, side) for hand, side in ((right, "right"), (left, "left")) if hand]
    with Session(Scene(objects=tuple(objects)), sources, grasp=grasp) as session:
        return [session.tick() for _ in range(round(seconds * TICK_HZ))]


def track(frames, body=0):
    return np.array([frame.poses[body, :3] for frame in frames])


def events(frames, *kinds):
    return [event for frame in frames for event in frame.events if event.kind in kinds]


def tilt(frame, body=0):
    """Degrees between an object's Z and the world's."""
    return np.degrees(np.arccos(Rotation.from_quat(frame.poses[body, 3:]).apply([0, 0, 1])[2].clip(-1, 1)))


def within_limits(angles):
    return bool(np.all((angles >= LIMITS[..., 0] - 1e-9) & (angles <= LIMITS[..., 1] + 1e-9)))
