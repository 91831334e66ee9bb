"""A moving limb in a GLB file: as a skin on bones, as blended shapes, or as one mesh for each frame."""

import io
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.skins import vertex_normals
from sim.avatar.tape import Tape
from sim.export.gltf import Gltf
from sim.rig.skinning import Skin, placement_matrices, strongest

SKIN = (0.47, 0.27, 0.175)  # in linear light
HELPERS = 5  # bones that share the bend, or the joint would pinch
SHAPE_ERROR_M, MOST_SHAPES = 5e-5, 64  # the root mean square that blended shapes may leave
MOST_MESHES, LEAST_FPS = 240, 15  # past this many, frames are left out of a series of meshes


def bone_names(joints: Sequence[str]) -> list[str]:
    root, middle, end = joints
    return [root, *(f"{middle}_bend_{number}" for number in range(1, HELPERS + 1)), middle, end]


def bone_placements(limb: Limb, tape: Tape) -> np.ndarray:
    """(bones, 10) in the tape's frame, in the order of `bone_names`. Each bone's +Z runs down the limb."""
    joints, axis = limb.place(tape)
    stations = _stations(limb)
    centres, frames = axis.sections(np.r_[stations, stations[-1]])
    centres[[0, -2, -1]] = joints
    return np.c_[centres, Rotation.from_matrix(frames.mT).as_quat(), np.ones((len(centres), 3))]


def limb_skin(limb: Limb, colour: Sequence[float] = SKIN) -> Skin:
    """The mesh that the limb's method makes of the pose it was fitted in, weighted along its axis."""
    vertices, faces, _ = limb.pose(limb.shape.tape)
    along, stations = limb.shape.axis.along(vertices, vertices), _stations(limb)
    weights = np.column_stack([np.interp(along, stations, own) for own in np.eye(len(stations))])
    rest_to_bone = np.linalg.inv(placement_matrices(bone_placements(limb, limb.shape.tape)))
    normals, colours = vertex_normals(vertices, faces), np.tile(colour, (len(vertices), 1))
    return Skin(vertices, normals, colours, faces, *strongest(weights), rest_to_bone)


def animation(limb: Limb, method: str, tapes: Sequence[Tape], times: np.ndarray) -> bytes:
    """In the tape's own frame. Only `bones` has bones; the others' meshes are kept as they make them."""
    if not limb.same_faces:
        step = max(1, min(len(tapes) // MOST_MESHES, int(1 / LEAST_FPS / np.median(np.diff(times)))))
        tapes, times = tapes[::step], times[::step]
    gltf = Gltf(times, turned=False)
    if method == "bones":
        tracks = np.array([bone_placements(limb, tape) for tape in tapes])
        gltf.add_skin("limb", limb_skin(limb), bone_names(("root", "joint", "end")), tracks)
    elif limb.same_faces:
        faces = limb.pose(tapes[0]).faces
        poses = (limb.pose(tape).vertices for tape in tapes)
        rows = np.array([(vertices, vertex_normals(vertices, faces)) for vertices in poses], "f4")
        gltf.add_blended("limb", faces, _attributes(*rows[0]), *_shapes(rows - rows[0]))
    else:
        meshes = (limb.pose(tape)[:2] for tape in tapes)
        gltf.add_series("limb", ((faces, _attributes(own, vertex_normals(own, faces))) for own, faces in meshes))
    gltf.write(stream := io.BytesIO())
    return stream.getvalue()


def _stations(limb: Limb) -> np.ndarray:
    return np.linspace(-1, 1, HELPERS + 2) * limb.shape.axis.rounding


def _attributes(vertices: np.ndarray, normals: np.ndarray) -> dict[str, np.ndarray]:
    return {"POSITION": vertices, "NORMAL": normals, "COLOR_0": np.tile(SKIN, (len(vertices), 1))}


def _shapes(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal components of (frames, 2, vertices, 3) changes of position and normal, and their weights."""
    moves = changes[:, 0].reshape(len(changes), -1)
    some = moves[np.unique(np.linspace(0, len(moves) - 1, 4 * MOST_SHAPES).astype(int))]
    _, sizes, directions = np.linalg.svd(some, full_matrices=False)
    left = np.sqrt(np.cumsum(sizes[::-1] ** 2)[::-1] / some.size)
    weights = moves @ directions[: np.clip(np.count_nonzero(left > SHAPE_ERROR_M), 1, MOST_SHAPES)].T
    weights /= np.abs(weights).max(axis=0).clip(1e-12)
    shapes = np.tensordot(np.linalg.pinv(weights), changes, 1)
    return np.r_[shapes, -shapes], np.c_[weights, -weights].clip(min=0)  # Blender takes no weight below zero
