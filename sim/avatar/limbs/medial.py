"""The medial axis of a wound tape, and two ways to reduce it to a pair of bones (Naik 2002, §5.1)."""

from typing import NamedTuple

import numpy as np

from sim.avatar.tape import Tape, TapeError
from sim.avatar.tape.vectors import crosses, lengths, rejected, units

FEWEST_TURNS = 1.1
LOOSEST_PITCH_M = 0.24  # beyond this, a whole muscle fits between two turns
TIGHTEST_PITCH_M = 0.025  # the tape's own width
SHORTEST_TAPE_M = 0.15  # once round a wrist
RADIUS_RANGE_M = (0.008, 0.17)
REMEDY = "wind it snugly round the limb, with its turns about 10 cm apart"


class MedialAxis(NamedTuple):
    points: np.ndarray  # (sensors, 3): under each sensor, the middle of the limb
    radii: np.ndarray
    turns: np.ndarray  # how many times the tape has gone round, up to each sensor

    def smoothed(self, width_turns: float) -> np.ndarray:
        """A low-pass filter that keeps straight lines straight to their ends: local regression, Gaussian weights."""
        apart = self.turns - self.turns[:, None]
        weights = np.exp(-0.5 * (apart / width_turns) ** 2)
        first, second = (np.sum(weights * apart**power, axis=1, keepdims=True) for power in (1, 2))
        weights *= second + 1e-12 - apart * first
        return weights @ self.points / weights.sum(axis=1, keepdims=True)


def medial_axis(tape: Tape) -> MedialAxis:
    """Normals a little apart on a tube meet at its middle: Δp · Δn = r |Δn|², whatever the pitch."""
    normals = tape.axes[:, 1]
    links, fanning = np.diff(tape.positions, axis=0), np.diff(normals, axis=0)
    curls = np.vecdot(units(links), fanning)
    if abs(curls.sum()) < np.pi / 2:
        if (length := lengths(links).sum()) < SHORTEST_TAPE_M:
            raise TapeError(
                f"the tape lies flat, or nearly: its {len(normals)} points cover only {100 * length:.0f} cm, "
                "too little to show a limb; give the whole reading"
            )
        raise TapeError(f"the tape lies flat, or is wound too loosely to show a limb; {REMEDY}")
    angles = 2 * np.arcsin(np.minimum(lengths(fanning) / 2, 1))
    turns = np.r_[0, np.cumsum(np.minimum(angles, 3 * np.median(angles)) + 1e-6)] / (2 * np.pi)
    stride = int(np.clip(len(turns) / turns[-1] / 6, 1, len(turns) // 2))
    links, fanning = tape.positions[stride:] - tape.positions[:-stride], normals[stride:] - normals[:-stride]
    weights = np.exp(-0.5 * ((turns[:, None] - (turns[stride:] + turns[:-stride]) / 2) / 0.4) ** 2)
    radii = weights @ np.vecdot(links, fanning) / (weights @ np.vecdot(fanning, fanning) + 1e-12)
    return MedialAxis(tape.positions - radii[:, None] * normals, radii, turns)


def check_winding(medial: MedialAxis) -> None:
    turns, radius = medial.turns[-1], np.median(medial.radii)
    length = lengths(np.diff(medial.smoothed(0.4), axis=0)).sum()
    if turns < FEWEST_TURNS:
        cause = f"is wound too loosely to show a limb: it makes only {turns:.1f} of the {FEWEST_TURNS} turns needed"
    elif length / turns > LOOSEST_PITCH_M:
        cause = f"is wound too loosely to show a limb: its turns are {100 * length / turns:.0f} cm apart"
    elif radius > RADIUS_RANGE_M[1]:
        cause = f"is wound too loosely to show a limb: its coils are {200 * radius:.0f} cm across"
    elif radius < RADIUS_RANGE_M[0]:
        cause = f"shows no limb: its coils are only {2000 * max(radius, 0):.1f} mm across"
    elif length < min(radius, TIGHTEST_PITCH_M * turns):
        cause = "lies coiled flat and shows no limb"
    else:
        return
    raise TapeError(f"the tape {cause}; {REMEDY}")


def by_decimation(medial: MedialAxis) -> np.ndarray:
    """Root, joint and end: of all the decimations of the curve to three of its points, the one that strays least."""
    points = medial.points
    count = len(points)
    corners = np.arange(count // 8, count - count // 8)
    ends = np.where((np.arange(count) < corners[:, None])[..., None], points[0], points[-1])
    strays = rejected(points - ends, units(points[corners, None] - ends))
    return points[[0, corners[np.vecdot(strays, strays).sum(axis=1).argmin()], -1]]


def by_low_pass(medial: MedialAxis) -> np.ndarray:
    """Root, joint and end: the filtered curve is parted where it is farthest from its chord, and each part is a line.

    The filter rounds the corner off, so the joint is where the lines meet, unless they are too near parallel to say.
    """
    curve = medial.smoothed(0.3)
    count = len(curve)
    bow = lengths(rejected(curve - curve[0], units(curve[-1] - curve[0])))
    corner = int(np.clip(bow.argmax(), count // 8 + 2, count - count // 8 - 3))
    upper = units(curve[2 * corner // 3] - curve[0])
    lower = units(curve[-1] - curve[corner + (count - corner) // 3])
    joint = curve[corner]
    if lengths(crosses(upper, lower)) > 0.4:
        reaches = np.linalg.lstsq(np.stack([upper, lower], axis=1), curve[-1] - curve[0])[0]
        if reaches.min() > 0:
            joint = (curve[0] + reaches[0] * upper + curve[-1] - reaches[1] * lower) / 2
    return np.stack([curve[0], joint, curve[-1]])
