"""Ready-made reaches: one as a clip, and the demo's tour."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.files.whole_file import whole_file
from sim.hand.shape import TYPICAL_LENGTH_M, HandShape, Side, thumbward
from sim.inputs.clip_file import Clip
from sim.inputs.reaches.grips import find_grip, forearm_direction, holdables, place_palm
from sim.inputs.reaches.motion import Reach, plan
from sim.rig.rotations import quat, rotate
from sim.rig.vectors import vec
from sim.world.fields import field_shape
from sim.world.meshes.reader import load_pieces
from sim.world.placement import from_degrees, is_stable, start_pose, to_degrees
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import locate

RIGHT_HAND_START, ACROSS_M = (0.15, -0.15), 0.25


def lone_reach(name: str | SceneObject, side: Side = "right", seed: int | None = None) -> Reach:
    """A reach for an object alone on the table, that carries it 25 cm across the body.

    `name` is a `mesh/grip`, whose object is turned to suit the arm; or a mesh or an object, on which a grip is found.
    """
    mirror = thumbward(side)
    place, move = (RIGHT_HAND_START[0] * mirror, RIGHT_HAND_START[1]), (-ACROSS_M * mirror, 0.0, 0.0)
    if isinstance(name, SceneObject) or Path(name).suffix or "/" not in name:
        item = locate(name if isinstance(name, SceneObject) else SceneObject(name))
        return Reach(_laid(item, place), "", move, seed=seed)
    grip, (mesh, _, grip_name) = find_grip(name), name.partition("/")
    unturned = np.array([*place, 0, *from_degrees(grip.rotation)])
    ahead, arm = place_palm(grip, side, unturned, 1).orientation.apply((1, 0, 0)), forearm_direction(side, unturned)
    turn = float(np.degrees(np.arctan2(arm[1], arm[0]) - np.arctan2(ahead[1], ahead[0])))
    rotation = (*grip.rotation[:2], grip.rotation[2] + turn)
    # It meets only the flat table, so its hull is as good as its parts.
    item = SceneObject(mesh, mass=holdables()[mesh].mass, position=place, rotation=rotation, collision="hull")
    return Reach(locate(item), grip_name, move, seed=seed)


def _laid(item: SceneObject, place: tuple[float, float]) -> SceneObject:
    """With its centre of mass over a place. If it cannot stand as it is, it lies as low as it can."""
    shape, orientation = field_shape(item), from_degrees(item.rotation)
    centre = shape.inertial_to_object[:3]
    if not (item.asleep or is_stable(shape, orientation)):
        faces = ConvexHull(shape.corners - centre).equations
        outwards = faces[faces[:, 3].argmax(), :3]
        orientation = quat(Rotation.align_vectors((0, 0, -1), outwards)[0].as_quat())
    x, y, _ = rotate(orientation, vec(centre))
    position = (float(place[0] - x), float(place[1] - y))
    return replace(item, position=position, rotation=to_degrees(orientation), collision="hull", asleep=True)


def reach_clip(
    name: str | SceneObject, side: Side = "right", seed: int | None = None, length: float = TYPICAL_LENGTH_M
) -> Clip:
    """`lone_reach` made by a hand of this length."""
    reach = lone_reach(name, side, seed)
    return plan([reach], HandShape.typical(side, length)).clip(Scene(objects=(reach.item,)))


def save_clip(clip: Clip, path: str | Path) -> None:
    """Write a clip of one object, and its mesh beside it as a PLY file. Neither may be there already."""
    import trimesh

    if len(clip.scene.objects) != 1:
        raise InputError(f"{path}: only a clip of one object can be saved so; give numpy.savez a scene file's path")
    path, (item,) = Path(path), clip.scene.objects
    mesh_path = path.with_suffix(".ply")
    if taken := [file for file in (path, mesh_path) if file.exists()]:
        raise InputError(f"{taken[0]}: the file is there already; move it, or choose another name")
    start = start_pose(item, field_shape(item))[0]
    with whole_file(path) as file, whole_file(mesh_path) as mesh_file:
        np.savez_compressed(
            file,
            joints=clip.keypoints,
            fps=clip.fps,
            side=clip.side,
            object_mesh=mesh_path.name,
            object_mass=item.mass,
            object_position=start[:3],
            object_quaternion_xyzw=start[3:],
            allow_pickle=False,
            **({} if clip.other is None else {"other_joints": clip.other}),
        )
        file.flush()  # so that a full disk is met before the mesh appears
        trimesh.util.concatenate(load_pieces(item)).export(mesh_file, "ply")


def paper_tour(scene: Scene) -> list[Reach]:
    """A right hand takes each object of the scene `paper` as in the paper's Fig. 8, and moves it to a free place."""
    items = {item.name: item for item in scene.objects}
    return [
        Reach(items["mug"], "handle", (-0.26, -0.16, 0.0)),
        Reach(items["racket"], "handle", (-0.12, -0.06, 0.0)),
        Reach(items["bowl"], "rim", (0.19, -0.15, 0.0)),
        Reach(items["goose"], "neck", (0.2, 0.02, 0.0)),
    ]
