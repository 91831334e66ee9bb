"""The skins of a frame's limbs, for whoever draws or exports them."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.placement import ARMS
from sim.avatar.limbs.samples import limb_of
from sim.avatar.tape.vectors import crosses, units
from sim.frame import LimbFit, LimbName, WornLimb
from sim.hand.shape import Side
from sim.hand.skin_bones import FOREARM

SHIRT, TROUSERS = (0.09, 0.17, 0.27), (0.045, 0.05, 0.06)  # in linear light
SLEEVE_RADIUS_M = 0.05  # a hand's own, with room to spare


class LimbSkins:
    """Fits each limb again when its `LimbFit` changes. Frames may carry copies of one, so it compares them."""

    def __init__(self) -> None:
        self._fitting: dict[LimbName, tuple[LimbFit, Future[Limb]]] = {}
        self._ready: dict[LimbName, Limb] = {}
        self.awaited: set[LimbName] = set()  # whose newest fit has yet to be handed out
        self._thread = ThreadPoolExecutor(1)

    def limb(self, worn: WornLimb, wait: bool) -> Limb | None:
        """A fit takes some tenths of a second. Whoever does not `wait` has the limb as it was before, if it can."""
        fit, known = worn.fit, self._fitting.get(worn.fit.limb)
        if known is None or known[0].method != fit.method or not np.array_equal(known[0].tapes, fit.tapes):
            known = self._fitting[fit.limb] = fit, self._thread.submit(_warmed_up_limb, fit)
            self.awaited.add(fit.limb)
        if wait or known[1].done():
            self._ready[fit.limb] = known[1].result()
            self.awaited.discard(fit.limb)
        limb = self._ready.get(fit.limb)
        return limb if limb and len(limb.shape.along) == len(worn.sensors) else None


def _warmed_up_limb(fit: LimbFit) -> Limb:
    """The first pose may have loops to compile."""
    limb = limb_of(fit)
    limb.pose(limb.shape.tape)
    return limb


def colour_of(limb: LimbName) -> tuple[float, float, float]:
    return SHIRT if limb in ARMS else TROUSERS


def into_world(worn: WornLimb, end: np.ndarray, hands: dict[Side, np.ndarray]) -> tuple[Rotation, np.ndarray]:
    """The turn and shift for a limb whose skin ends at `end`. An arm ends at its hand as drawn, not as tracked."""
    turn, side = Rotation.from_quat(worn.tape_to_world[3:]), ARMS.get(worn.fit.limb)
    return turn, hands[side][0, :3] - turn.apply(end) if side in hands else worn.tape_to_world[:3]


def tucked(placements: np.ndarray, side: Side, limbs: Sequence[WornLimb]) -> np.ndarray:
    """A hand's `skin_bones`. On a taped arm its guessed forearm is tucked away inside the real one."""
    for worn in limbs:
        if ARMS.get(worn.fit.limb) == side:
            forearm, palm = placements[FOREARM], Rotation.from_quat(placements[0, 3:7])
            ahead = worn.axis[-1] - worn.axis[len(worn.axis) // 2]
            forearm[3:7] = (Rotation.align_vectors(ahead, palm.apply((1, 0, 0)))[0] * palm).as_quat()
            forearm[7:] = min(worn.fit.radii[-1] / SLEEVE_RADIUS_M, forearm[7])
    return placements


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    corners = vertices[faces]
    areas = crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return units(np.column_stack([np.bincount(faces.ravel(), own.repeat(3), len(vertices)) for own in areas.T]))
