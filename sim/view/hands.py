"""Both hands, resting on what they touch and red where they touch it."""

from collections.abc import Mapping

import numpy as np

from sim.avatar.limbs.skins import tucked
from sim.frame import Frame
from sim.hand.capsules import CAPSULES_PER_HAND, capsule, hand_size
from sim.hand.flesh import REST_JOINTS
from sim.hand.shape import SIDES, Side
from sim.hand.skin import hand_skin, skin_marks
from sim.hand.skin_bones import BONE_CAPSULES, FOREARM, skin_bones
from sim.rig.vectors import along, lerp, store, vec
from sim.runtime.compiled import kernel
from sim.view.hand_parts import part_attributes
from sim.view.labels import FIRST_OF_HAND
from sim.view.programs import Programs
from sim.view.simplification import simplified
from sim.view.skinned_mesh import SkinnedMesh
from sim.world.contacts import NO_CONTACTS
from sim.world.drawn_hand import drawn_joints, warm_up
from sim.world.meshes.shape import Shape
from sim.world.scene import Table

BLUSH_M = 0.002  # the red fades in over this gap, so that a trembling finger does not blink
COARSE_FACES = 5000
PAD = 0.7  # of the way along a phalanx


class Hands:
    def __init__(self, programs: Programs, table: Table) -> None:
        self._table = table
        self.meshes = {side: _mesh(programs, side) for side in SIDES}
        self._blushes = not programs.measures  # real skin does not, and a model would learn to read it
        self.drawn: dict[Side, np.ndarray] = {}
        self.are_ghosts = False  # as they touch nothing while there is a robot
        self.forearm_length = 1.0  # as a share of the true one
        warm_up(REST_JOINTS)
        _touches(REST_JOINTS, NO_CONTACTS)

    def show(self, frame: Frame, dented: Mapping[int, Shape]) -> None:
        self.drawn, self.are_ghosts = {}, frame.state.robot is not None or frame.robot is not None
        for side, hand in frame.hands.items():
            owner = SIDES.index(side)
            joints, near = hand.joints.copy(), NO_CONTACTS
            if not self.are_ghosts:
                near = frame.near[frame.near["owner"] == owner]
                joints = drawn_joints(joints, owner, near, frame.objects, frame.poses, self._table, dented)
            self.drawn[side] = joints
            bones = tucked(skin_bones(side, joints), side, frame.limbs)
            bones[FOREARM, 7] *= self.forearm_length
            self.meshes[side].pose(bones, _touches(joints, near if self._blushes else NO_CONTACTS))

    def draw(self, fragment: str = "skin") -> None:
        for side in self.drawn:
            self.meshes[side].draw(fragment)


def _mesh(programs: Programs, side: Side) -> SkinnedMesh:
    skin = hand_skin(side)
    if programs.coarse:
        _, faces, _, kept = simplified(skin.vertices, skin.faces, COARSE_FACES)
        skin = skin._replace(faces=kept[faces])
    parts = part_attributes(skin, FIRST_OF_HAND[side]) if programs.measures else {}
    return SkinnedMesh(programs, skin, skin_marks(), **parts)


@kernel
def _touches(joints: np.ndarray, near: np.ndarray) -> np.ndarray:
    """For each bone, the place on its drawn capsule that faces what it touches most firmly, and how firmly."""
    touches, size = np.zeros((len(BONE_CAPSULES), 4)), hand_size(joints)
    for contact in near:
        firmness, index = min(1.0, 1 + contact.depth / BLUSH_M), contact.collider % CAPSULES_PER_HAND
        for bone, own in enumerate(BONE_CAPSULES):
            if own == index and firmness > touches[bone, 3]:
                start, end, radius = capsule(joints, index, size)
                # A phalanx is short, and the deepest place along it jumps about.
                centre = lerp(start, end, PAD if contact.part else contact.share)
                store(touches[bone], (*along(centre, vec(contact.normal), -radius), firmness))
    return touches
