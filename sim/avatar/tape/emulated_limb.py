"""A limb of known shape, for the tape emulator and as the truth that meshes are measured against.

It shares nothing with the methods' model. Its sections are twisting superellipses with muscles laid on as lumps, and
it bends by folding each lengthwise line of skin at its own corner, so the skin creases inside and stretches outside.
"""

from dataclasses import dataclass

import numpy as np

from sim.avatar.tape.vectors import crosses, units


@dataclass(frozen=True)
class EmulatedLimb:
    """Its root is at the origin, its upper bone lies along +Z, and it bends towards +X."""

    upper_m: float = 0.29
    lower_m: float = 0.25
    radii_m: tuple[float, float, float] = (0.048, 0.039, 0.027)  # at the root, the joint and the end
    ovals: tuple[float, float] = (1.1, 1.35)  # long axis over short, at the root and the end
    oval_angles: tuple[float, float] = (0.3, 1.2)
    squareness: float = 2.2  # the superellipse's exponent: 2 is an ellipse
    muscles: tuple[tuple[float, float, float, float], ...] = ((0.3, 0.0, 0.006, 0.06), (0.68, 2.0, 0.005, 0.05))
    """Each is its place as a share of the limb's length, its angle round the limb, its height and its half-length."""
    rounding_m: float = 0.03  # how far from the crease the fold is rounded

    @property
    def length_m(self) -> float:
        return self.upper_m + self.lower_m

    def joints(self, bend: float) -> np.ndarray:
        end = (self.lower_m * np.sin(bend), 0, self.upper_m + self.lower_m * np.cos(bend))
        return np.array([(0, 0, 0), (0, 0, self.upper_m), end])

    def radius(self, along: np.ndarray, angle: np.ndarray) -> np.ndarray:
        share = along / self.length_m
        past = along - self.upper_m
        root, middle, end = self.radii_m
        above, below = (middle - root) / self.upper_m, (end - middle) / self.lower_m
        mean = middle + (above + below) / 2 * past + (below - above) / 2 * (np.hypot(past, 0.04) - 0.04)
        oval = np.sqrt(self.ovals[0] + share * (self.ovals[1] - self.ovals[0]))
        turned = angle - self.oval_angles[0] - share * (self.oval_angles[1] - self.oval_angles[0])
        power = self.squareness
        radius = mean / (np.abs(np.cos(turned) / oval) ** power + np.abs(np.sin(turned) * oval) ** power) ** (1 / power)
        for place, side, height, half in self.muscles:
            radius = radius + height * np.exp(np.cos(angle - side) - 1 - ((along - place * self.length_m) / half) ** 2)
        return radius

    def skin(self, along: np.ndarray, angle: np.ndarray, bend: float) -> np.ndarray:
        """Where the skin is that lies at this distance from the root, and this angle from +X, on the straight limb."""
        radius = self.radius(along, angle)
        inward, sideways, past = radius * np.cos(angle), radius * np.sin(angle), along - self.upper_m
        slant = np.tan(bend / 2)
        reach = np.minimum(3.5 * self.radii_m[1] * slant + 0.02, np.where(past < 0, self.upper_m, self.lower_m))
        sliding = 1 - np.maximum(1 - np.abs(past) / reach, 0) ** 2
        from_corner = past - np.sign(past) * np.minimum(inward * slant, 0.45 * reach) * sliding
        rounding = self.rounding_m + 0.65 * slant * (np.hypot(inward, 0.01) - inward)
        turned = np.maximum(from_corner, 0) + np.maximum(rounding - np.abs(from_corner), 0) ** 2 / (4 * rounding)
        height = self.upper_m - inward * slant + from_corner + turned * (np.cos(bend) - 1)
        return np.stack([inward + turned * np.sin(bend), sideways, height], axis=-1)

    def normals(self, along: np.ndarray, angle: np.ndarray, bend: float) -> np.ndarray:
        here = self.skin(along, angle, bend)
        return units(crosses(self.skin(along, angle + 1e-5, bend) - here, self.skin(along + 1e-6, angle, bend) - here))


ARM = EmulatedLimb()
LEG = EmulatedLimb(
    0.42, 0.41, (0.082, 0.054, 0.034), (1.1, 1.25), (0.0, 0.4), 2.1, ((0.2, 3.1, 0.008, 0.1), (0.66, 0.0, 0.016, 0.08))
)
