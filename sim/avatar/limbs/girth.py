"""A limb's radius at every place, filled in between the turns of the tape.

    log r(s, θ) = Σ cⱼ exp(−((s − sⱼ) / ℓⱼ)²) cos(hⱼ θ − φⱼ)

Each sensor gives the radius and, from its normal, both slopes. A spiral cannot tell a ring-shaped bulge from a lump on
one side, so the terms come in families, each with a Gaussian prior whose size is then learnt from the tape itself.
"""

from typing import NamedTuple

import numpy as np


class Family(NamedTuple):
    harmonic: int
    width_m: float
    spread: float  # of log r
    at_joint: bool = False  # only where the skin folds


TILT = Family(0, np.inf, 0.05)  # no part of the limb: two terms for normals that all lean the same way on the tape
FAMILIES = (
    Family(0, 0.40, 0.30),  # taper
    Family(0, 0.09, 0.08),  # muscles
    Family(0, 0.04, 0.02),
    Family(1, 0.16, 0.03),  # flesh that lies to one side of the bone
    Family(1, 0.06, 0.02),
    Family(2, 0.50, 0.12),  # an oval section
    Family(2, 0.12, 0.03),
    Family(3, 0.30, 0.015),
    Family(4, 0.40, 0.015),
    Family(0, 0.035, 0.04, True),
    Family(1, 0.035, 0.08, True),
    Family(2, 0.035, 0.05, True),
    TILT,
)


class Terms:
    """The terms that cover a span of the limb, in metres from its joint."""

    def __init__(self, first: float, last: float, fold_m: float) -> None:
        rows = []
        for number, (harmonic, width, _, at_joint) in enumerate(FAMILIES[:-1]):
            middle, half = (0.0, fold_m) if at_joint else ((first + last) / 2, (last - first) / 2 + width / 2)
            steps = round(half / (0.9 * width))
            for centre in middle + 0.9 * width * np.arange(-steps, steps + 1) if half else ():
                rows += [(number, centre, width, harmonic, phase) for phase in range(2 if harmonic else 1)]
        rows += [(len(FAMILIES) - 1, 0.0, TILT.width_m, 0, 1)] * 2  # sin 0θ, which adds nothing to the radius
        families, self.centres, self.widths, harmonics, phases = np.array(rows).T
        self.families, self.harmonics = families.astype(int), harmonics.astype(int)
        self._waves = 2 * self.harmonics + phases.astype(int)
        self.spreads = np.array([family.spread for family in FAMILIES])[self.families] * 0.85  # bumps overlap

    def lengthwise(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each term's bump, and its slope."""
        apart = (along[..., None] - self.centres) / self.widths
        bumps = np.exp(-np.minimum(apart**2, 50))
        return bumps, -2 * apart / self.widths * bumps

    def roundwise(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each term's wave, and its slope."""
        orders = np.arange(self.harmonics.max() + 1)
        phasors = np.exp(1j * angles[..., None] * orders)
        return phasors.view(float)[..., self._waves], (1j * orders * phasors).view(float)[..., self._waves]

    def at(self, along: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """(..., 3, terms): log r, and its slopes round and along the limb."""
        (bumps, bump_slopes), (waves, wave_slopes) = self.lengthwise(along), self.roundwise(angles)
        return np.stack([bumps * waves, bumps * wave_slopes, bump_slopes * waves], axis=-2)


class Girth(NamedTuple):
    terms: Terms
    coefficients: np.ndarray
    scale_m: float
    clinging: bool  # whether the tape tips sideways with the skin; a stiff one stays square to the bone over a bulge

    def radii(self, along: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """A (rings, columns) table."""
        bumps, waves = self.terms.lengthwise(along)[0], self.terms.roundwise(angles)[0]
        return self.scale_m * np.exp(np.clip((bumps * self.coefficients) @ waves.T, -1.5, 1.5))
