"""How far each joint moves.

A hand's `angles` are an array of shape (5, 3, 3): digit, bone, then flexion, spread and twist from the flat hand.
Spread is positive towards the thumb's side and twist is mirrored with it, so the same angles give the same gesture
on either hand.
"""

import numpy as np

from sim.rig.vectors import Vec, clamp
from sim.runtime.compiled import inlined

# Wider than the textbook hinges: keypoints and sensors sit off the true axes, and forcing each finger into one plane
# moves its tip by several millimetres.
_FINGER_DEG = [
    [(-45, 105), (-40, 40), (-25, 25)],
    [(-25, 120), (-25, 25), (-15, 15)],
    [(-35, 100), (-25, 25), (-15, 15)],
]
_THUMB_DEG = [
    [(-45, 70), (-60, 50), (-45, 45)],
    [(-50, 80), (-45, 45), (-35, 35)],
    [(-50, 100), (-40, 40), (-25, 25)],
]
LIMITS = np.radians([_THUMB_DEG] + [_FINGER_DEG] * 4)  # digit, bone, angle, (low, high)


@inlined
def limited(digit: int, bone: int, angles: Vec) -> Vec:
    return (
        clamp(angles[0], LIMITS[digit, bone, 0, 0], LIMITS[digit, bone, 0, 1]),
        clamp(angles[1], LIMITS[digit, bone, 1, 0], LIMITS[digit, bone, 1, 1]),
        clamp(angles[2], LIMITS[digit, bone, 2, 0], LIMITS[digit, bone, 2, 1]),
    )
