"""The slow step that turns the implicit body into a mesh with weights and colours. Lengths are millimetres."""

import numpy as np

from sim.avatar.body_flesh import AXES, PARTS, POINTS, BodyPart, seen_from, sleeve, trunk
from sim.avatar.skeleton import JOINT, JOINTS
from sim.hand.shape import SIDES
from sim.rig.implicit import smooth_step
from sim.rig.implicit.mesh import openness, ring_average, surface_mesh
from sim.rig.skinning import strongest
from sim.runtime.cache import Arrays

MIRROR = np.array([-1, 1, 1])


def make_body() -> Arrays:
    pieces = [piece for part in PARTS for piece in _pieces(part)]
    firsts = np.cumsum([0, *(len(piece["vertices"]) for piece in pieces[:-1])])
    for piece, first in zip(pieces, firsts, strict=True):
        piece["faces"] = piece["faces"] + first
    body = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    bones, weights = strongest(_weights(body["vertices"]))
    body["vertices"] /= 1000
    body = {name: values.astype(np.uint32 if name == "faces" else np.float32) for name, values in body.items()}
    return body | {"bones": bones, "weights": weights}


def _pieces(part: BodyPart) -> list[Arrays]:
    """The part, and its twin if it has one."""
    vertices, normals, faces = surface_mesh(part.shape, np.array(part.bounds, float), part.cell, part.faces)
    lit = openness(part.shape, vertices, normals, part.cell * np.array([1, 2, 4]))
    average = ring_average(faces)
    normals, lit = average @ normals, average @ (average @ lit)  # hems are sharper than the mesh can follow
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    axes = AXES[JOINT[part.joint]]
    piece = {
        "vertices": POINTS[JOINT[part.joint]] + vertices @ axes,
        "normals": normals @ axes,
        "colours": part.colour * (0.5 + 0.5 * lit[:, None]),
        "faces": faces,
        "marks": np.tile((1, part.cloth), (len(vertices), 1)),
    }
    twin = piece | {name: piece[name] * MIRROR for name in ("vertices", "normals")} | {"faces": faces[:, ::-1]}
    return [piece, twin] if part.joint.startswith("right") else [piece]


def _weights(vertices: np.ndarray) -> np.ndarray:
    """They depend on place alone, so that clothes and what they cover bend together."""
    weights = np.zeros((len(vertices), len(JOINTS)))
    _, y, z = vertices.T
    for side, points in zip(SIDES, (vertices * MIRROR, vertices), strict=True):
        for chain in (_arm(points), _leg(points)):
            _share_out(weights, {f"{side}_{joint}": beyond for joint, beyond in chain.items()})
    back = {
        "pelvis": (1 - weights.sum(axis=1)).clip(0),
        "spine": smooth_step(z, 990, 1150),
        "chest": smooth_step(z, 1130, 1330),
        "head": smooth_step(z + 0.4 * y, 1500, 1545),
    }
    _share_out(weights, back)
    return weights


def _share_out(weights: np.ndarray, chain: dict[str, np.ndarray]) -> None:
    """Each joint of a chain passes the next one its share of what has come so far, and keeps the rest."""
    reaching = np.cumprod(list(chain.values()), axis=0)
    weights[:, [JOINT[joint] for joint in chain]] = -np.diff(reaching, axis=0, append=0).T


def _arm(points: np.ndarray) -> dict[str, np.ndarray]:
    upper, fore, hand = (seen_from(f"right_{joint}", points)[:, 0] for joint in ("shoulder", "elbow", "wrist"))
    x, _, z = points.T
    own = smooth_step(trunk(points) - sleeve(points), -55, 45) * smooth_step(upper, -75, 45) * (z > 1000)
    own = np.maximum(own, smooth_step(x, 240, 280) * (z > 900))
    collar = smooth_step(x, 40, 150) * smooth_step(z, 1230, 1400) * smooth_step(z, 1530, 1500)
    either = np.maximum(own, collar)
    return {
        "collar": either,
        "shoulder": own / np.maximum(either, 1e-9),
        "elbow": smooth_step(fore, -38, 38),
        "wrist": smooth_step(hand, -28, 22),
    }


def _leg(points: np.ndarray) -> dict[str, np.ndarray]:
    x, y, z = points.T
    # The crease of the hip rises from the groin to the side, and the seat stretches over a longer way.
    below = (845 + 0.55 * x.clip(max=150) - z) / (70 + 45 * smooth_step(y, 30, -70))
    parted = 10 + 40 * smooth_step(z, 760, 860)
    return {
        "hip": smooth_step(below, -1, 1) * smooth_step(x / parted, -1, 1) * (np.abs(x) < 300),
        "knee": smooth_step(seen_from("right_knee", points)[:, 2], 50, -50),
        "ankle": smooth_step(seen_from("right_ankle", points)[:, 2], 45, 0),
    }
