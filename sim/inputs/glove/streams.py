"""Brings 15 IMUs, each read at its own time, to one instant.

Without this, a turning hand would bend every joint by the time between its two sensors' reads.
"""

import numpy as np

from sim.hand.imus import IMUS
from sim.rig.rotations import IDENTITY, Quat, from_rotation_vector, multiply, normalised, quat, turn_between
from sim.rig.vectors import ZERO, along, clamp, dot, scale, store, vec
from sim.runtime.compiled import inlined, kernel

READING_COLUMNS = 8  # of `GloveSweep.readings`
FUSION_DELAY_S = 0.007  # half a fusion step, and the read itself
LOST_AFTER_S = 0.15  # three sweeps of the slowest wiring
MOST_AHEAD_S = 0.03  # how far a turn is carried on past its last reading
# An alpha-beta filter: the shares of each innovation that go to the orientation and to its rate. They are these for
# one that is only noise, and rise to 1 for one that is clearly a movement, so a still finger is steady and none lags.
ALPHA, BETA = 0.5, 0.05
MOVEMENT = np.radians(3)  # the innovation at which they are half way there
GLITCH = 1.0  # radians: a rate taken from such a innovation can settle at a whole turn between readings
AGE_MEMORY = 0.05  # the share of each tick in the running mean of the readings' age

_CHIP = np.dtype(
    [("time", float), ("turn", float, 4), ("rate", float, 3), ("generation", float), ("status", int)], align=True
)


class Streams:
    """After `advance`: `turns` are the chips' orientations at `time`, and the masks have a bit for each IMU."""

    def __init__(self) -> None:
        self.time = -np.inf
        self.turns = np.tile(IDENTITY, (IMUS, 1))
        self.working = 0
        self.restarted = 0  # those that may have a new yaw origin, until somebody clears this
        self._chips = np.zeros(IMUS, _CHIP)
        self._chips["time"], self._chips["generation"], self._chips["status"] = -np.inf, np.nan, 1
        self._age = 0.025

    @property
    def statuses(self) -> list[int]:
        """Each IMU's last `glove_pi.protocol.Status`."""
        return list(self._chips["status"].tolist())

    def take(self, readings: np.ndarray) -> None:
        self.restarted |= _take(self._chips, readings)

    def advance(self, now: float) -> None:
        """The instant trails `now` by the readings' usual age, so that it is as often before one as after."""
        self.working, self._age = _advance(self._chips, now, self._age, self.turns)
        self.time = now - self._age


@inlined
def _carried(turn: np.ndarray, rate: np.ndarray, seconds: float) -> Quat:
    return multiply(from_rotation_vector(scale(vec(rate), seconds)), quat(turn))


@kernel
def _take(chips: np.ndarray, readings: np.ndarray) -> int:
    restarted = 0
    for reading in readings:
        imu, time, read = int(reading[0]), reading[3] - FUSION_DELAY_S, quat(reading[4:])
        if not 0 <= imu < IMUS:
            continue
        chip = chips[imu]
        chip.status = int(reading[1])
        if chip.status:
            continue
        elapsed, anew = time - chip.time, reading[2] != chip.generation
        if anew or abs(elapsed) > LOST_AFTER_S:
            restarted |= anew << imu
            store(chip.turn, read)
            store(chip.rate, ZERO)
        else:
            expected = _carried(chip.turn, chip.rate, elapsed)
            innovation = turn_between(expected, read)
            noise = 1 / (1 + dot(innovation, innovation) / MOVEMENT**2)
            alpha, beta = 1 - noise * (1 - ALPHA), 1 - noise * (1 - BETA)
            store(chip.turn, normalised(multiply(from_rotation_vector(scale(innovation, alpha)), expected)))
            store(chip.rate, along(vec(chip.rate), innovation, beta / max(elapsed, 0.02)))
            if dot(innovation, innovation) > GLITCH**2:
                store(chip.rate, ZERO)
        chip.time, chip.generation = time, reading[2]
    return restarted


@kernel
def _advance(chips: np.ndarray, now: float, age: float, turns: np.ndarray) -> tuple[int, float]:
    working, count, ages = 0, 0, 0.0
    for imu in range(IMUS):
        if not chips[imu].status and now - chips[imu].time < LOST_AFTER_S:
            working |= 1 << imu
            count, ages = count + 1, ages + now - chips[imu].time
    if count:
        age += AGE_MEMORY * (clamp(ages / count, 0.0, 2 * age + 0.005) - age)
    for imu in range(IMUS):
        if working >> imu & 1:
            chip = chips[imu]
            store(turns[imu], _carried(chip.turn, chip.rate, clamp(now - age - chip.time, -MOST_AHEAD_S, MOST_AHEAD_S)))
    return working, age
