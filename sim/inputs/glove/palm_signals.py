"""Gloves' palm samples as the signals that gestures are taught and recognised by."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from glove_pi.protocol import ADVICE
from sim.errors import InputError
from sim.frame import PalmSample, Sample
from sim.gestures.signal import Signal
from sim.hand.shape import Side
from sim.inputs.glove.gloves import GloveSource
from sim.inputs.source import Source
from sim.rig.rotations import IDENTITY, Quat

_MIRROR = np.array([1.0, -1.0, 1.0])


class PalmSignals:
    """In the palm's frame, however its chip is mounted, and with a left hand mirrored, so that one library serves all.

    Making one asks the sources for their palm samples.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self._gloves = [source for source in sources if isinstance(source, GloveSource)]
        if not self._gloves:
            raise InputError("gestures need the IMU glove; give --input glove, or glove:perform=all to emulate one")
        for glove in self._gloves:
            glove.send_palms()

    def among(self, samples: Sequence[Sample]) -> Iterator[tuple[Side, Signal]]:
        for sample in samples:
            if type(sample) is PalmSample:
                side, readings = sample.side, sample.readings
                axes = _axes(self.mount(side) or IDENTITY)
                acceleration, spin = readings[:, 1:4] @ axes, readings[:, 4:] @ axes
                if side == "left":
                    acceleration, spin = acceleration * _MIRROR, spin * -_MIRROR
                yield side, Signal(readings[:, 0], acceleration, spin)

    def mount(self, side: Side) -> Quat | None:
        """None until that hand's glove has been calibrated. Its signals are then in the chip's frame."""
        return next(filter(None, (glove.palm_mount(side) for glove in self._gloves)), None)

    def why_silent(self) -> str:
        """The cause and the remedy, for when no signal comes."""
        glove = self._gloves[0].gloves[0]
        own = glove.client.problem or (glove.palm and glove.palm.fault)
        return own or f"IMU palm {ADVICE[glove.client.latest[0].status]}"


@functools.lru_cache(maxsize=4)
def _axes(palm_to_chip: Quat) -> np.ndarray:
    """The palm's, as columns in the chip's frame."""
    return np.asarray(Rotation.from_quat(palm_to_chip).as_matrix())
