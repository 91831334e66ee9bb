"""Moves a rough pair of bones, and the girth round them, until the surface passes through the tape.

Gauss-Newton on both at once. Sensors that disagree with the rest (in a crease, or faulty) count for less, as under
Student's t distribution.
"""

import copy
from typing import NamedTuple

import numpy as np

from sim.avatar.limbs.axis import LimbAxis
from sim.avatar.limbs.girth import FAMILIES, Girth, Terms
from sim.avatar.limbs.medial import MedialAxis
from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import rejected, units

NOISE = np.array([0.015, 0.04, 0.04])  # at first, of log r and of the surface's slopes round and along the limb
LEAST_NOISE = np.array([0.003, 0.008, 0.008])
FREEDOM = 4.0  # Student's
BRIDGED_WEIGHT = 0.02
STEEPEST_RAD = 1.1
CHANGE = 0.02  # of any term, from one reading to another
DOUBTED_SIGMAS = 10.0
OFF_THE_SKIN_M, OFF_THE_SLOPE = 0.008, 0.4
SHORTEST_SHARE = 0.06  # of the taped length, for a bone
USUAL_ROUNDING = 1.5  # in radii
ROUNDING_RANGE_M = (0.01, 0.6)
# The unknowns of the centre line are the joint, each bone's direction, and the logarithm of the rounding.
LARGEST_STEP = np.array([0.03] * 3 + [0.2] * 6 + [0.4])
NUDGE = 1e-5


class Observed(NamedTuple):
    along: np.ndarray
    angles: np.ndarray
    values: np.ndarray  # (..., sensors, 3): log r, and its slopes round and along the limb, the last in radii
    run: np.ndarray  # what turns a slope for each metre `along` into one for each radius of skin
    course: np.ndarray | None  # (..., sensors, 2): for a stiff tape, the one direction whose slope it shows

    def design(self, terms: Terms) -> np.ndarray:
        """What each term adds to each of `values`."""
        design = terms.at(self.along, self.angles)
        design[..., 2, :] *= self.run[..., None]
        if self.course is not None:
            shown = np.vecmat(self.course, design[..., 1:, :])
            design[..., 1:, :] = self.course[..., None] * shown[..., None, :]
        design[..., 1:, -2:] = np.eye(2)  # the tilt
        return design


def observe(axis: LimbAxis, tape: Tape, beneath: np.ndarray, scale_m: float, clinging: bool) -> Observed:
    along = axis.along(tape.positions, beneath)
    centres, frames = axis.sections(along)
    offsets = tape.positions - centres
    place, normal = np.matvec(frames, offsets), np.matvec(frames, tape.axes[:, 1])
    angles, radii = np.arctan2(place[..., 1], place[..., 0]), np.hypot(place[..., 0], place[..., 1]) + 1e-6
    outward = (normal[..., 0] * place[..., 0] + normal[..., 1] * place[..., 1]) / radii
    sideways = (normal[..., 1] * place[..., 0] - normal[..., 0] * place[..., 1]) / radii
    slopes = [np.tan(np.clip(np.arctan2(-n, outward), -STEEPEST_RAD, STEEPEST_RAD)) for n in (sideways, normal[..., 2])]
    run = radii / axis.stretch(along, offsets, frames[..., 2, :])
    course = None
    if not clinging:
        ahead = np.matvec(frames, tape.axes[:, 0])
        roundwise = (ahead[..., 1] * place[..., 0] - ahead[..., 0] * place[..., 1]) / radii
        course = units(np.stack([roundwise, ahead[..., 2]], axis=-1))
    return Observed(along, angles, np.stack([np.log(radii / scale_m), *slopes], axis=-1), run, course)


