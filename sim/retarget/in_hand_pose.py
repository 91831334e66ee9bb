"""How an object lies in a person's hand, from a guess and the hand's keypoints, by importance sampling.

Objects turn between the fingers as they are lifted. Poses are drawn round the guess, and each is weighed by how well it
fits the hand. The weights were fitted to real grasps by logistic regression (docs/robots.md).
"""

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation
from scipy.special import softmax

from sim.retarget.situation import FINGERTIPS, THUMB_TIP, grip_axes, pinch_of
from sim.retarget.transforms import as_poses
from sim.rig.vectors import vec
from sim.runtime.compiled import kernel
from sim.world.fields import as_surface
from sim.world.meshes.shape import Shape
from sim.world.meshes.surface import probe

SAMPLES = 3000
TURN, SHIFT_M, DEGREES_OF_FREEDOM = 0.24, 0.0066, 6  # of Student's distribution, as a few objects slip a long way
USUAL_ROLL = 0.11  # about the line from the thumb to the fingers
LEAST_GAPS_M = np.where(np.arange(21) % 4 | (np.arange(21) == 0), 0.006, -0.003)  # joints have flesh; pads give way
INSIDE_M, INSIDE_WEIGHT = 0.006, 0.9  # a keypoint should not be inside the object
TOUCHING_M, CHANGE_M, CHANGE_WEIGHT = 0.02, 0.008, 0.28  # one that was near at first should stay as near
STEP_M, SQUARENESS_WEIGHTS = 0.003, np.array([2.2, 1.1, 1.1])  # the thumb and two fingers should press squarely


def fitted_pose(shape: Shape, guess: RigidTransform, hand: np.ndarray, first_gaps: np.ndarray) -> np.ndarray:
    """`first_gaps` are those between each keypoint and the object when it was taken."""
    dice, pinch, axes = np.random.default_rng(0), pinch_of(hand), grip_axes(hand)
    draws = dice.normal(size=(SAMPLES // 2, 6))
    draws *= np.sqrt(DEGREES_OF_FREEDOM / dice.chisquare(DEGREES_OF_FREEDOM, (len(draws), 1)))
    draws = np.vstack([draws, -draws])  # in pairs, so that a guess stays as it is where the hand says nothing
    turns, shifts = TURN * draws[:, :3] + USUAL_ROLL * np.cross(axes[1], axes[2]), SHIFT_M * draws[:, 3:]

    step = STEP_M * axes[0] * [[-1], [1], [1]]
    pads = hand[[THUMB_TIP, *FINGERTIPS]]
    points = np.vstack([hand, pads + step, pads - step]) - pinch
    unmoved = (points - shifts[:, None]) @ Rotation.from_rotvec(turns).as_matrix() + pinch
    gaps, outer, inner = np.split(gaps_to(shape, guess, unmoved), [len(hand), len(hand) + len(pads)], axis=1)
    weights = softmax(
        (outer - inner) / (2 * STEP_M) @ SQUARENESS_WEIGHTS
        - INSIDE_WEIGHT * _cauchy_loss(np.minimum(gaps - LEAST_GAPS_M, 0) / INSIDE_M)
        - CHANGE_WEIGHT * _cauchy_loss((gaps - first_gaps)[:, first_gaps < TOUCHING_M] / CHANGE_M)
    )
    turn = Rotation.from_rotvec(weights @ turns)
    return as_poses(RigidTransform.from_components(pinch + weights @ shifts - turn.apply(pinch), turn) * guess)


def gaps_to(shape: Shape, object_to_world: RigidTransform, points: np.ndarray) -> np.ndarray:
    """The signed distance of each point, along the last axis, from an object."""
    matrix = object_to_world.as_matrix()
    in_object = (points.reshape(-1, 3) - matrix[:3, 3]) @ matrix[:3, :3]
    return _gaps(*as_surface(shape), in_object).reshape(points.shape[:-1])


def _cauchy_loss(errors: np.ndarray) -> np.ndarray:
    return np.asarray(np.log1p(errors**2).sum(axis=1))


@kernel
def _gaps(surface: np.ndarray, distances: np.ndarray, points: np.ndarray) -> np.ndarray:
    gaps = np.empty(len(points))
    for number in range(len(points)):
        gaps[number] = probe(surface[0], distances, vec(points[number]))[0]
    return gaps
