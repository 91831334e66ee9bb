"""What all three methods learn from the tape before they start: the bones, and the surface between the turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.avatar.limbs.axis import LimbAxis
from sim.avatar.limbs.girth import Girth
from sim.avatar.limbs.medial import REMEDY, MedialAxis, by_decimation, by_low_pass, check_winding, medial_axis
from sim.avatar.limbs.surface_fit import SurfaceFit
from sim.avatar.tape import Tape, TapeError
from sim.avatar.tape.vectors import lengths

VISIBLE_BEND_RAD = np.radians(20)  # under this, a muscle on one side could be taken for the joint
UPPER_SHARE = 0.52  # of an arm or a leg, for a joint that has not been seen
DOUBTFUL_TURNS = 1.2  # a bone under fewer is believed only if it fits far better than the usual two
DECISIVE_COST = 30.0
FEW_TURNS = 3.0  # under so few, a muscle on one side can pass for a bend, so a bend must fit clearly better
BEND_COST = 50.0
POOR_COST = 2.0  # for each sensor
OTHER_STARTS = ((0.5, 1.5), (0.25, 0.4), (0.5, 0.4), (0.75, 0.4))  # the joint's share of the turns, and the smoothing
STRAIGHTER = 1.03  # from end to end
SHORTEST_M = 0.002
READINGS_COMPARED = 40
DOUBTFUL_STRAYS, MOST_STRAYS = 0.12, 0.25  # shares of the sensors; a deep crease leaves a few off the skin
CLEAR_RADII = 1.2  # how far each bone's tape should reach beyond the crease


class LimbShape(NamedTuple):
    tape: Tape  # the reading that the rest describes
    axis: LimbAxis
    girth: Girth
    along: np.ndarray  # (sensors,): where each lies, in metres from the joint
    depths: np.ndarray  # (sensors, 1): how far each lies from the centre line
    joint_seen: bool
    doubt: str  # why the skin may be far out, and the remedy; usually empty

    @property
    def span(self) -> tuple[float, float]:
        return min(float(self.along[:4].min()), -SHORTEST_M), max(float(self.along[-4:].max()), SHORTEST_M)


def fit_shape(tapes: Sequence[Tape]) -> LimbShape:
    """The most bent reading shows the joint, and the straightest shows the skin."""
    chosen = [tapes[index] for index in np.unique(np.linspace(0, len(tapes) - 1, READINGS_COMPARED).astype(int))]
    medials = [medial_axis(tape) for tape in chosen]
    reaches = [lengths(medial.points[-1] - medial.points[0]) for medial in medials]
    most, least = int(np.argmin(reaches)), int(np.argmax(reaches))
    check_winding(medials[least])
    bent = _free(chosen[most], medials[most]).polished()
    length = bent.along[-1] - bent.along[0]
    seen = bool(bent.axis.bend > VISIBLE_BEND_RAD)
    if not seen or _fewer_turns(bent, medials[most]) < DOUBTFUL_TURNS:
        usual = _held(chosen[most], medials[most], UPPER_SHARE, length).polished()
        seen = seen and usual.negative_log_evidence > bent.negative_log_evidence + DECISIVE_COST
        bent = bent if seen else usual
    if medials[most].turns[-1] < FEW_TURNS:
        straight = _straight(chosen[most], medials[most]).polished()
        if straight.negative_log_evidence < bent.negative_log_evidence + BEND_COST:
            bent, seen = straight, False
    if seen and reaches[least] > STRAIGHTER * reaches[most]:
        most, length = least, bent.along[-1] - bent.along[0]
        bent = _held(chosen[most], medials[most], -bent.along[0] / length, length, float(bent.axis.rounding)).polished()
    depths = lengths(chosen[most].positions - bent.axis.sections(bent.along).centres)[:, None]
    return LimbShape(chosen[most], bent.axis, bent.girth, bent.along, depths, seen, _doubt(bent))


def _doubt(fit: SurfaceFit) -> str:
    """Raises `TapeError` for a tape that curls enough, as in a heap, but round no limb."""
    strays = f"{fit.stray_share:.0%} of its sensors lie off the skin that fits best"
    if fit.stray_share > MOST_STRAYS:
        raise TapeError(f"the tape is tangled, or wound too loosely to show a limb: {strays}; {REMEDY}")
    if fit.stray_share > DOUBTFUL_STRAYS:
        return f"{strays}; check that no part of the tape is slack"
    bend, shorter = fit.axis.bend, min(-fit.along[0], fit.along[-1])
    if bend > VISIBLE_BEND_RAD and shorter < fit.girth.scale_m * (CLEAR_RADII + np.tan(bend / 2)):
        return "the tape ends too near the bend; add a reading of the limb held straight"
    return ""


def _fewer_turns(fit: SurfaceFit, medial: MedialAxis) -> float:
    """Of those above the joint and those below."""
    above = np.interp(0, np.sort(fit.along), medial.turns)
    return float(min(above, medial.turns[-1] - above))


def _free(tape: Tape, medial: MedialAxis) -> SurfaceFit:
    """Both reductions of the medial axis are tried. On a thick, oval limb with few turns both may be far out."""
    fits = [SurfaceFit(tape, medial, reduce(medial)).settle() for reduce in (by_low_pass, by_decimation)]
    if min(fit.cost for fit in fits) > POOR_COST * len(tape.positions):
        fits += [SurfaceFit(tape, medial, _parted(medial, share, width)).settle(20) for share, width in OTHER_STARTS]
    return min(fits, key=lambda fit: fit.cost)


def _parted(medial: MedialAxis, share: float, smoothing_turns: float) -> np.ndarray:
    corner = np.clip(np.searchsorted(medial.turns, share * medial.turns[-1]), 2, len(medial.turns) - 3)
    return medial.smoothed(smoothing_turns)[[0, corner, -1]]


def _straight(tape: Tape, medial: MedialAxis) -> SurfaceFit:
    root, end = medial.smoothed(1.5)[[0, -1]]
    upper = UPPER_SHARE * (end - root)
    return SurfaceFit(tape, medial, np.array([root, root + upper, end]), float(lengths(upper)), straight=True).settle()


def _held(tape: Tape, medial: MedialAxis, upper_share: float, length_m: float, rounding_m: float = 0.0) -> SurfaceFit:
    """A fit whose joint is told how far from the root to be."""
    return SurfaceFit(tape, medial, _parted(medial, upper_share, 0.4), upper_share * length_m, rounding_m).settle()
