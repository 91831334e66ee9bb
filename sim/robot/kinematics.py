"""Where a robot's links are, for given joint angles."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.rig.poses import compose, pose, store_pose
from sim.rig.rotations import IDENTITY, from_rotation_vector
from sim.rig.vectors import ZERO, scale, vec
from sim.runtime.compiled import kernel
from sim.world.models.links import ModelLink

# One for each link, parents first. A mimic joint's value is its leader's times `ratio`, plus `offset`. Any other joint
# leads itself. The root has -1 for its parent, and a link with no joint has -1 for that.
LINK = np.dtype(
    [
        ("parent", "i8"),
        ("to_parent", "f8", 7),
        ("joint", "i8"),
        ("axis", "f8", 3),
        ("slides", "?"),
        ("leader", "i8"),
        ("ratio", "f8"),
        ("offset", "f8"),
    ],
    align=True,
)


def kinematic_tree(links: Sequence[ModelLink]) -> np.ndarray:
    """The `LINK` records of a model. Its joints are numbered in the order of their links."""
    joints = {link.joints[0].name: link.joints[0] for link in links if link.joints}
    names, tree = list(joints), np.zeros(len(links), LINK)
    for record, link in zip(tree, links, strict=True):
        record["parent"], record["joint"] = -1 if link.parent is None else link.parent, -1
        record["to_parent"] = *link.to_parent[:3, 3], *Rotation.from_matrix(link.to_parent[:3, :3]).as_quat()
        for joint in link.joints:
            if np.linalg.norm(joint.axis) < 1e-9:
                raise InputError(f"the axis of the joint {joint.name} is zero; give it a direction")
            leader, ratio, offset, seen = joint, 1.0, 0.0, {joint.name}
            while leader.follows:
                if leader.follows not in joints or leader.follows in seen:
                    raise InputError(f'the joint {leader.name} cannot mimic "{leader.follows}"; name a driven joint')
                seen.add(leader.follows)
                leader, ratio, offset = joints[leader.follows], ratio * leader.ratio, offset + ratio * leader.offset
            record["joint"], record["slides"] = names.index(joint.name), joint.type == "slider"
            record["axis"] = np.divide(joint.axis, np.linalg.norm(joint.axis))
            record["leader"], record["ratio"], record["offset"] = names.index(leader.name), ratio, offset
    return tree


def with_mimics(tree: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """These values of the joints, along the last axis, with each mimic joint's set from its leader's."""
    joints = tree[tree["joint"] >= 0]
    return np.asarray(angles[..., joints["leader"]] * joints["ratio"] + joints["offset"])


@kernel
def forward_kinematics(tree: np.ndarray, base: np.ndarray, angles: np.ndarray, poses: np.ndarray) -> None:
    """Fill `poses` with each link's pose in the frame in which `base` is the root link's."""
    store_pose(poses[0], pose(base))
    for number in range(1, len(tree)):
        link = tree[number]
        to_world = compose(pose(poses[link.parent]), pose(link.to_parent))
        if link.joint >= 0:
            moved = scale(vec(link.axis), angles[link.joint])
            to_world = compose(to_world, (moved, IDENTITY) if link.slides else (ZERO, from_rotation_vector(moved)))
        store_pose(poses[number], to_world)
