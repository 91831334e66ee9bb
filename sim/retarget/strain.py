"""How hard a grasp must work to hold its object. Each contact's force is a sum of the edges of its friction cone."""

import numpy as np
from scipy.optimize import nnls

from sim.retarget.situation import Situation
from sim.world.bodies import GRAVITY

FRICTION = 0.5  # well below that of rubber
SPINNING_M = 0.003  # the torque that a pad gives about its normal, for each newton
LEVER_M = 0.04  # torques are divided by this, to compare with forces
EFFORT = 0.04  # the weight of the forces themselves, beside the load that they leave unbalanced
_ROUND = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(6) * np.pi / 3])
_SLANTS = np.array([0.15] * len(_ROUND) + [0.05] * 2)  # the cost of each edge in a squeeze


def holding_strain(contacts: np.ndarray, levers: np.ndarray, situation: Situation) -> tuple[float, np.ndarray]:
    """The forces that it needs for each newton of weight, and the directions in which its fingers can squeeze.

    `levers`, (contacts, 3, joints), are the shares of each motor's strength that a newton along each axis takes. They
    count for more the heavier the object is. The first contact is the thumb's.
    """
    normals, count, middle = -contacts["normal"], len(contacts), contacts["point"].mean(axis=0)
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    edges = normals[:, None] + FRICTION * _ROUND @ np.stack([across, np.cross(normals, across)], axis=1)
    edges = np.concatenate([edges, normals[:, None], normals[:, None]], axis=1)  # the last two spin
    torques = np.cross((contacts["point"] - middle)[:, None], edges)
    torques[:, -2:] += SPINNING_M * normals[:, None] * [[1], [-1]]
    wrenches = np.concatenate([edges, torques / LEVER_M], axis=2).reshape(-1, 6).T
    pressing = np.repeat(np.eye(count), edges.shape[1], axis=1)
    loads = np.einsum("cej,cjk->kce", edges, levers).reshape(levers.shape[2], -1) * situation.mass * -GRAVITY[2]
    system, strain = np.vstack([wrenches, EFFORT * pressing, EFFORT * loads]), 0.0
    for down in situation.downs:
        torque = np.cross(situation.centre_of_mass - middle, -down) / LEVER_M
        strain = max(strain, _solved(system, np.concatenate([-down, torque]))[1] / EFFORT)
    # The thumb presses with one newton, and all press as squarely as they can.
    weights, _ = _solved(
        np.vstack([pressing[:1], wrenches, np.diag(np.tile(_SLANTS, count)), 0.1 * pressing]), np.ones(1)
    )
    squeeze = (weights.reshape(count, -1, 1) * edges).sum(axis=1) + 0.02 * normals
    imbalance = float(np.linalg.norm(wrenches @ weights))
    return strain * (1 + 10 * imbalance), squeeze / np.linalg.norm(squeeze, axis=1, keepdims=True)


def _solved(system: np.ndarray, first_rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Least squares with no negative weight, where the other rows should come to zero."""
    weights, residual = nnls(system, np.pad(first_rows, (0, len(system) - len(first_rows))), maxiter=1000)
    return weights, residual
