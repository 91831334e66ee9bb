"""An emulated person who makes the built-in gestures over and over, a little differently each time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ
from sim.gestures.strokes import NAMES, stroke
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape, Side
from sim.inputs.glove.performance import GloveMotion, lead_into, lie_flat
from sim.inputs.glove.sensor_model import SensorModel, Sensors
from sim.inputs.glove.solver import Solving
from sim.inputs.glove.via import SimulatedSource, calibrated_profile
from sim.rig.rotations import Quat

ROUNDS = 3  # before it repeats itself
SETTLE_S, STILL_S = 1.0, 0.7  # between gestures the hand eases into the next one's tilt, with a rest on either side
KEYS_TO_SETTLE = 30
START = (0.0, -0.55, 0.3)  # clear of the table and what stands on it
_FORWARDS = Rotation.from_euler("z", np.pi / 2)
_RELAXED = np.radians([[[5, 0, 0]] * 3, *[[[10, 0, 0], [15, 0, 0], [10, 0, 0]]] * 4])


class Made(NamedTuple):
    name: str
    start: float
    end: float


class ScriptedWearer(Sensors):
    """`script` is `all`, or names between plus signs. `made` says what it does in its first `period` seconds."""

    def __init__(self, script: str, side: Side = "right", seed: int = 0) -> None:
        names = [name.strip().lower() for name in script.split("+")]
        self.shape = HandShape.typical(side)
        times, palms, self.made = _repeated_gestures(ROUNDS * (list(NAMES) if names == ["all"] else names), side, seed)
        self.period = float(times[-1])
        joints = np.array([pose_hand(self.shape, _RELAXED, palm) for palm in palms])
        performance = GloveMotion(side, times, joints, np.ones(len(times), bool))
        # No drift, which would jump back with every repeat.
        super().__init__(lead_into(lie_flat(self.shape), performance), seed, SensorModel(drift=0.0))

    def orientation(self, imu: int, time: float) -> Quat:
        return super().orientation(imu, self._repeating(time))

    def inertial(self, imu: int, time: float) -> list[float]:
        return super().inertial(imu, self._repeating(time))

    def tracker(self, time: float) -> np.ndarray | None:
        return super().tracker(self._repeating(time))

    def _repeating(self, time: float) -> float:
        return time % self.period if time > 0 else time


def performing_glove(
    script: str, side: Side = "right", solving: Solving | None = None, seed: int = 0
) -> SimulatedSource:
    """A calibrated glove on the performer's hand: the whole chain from the chips on, in step with whoever polls it."""
    performer = ScriptedWearer(script, side, seed)
    source = SimulatedSource(performer, calibrated_profile(performer.shape, seed), -2.0, solving or Solving())
    source.run_until(-1 / TICK_HZ)
    return source


def _repeated_gestures(names: Sequence[str], side: Side, seed: int) -> tuple[np.ndarray, np.ndarray, list[Made]]:
    """Times and palm poses that end as they began."""
    strokes = [stroke(name, seed * len(names) + number, side) for number, name in enumerate(names)]
    times, poses, made = [np.zeros(1)], [strokes[0].poses[:1]], []
    shares = np.linspace(0, 1, KEYS_TO_SETTLE)
    eased = (1 - np.cos(np.pi * shares[:, None])) / 2
    for name, own, following in zip(names, strokes, [*strokes[1:], strokes[0]], strict=True):
        start = times[-1][-1] + STILL_S
        made.append(Made(name, start, start + own.times[-1]))
        times += [start + own.times, made[-1].end + STILL_S + SETTLE_S * shares]
        poses += [own.poses, own.poses[-1] + eased * (following.poses[0] - own.poses[-1])]
    palms = np.concatenate(poses)
    turns = _FORWARDS * Rotation.from_quat(palms[:, 3:])
    return np.concatenate(times), np.c_[_FORWARDS.apply(palms[:, :3]) + START, turns.as_quat()], made
