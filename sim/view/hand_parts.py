"""Which part of the hand each place on the skin belongs to."""

import numpy as np

from sim.hand.openxr import PART_NAMES
from sim.hand.skin_bones import BONES, FIRST_KNUCKLE, FOREARM
from sim.rig.skinning import Skin

LABELS = ("background", *PART_NAMES, "forearm")  # a mask's values, as in parts.glsl
_PALM, _ARM = 1, len(LABELS) - 1
# For each keypoint, the two parts that meet there; a fingertip has only one.
KEYPOINT_LABELS = np.array(
    [(_ARM, _PALM)]
    + [pair for a in range(2, _ARM, 3) for pair in ((_PALM, a), (a, a + 1), (a + 1, a + 2), (a + 2,) * 2)]
)


def part_attributes(skin: Skin, first_label: int = 0) -> dict[str, np.ndarray]:
    """Two values that vary smoothly over the skin, so that borders between parts do not follow its triangles.

    `digit_shares` says how much a vertex follows each finger and, with what is left over, the thumb.
    `along` is -1 on the forearm, 0 on the palm, and 1 to 3 on a digit's bones. A mask shows `first_label` plus
    the part's index in `LABELS`.
    """
    along, digits = np.zeros(len(BONES)), np.zeros((len(BONES), 5))
    phalanges = np.arange(15)
    for first, behind in ((1, 0.0), (FIRST_KNUCKLE, 0.5)):
        along[first + phalanges], digits[first + phalanges, phalanges // 3] = phalanges % 3 + 1 - behind, 1
    along[FOREARM] = -1
    shares = np.einsum("vi,vid->vd", skin.weights, digits[skin.bones])
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    along = (skin.weights * along[skin.bones]).sum(axis=1, keepdims=True)
    return {"digit_shares": shares[:, 1:], "along": along, "first_label": np.full_like(along, first_label)}
