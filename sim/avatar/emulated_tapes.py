"""The tape emulator: a tape wound round a limb, its faults, and four of them on a moving body."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.avatar.tape import Tape
from sim.avatar.tape.emulated_limb import ARM, LEG, EmulatedLimb
from sim.avatar.tape.vectors import crosses, lengths, rejected, rotations_by, units

SENSORS = 81
RATE_HZ = 110
TABLE_TURN = np.radians([0.0, 0.0, 20.8])  # of the positions from the axes, in the paper's Table 1
LIMBS = ("left_arm", "right_arm", "left_leg", "right_leg")


@dataclass(frozen=True)
class Winding:
    """The tape is stuck to the skin, from the limb's root to its end."""

    pitch_m: float = 0.10
    handedness: int = 1
    first_angle: float = 0.0
    sensors: int = SENSORS

    def places(self, limb: EmulatedLimb) -> tuple[np.ndarray, np.ndarray]:
        """Each sensor's distance along the limb and angle round it, evenly spaced on the straight limb."""
        along = np.linspace(0, limb.length_m, 1000)
        angle = self.first_angle + self.handedness * 2 * np.pi * along / self.pitch_m
        run = np.cumsum(np.r_[0, lengths(np.diff(limb.skin(along, angle, 0.0), axis=0))])
        even = np.linspace(0, run[-1], self.sensors)
        return np.interp(even, run, along), np.interp(even, run, angle)


def wound(limb: EmulatedLimb, places: tuple[np.ndarray, np.ndarray], bend: float) -> Tape:
    """A faultless reading, in the limb's frame."""
    along, angle = places
    positions = limb.skin(along, angle, bend)
    ahead = limb.skin(along + 1e-4 * np.gradient(along), angle + 1e-4 * np.gradient(angle), bend)
    out = limb.normals(along, angle, bend)
    forward = units(rejected(ahead - positions, out))
    return Tape(positions, np.stack([forward, out, crosses(forward, out)], axis=1))


def drifted(tape: Tape, errors: np.ndarray) -> Tape:
    """A tape measures its bend and twist and adds them up, so each sensor's error turns all the tape beyond it.

    `errors` are (sensors, 3) rotation vectors; the base's is not used.
    """
    drift = rotations_by(errors)
    drift[0] = np.eye(3)
    for stride in 2 ** np.arange(int(len(drift) - 1).bit_length()):
        drift[stride:] = drift[:-stride] @ drift[stride:]
    links = np.matvec((drift[:-1] + drift[1:]) / 2, np.diff(tape.positions, axis=0))
    return Tape(np.cumsum(np.vstack([tape.positions[0], links]), axis=0), tape.axes @ drift.mT)


def turned(tape: Tape, turn: np.ndarray = TABLE_TURN) -> Tape:
    """Leaves the positions turned from the axes by a rotation vector."""
    return Tape(tape.positions, tape.axes @ rotations_by(turn[None])[0])


class Reading(NamedTuple):
    tape: Tape  # raw. Its origin is its first sensor, and its frame's axes are the torso's
    base_in_torso: np.ndarray  # (3,)
    joints_in_torso: np.ndarray  # (3, 3): the true root, middle and end


class Wearer:
    """Somebody who marches on the spot and reaches forward, in four tapes.

    The torso's frame is the skeleton's at rest: +X right, +Y forward, +Z up, from the floor.
    """

    ROOTS = np.array([(-0.18, 0, 1.415), (0.18, 0, 1.415), (-0.09, 0, 0.92), (0.09, 0, 0.92)])
    PERIOD_S = 4.0

    def __init__(self, noise_rad: float = 0.0, seed: int = 0) -> None:
        """`noise_rad` is each sensor's error about each axis: most of it is fixed, and a tenth changes each reading."""
        self.limbs = (ARM, ARM, LEG, LEG)
        self._places = [Winding(handedness=(-1) ** index).places(limb) for index, limb in enumerate(self.limbs)]
        self._random = np.random.default_rng(seed)
        self._noise = noise_rad
        self._errors = self._random.normal(0, noise_rad, (len(LIMBS), SENSORS, 3))

    def read(self, time: float) -> list[Reading]:
        """One reading for each of `LIMBS`. At time 0 the right arm and left leg hang almost straight."""
        return [self.read_limb(index, time) for index in range(len(LIMBS))]

    def read_limb(self, index: int, time: float) -> Reading:
        is_arm, side = index < 2, (-1, 1)[index % 2]
        lift = 0.5 - 0.5 * np.cos(2 * np.pi * time / self.PERIOD_S) * (side if is_arm else -side)
        bend, swing = (0.1 + 1.5 * lift, 0.7 * lift) if is_arm else (0.05 + 1.2 * lift, 0.8 * lift)
        hanging = np.array([(0, 1, 0), (1, 0, 0), (0, 0, -1)] if is_arm else [(0, -1, 0), (-1, 0, 0), (0, 0, -1)])
        forward, outward = rotations_by(np.array([(swing, 0, 0), (0, -side * (0.2 if is_arm else 0.05), 0)]))
        limb_to_torso = forward @ outward @ hanging
        limb = self.limbs[index]
        positions, axes, _ = wound(limb, self._places[index], bend)
        tape = Tape((positions - positions[0]) @ limb_to_torso.T, axes @ limb_to_torso.T)
        if self._noise:
            tape = drifted(tape, self._errors[index] + self._random.normal(0, self._noise / 10, (SENSORS, 3)))
        root = self.ROOTS[index]
        return Reading(turned(tape), root + limb_to_torso @ positions[0], root + limb.joints(bend) @ limb_to_torso.T)