def redrawn(girth: Girth, axis: LimbAxis, tape: Tape, beneath: np.ndarray) -> Girth:
    """The girth that a new reading shows, with the fitted one as its prior."""
    seen = observe(axis, tape, beneath, girth.scale_m, girth.clinging)
    design = seen.design(girth.terms)
    misfits = (seen.values - design @ girth.coefficients) / NOISE
    sureness = np.sqrt(_trust(tape) / (1 + np.vecdot(misfits, misfits) / DOUBTED_SIGMAS**2) ** 2)[:, None]
    spreads = np.minimum(girth.terms.spreads, CHANGE)
    rows = (design * (sureness / NOISE)[..., None]).reshape(-1, len(spreads))
    change = np.linalg.solve(rows.T @ rows + np.diag(spreads**-2), (misfits * sureness).ravel() @ rows)
    return girth._replace(coefficients=girth.coefficients + change)


def _trust(tape: Tape) -> np.ndarray:
    return np.ones(len(tape.positions)) if tape.bridged is None else np.where(tape.bridged, BRIDGED_WEIGHT, 1.0)


class SurfaceFit:
    def __init__(
        self,
        tape: Tape,
        medial: MedialAxis,
        joints: np.ndarray,
        upper_m: float | None = None,
        rounding_m: float = 0.0,
        straight: bool = False,
    ) -> None:
        """Where this reading cannot show the joint, `upper_m` holds its distance from the root, and `rounding_m` its
        rounding. A `straight` limb has its bones held in line."""
        self._tape, self._beneath, self._upper_m = tape, medial.points, upper_m
        self._straight = straight
        self._scale = float(np.median(medial.radii))
        directions = units(np.diff(joints, axis=0))
        self._zero = units(rejected(tape.axes[:, 1], directions[0]))[np.abs(tape.axes[:, 1] @ directions[0]).argmin()]
        self._usual_rounding = np.log(rounding_m or USUAL_ROUNDING * self._scale)
        self._unknowns = np.r_[joints[1], directions.ravel(), self._usual_rounding]
        self._trust = _trust(tape)
        self._weights, self._noise = self._trust, 3 * NOISE
        self._gains = np.ones(len(FAMILIES))
        self.cost, self._clinging = np.inf, True
        self._solve()

    @property
    def axis(self) -> LimbAxis:
        return self._axis(self._unknowns)

    @property
    def girth(self) -> Girth:
        return Girth(self._terms, self._coefficients, self._scale, self._clinging)

    @property
    def along(self) -> np.ndarray:
        return self._seen.along

    def settle(self, steps: int = 12) -> "SurfaceFit":
        for step in range(steps):
            self._noise = NOISE * max(3 * 0.7**step, 1)
            moved = self._move()
            self._solve()
            if moved < 0.02 and step > 3:
                break
        return self

    @property
    def stray_share(self) -> float:
        """Of the sensors, how many do not lie on the fitted skin."""
        allowed = (OFF_THE_SKIN_M / self._scale, OFF_THE_SLOPE, OFF_THE_SLOPE)
        return float(np.average((np.abs(self._misfits) > allowed).any(axis=1), weights=self._trust))

    @property
    def negative_log_evidence(self) -> float:
        """−2 log of the evidence. Unlike `cost`, it compares fits that have learnt different noises and priors."""
        freedom = np.linalg.slogdet(self._normal)[1] + 2 * np.log(self._spreads).sum()
        return float(self.cost + freedom + 2 * self._trust.sum() * np.log(self._noise).sum())

    def polished(self) -> "SurfaceFit":
        """The likelier of a tape that clings to the skin and one that does not."""
        clinging, stiff = copy.copy(self), copy.copy(self)
        stiff._clinging = False
        stiff._solve()
        return min(clinging._polish(), stiff._polish(), key=lambda fit: fit.negative_log_evidence)

    def _polish(self, steps: int = 6) -> "SurfaceFit":
        """Also learns how large each family and each kind of noise is (MacKay's evidence updates)."""
        for _ in range(steps):
            determined = 1 - np.diag(np.linalg.inv(self._normal)) / self._spreads**2
            families = self._terms.families
            sizes = np.bincount(families, (self._coefficients / self._terms.spreads) ** 2, len(FAMILIES))
            freedoms = np.bincount(families, determined, len(FAMILIES))
            self._gains = np.clip(np.sqrt((sizes + 0.1) / (freedoms + 0.1)), 0.1, 3)
            spare = max(self._weights.sum() - determined.sum() / 3, 3)
            self._noise = np.maximum(np.sqrt(self._weights @ self._misfits**2 / spare), LEAST_NOISE)
            self._solve()
            self._move()
            self._solve()
        return self

    def _axis(self, unknowns: np.ndarray) -> LimbAxis:
        joint, upper, lower = unknowns[..., :3], unknowns[..., 3:6], unknowns[..., 6:9]
        return LimbAxis(joint, upper, units(lower), self._zero, np.exp(unknowns[..., 9]))

    def _solve(self) -> None:
        """The girth round the centre line as it stands."""
        axis = self.axis
        self._seen = seen = observe(axis, self._tape, self._beneath, self._scale, self._clinging)
        slant = np.tan(min(axis.bend, 2.4) / 2)
        self._terms = Terms(seen.along.min(), seen.along.max(), self._scale * (0.5 + slant))
        folding = np.where([family.at_joint for family in FAMILIES], min(slant, 1.0) + 1e-3, 1.0)
        self._spreads = self._terms.spreads * (self._gains * folding)[self._terms.families]
        design = seen.design(self._terms)
        for _ in range(2):
            self._whitening = np.sqrt(self._weights)[:, None] / self._noise
            self._rows = (design * self._whitening[..., None]).reshape(-1, len(self._spreads))
            self._normal = self._rows.T @ self._rows + np.diag(self._spreads**-2)
            self._coefficients = np.linalg.solve(self._normal, (seen.values * self._whitening).ravel() @ self._rows)
            self._misfits = seen.values - design @ self._coefficients
            squares = np.sum((self._misfits / self._noise) ** 2, axis=1)
            self._weights = self._trust * np.minimum((FREEDOM + 3) / (FREEDOM + squares), 1)
        strain = np.sum((self._coefficients / self._spreads) ** 2)
        self.cost = (FREEDOM + 3) * self._trust @ np.log1p(squares / FREEDOM) + strain

    def _move(self) -> float:
        """One step of the centre line; returns its size, as a share of the largest allowed."""
        trials = self._unknowns + NUDGE * np.eye(len(self._unknowns) + 1, len(self._unknowns), -1)
        axes = self._axis(trials[:, None])
        seen = observe(axes, self._tape, self._beneath, self._scale, self._clinging)
        misfits = (seen.values - seen.design(self._terms) @ self._coefficients) * self._whitening
        priors = [(trials[:, 9] - self._usual_rounding) / (0.7 if self._upper_m is None else 0.05)]
        if self._upper_m is not None:
            priors.append((seen.along[:, 0] + self._upper_m) / 1e-3)
        if self._straight:
            priors.append((units(trials[:, 3:6]) - units(trials[:, 6:9])) / 1e-3)
        shortest = SHORTEST_SHARE * (seen.along[:, -1] - seen.along[:, 0])
        priors += [np.maximum(shortest - bone, 0) / 1e-3 for bone in (-seen.along[:, 0], seen.along[:, -1])]
        misfits = np.column_stack([misfits.reshape(len(trials), -1), *priors])
        slopes = misfits[1:] - misfits[0]
        slopes = np.where(np.abs(slopes) < 1e5 * NUDGE, slopes / NUDGE, 0)  # but for a sensor that changed bones
        shared = slopes[:, : len(self._rows)] @ self._rows
        absorbed = np.linalg.solve(self._normal, shared.T)
        pull = misfits[0, : len(self._rows)] @ self._rows - self._coefficients / self._spreads**2
        curvature = slopes @ slopes.T - shared @ absorbed + np.diag(2 / LARGEST_STEP**2)
        step = np.linalg.solve(curvature, pull @ absorbed - slopes @ misfits[0])
        size = float(np.abs(step / LARGEST_STEP).max())
        unknowns = self._unknowns + step / max(size, 1)
        unknowns[3:9] = units(unknowns[3:9].reshape(2, 3)).ravel()
        unknowns[9] = np.clip(unknowns[9], *np.log(ROUNDING_RANGE_M))
        self._unknowns = unknowns
        return size
