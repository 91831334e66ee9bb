"""A limb's centre line: two bones, with the corner between them rounded by an arc.

A point near it has coordinates `along` (metres of bone from the joint, negative above it), `angle` and `radius`.
"""

from typing import NamedTuple

import numpy as np

from sim.avatar.tape.vectors import crosses, lengths, rejected, units

SLIGHTEST_BEND_RAD = 1e-4
FAR_M = 10.0


class Section(NamedTuple):
    centres: np.ndarray  # (..., 3)
    frames: np.ndarray  # (..., 3, 3): the rows are the directions of angle 0, of angle 90° and along the limb


class LimbAxis:
    """Each argument may have leading axes, which end in one of length 1, to try many centre lines at once."""

    def __init__(self, joint: np.ndarray, upper: np.ndarray, lower: np.ndarray, zero: np.ndarray, rounding: np.ndarray):
        """`upper` and `lower` point away from the root, and `zero` to angle 0 on the upper bone.

        The arc begins `rounding` before the joint, and ends as far after it. Over it, angle 0 turns by `twist`.
        """
        self.joint, self.upper, self.rounding, self.twist = joint, units(upper), np.asarray(rounding), 0.0
        self.zero = units(rejected(zero, self.upper))
        aside = rejected(lower, self.upper) + 1e-9 * self.zero
        self.bend = np.maximum(np.arctan2(lengths(aside), np.vecdot(lower, self.upper)), SLIGHTEST_BEND_RAD)
        self.inward = units(aside)
        self.hinge = crosses(self.upper, self.inward)
        self.lower = np.cos(self.bend)[..., None] * self.upper + np.sin(self.bend)[..., None] * self.inward
        self._arc_radius = self.rounding / np.tan(self.bend / 2)
        self._zero_angle = np.arctan2(np.vecdot(self.zero, self.hinge), np.vecdot(self.zero, self.inward))

    def sections(self, along: np.ndarray) -> Section:
        within = np.minimum(np.maximum(along, -self.rounding), self.rounding)
        share = (within / self.rounding + 1) / 2
        cosine, sine = np.cos(share * self.bend)[..., None], np.sin(share * self.bend)[..., None]
        tangent, inward = cosine * self.upper + sine * self.inward, cosine * self.inward - sine * self.upper
        start = self.joint - self.rounding[..., None] * self.upper
        centres = start + self._arc_radius[..., None] * (self.inward - inward) + (along - within)[..., None] * tangent
        zero = (self._zero_angle + share * self.twist)[..., None]
        cosine, sine = np.cos(zero), np.sin(zero)
        frames = np.stack([cosine * inward + sine * self.hinge, cosine * self.hinge - sine * inward, tangent], axis=-2)
        return Section(centres, frames)

    def along(self, points: np.ndarray, beneath: np.ndarray) -> np.ndarray:
        """Inside a fold a point is beside both bones; it belongs to the one that is nearer to `beneath` it."""
        offsets = points - self.joint
        above, below = np.vecdot(offsets, self.upper), np.vecdot(offsets, self.lower)
        swept = np.arctan2(above + self.rounding, self._arc_radius - np.vecdot(offsets, self.inward))
        on_arc = self.rounding * np.clip(2 * swept / self.bend - 1, -1, 1)
        is_above, is_below = above < -self.rounding, below > self.rounding
        nearer_above = np.vecdot(beneath - self.joint, self.upper + self.lower) < 0
        return np.where(is_above & (nearer_above | ~is_below), above, np.where(is_below, below, on_arc))

    def stretch(self, along: np.ndarray, offsets: np.ndarray, tangents: np.ndarray) -> np.ndarray:
        """Metres of skin for each metre `along`, at these offsets from their sections' centres."""
        inward = np.vecdot(offsets, crosses(self.hinge, tangents))
        on_arc = (self._arc_radius - inward) * self.bend / (2 * self.rounding)
        return np.where(np.abs(along) < self.rounding, np.maximum(on_arc, 0.05), 1.0)

    def points(self, along: np.ndarray, angles: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """A (rings, columns, 3) tube."""
        centres, frames = self.sections(along)
        spokes = np.stack([np.cos(angles), np.sin(angles)], axis=-1) @ frames[:, :2]
        return centres[:, None] + radii[..., None] * spokes


class PosedAxis(LimbAxis):
    """A centre line that has moved since it was fitted. Skin slides over a joint, so each half may have drawn away."""

    def __init__(
        self,
        joint: np.ndarray,
        upper: np.ndarray,
        lower: np.ndarray,
        zero: np.ndarray,
        rounding: float,
        gives: np.ndarray,
    ):
        """`gives` are how far the upper and the lower half have moved off along their bones, in metres."""
        self.gives = gives = np.maximum(gives, -0.8 * rounding)
        super().__init__(joint, upper, lower, zero, rounding + gives.min())
        self._fitted = np.array([-FAR_M, -rounding, rounding, FAR_M])
        self._now = self._fitted + np.array([-gives[0], -gives[0], gives[1], gives[1]])

    def sections(self, along: np.ndarray) -> Section:
        return super().sections(np.interp(along, self._fitted, self._now))

    def along(self, points: np.ndarray, beneath: np.ndarray) -> np.ndarray:
        return np.interp(super().along(points, beneath), self._now, self._fitted)
