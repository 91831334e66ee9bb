"""Drawing the hand: `show` a pose once, then `draw` it for each view."""

import functools
from typing import Literal, NamedTuple, Self, get_args

import igl
import moderngl
import numpy as np

from sim.hand.shape import SIDES, HandShape, Side
from sim.hand.skin import hand_skin, skin_marks
from sim.hand.skin_bones import BONES, skin_bones
from sim.rig.skinning import Skin
from sim.view.camera import Camera
from sim.view.hand_parts import part_attributes
from sim.view.lighting import Lighting
from sim.view.programs import Programs
from sim.view.skinned_mesh import SkinnedMesh
from sim.view.stage.background import GREY, Backdrop, Background
from sim.view.target import MeasuredTarget, Target
from sim.world.scene import Light

Style = Literal["shaded", "coloured", "wireframe"]
STYLES: tuple[Style, ...] = get_args(Style)
# Fixed in the world, so that all cameras see one scene, and placed so that none sees only shade.
LIGHTS = (Light((0.7, -1.0, 1.6)), Light((-1.0, 0.8, -0.2), strength=0.4), Light((0.5, -0.2, -1.0), strength=0.45))
TIP_UNDER_SKIN_M = 0.0001


@functools.cache
def staged_skin(side: Side) -> Skin:
    """The hand's skin, stretched to reach each fingertip's keypoint.

    Meshing leaves it over half a millimetre short, which in a large picture would put those keypoints off the mask.
    """
    skin = hand_skin(side)
    vertices, faces, rest_to_bone = np.array(skin.vertices, float), np.array(skin.faces, int), skin.rest_to_bone.copy()
    for bone, length in zip(range(3, 16, 3), HandShape.typical(side).lengths[:, 2], strict=True):
        along, _, _, start = np.linalg.inv(rest_to_bone[bone])[:3].T.copy()
        reach = igl.ray_mesh_intersect(start, along, vertices, faces)[0][1]
        rest_to_bone[bone, 0] *= (length + TIP_UNDER_SKIN_M) / reach
    return skin._replace(rest_to_bone=rest_to_bone)


class StagedHand(NamedTuple):
    """For a frame of an animation, `StagedHand(animation.hand.side, posed.joints, posed.bones)`."""

    side: Side
    joints: np.ndarray  # (21, 7)
    bones: np.ndarray  # (36, 10): from `skin_bones`, with the hand's thickness and its forearm

    @classmethod
    def tracked(cls, side: Side, joints: np.ndarray, thickness: float = 1.0) -> Self:
        """A hand whose forearm is not known gets a straight wrist."""
        return cls(side, joints, skin_bones(side, joints, thickness, forearm=joints[0, 3:]))


class Stage:
    """Its calls leave one of their own framebuffers bound, and depth testing, culling and blending off.

    `quick` makes shadows hard, for machines with no GPU.
    """

    def __init__(self, context: moderngl.Context, quick: bool = False) -> None:
        self.context, self.quick = context, quick
        self._programs = Programs(context, len(LIGHTS), quick, table=False, measures=True)
        self._lighting, self._backdrop = Lighting(self._programs, LIGHTS), Backdrop(self._programs)
        self._meshes = {
            side: SkinnedMesh(self._programs, skin, skin_marks(), **part_attributes(skin))
            for side, skin in zip(SIDES, map(staged_skin, SIDES), strict=True)
        }
        self.shown: StagedHand | None = None
        self._has_shadows = False

    def show(self, hand: StagedHand | None) -> None:
        self.shown, self._has_shadows = hand, False
        if hand:
            self._meshes[hand.side].pose(hand.bones, np.zeros((len(BONES), 4)))

    def draw(self, target: Target, camera: Camera, style: Style = "shaded", background: Background = GREY) -> None:
        """Afterwards the picture is in `target.texture`. A background that cannot be read raises `InputError`."""
        if self.shown and style != "wireframe" and not self._has_shadows:
            self._lighting.cast(self.shown.joints[0, :3], self._draw_hand)
            self._has_shadows = True
        self._programs.look_through(camera)
        self._lighting.use()
        self._backdrop.draw(target, background)
        if style == "wireframe":
            self._draw_wireframe()
        else:
            self._draw_hand("skin" if style == "shaded" else "coloured")
        self.context.enable_only(moderngl.NOTHING)
        target.resolve()

    def measure(self, target: MeasuredTarget, camera: Camera) -> None:
        """Draw only the depth and the mask."""
        self._programs.look_through(camera)
        target.clear()
        self._draw_hand("measure")
        self.context.enable_only(moderngl.NOTHING)

    def _draw_hand(self, fragment: str) -> None:
        self.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        if self.shown:
            self._meshes[self.shown.side].draw(fragment)

    def _draw_wireframe(self) -> None:
        """The faces, set back a little, hide the edges that are behind them."""
        self.context.polygon_offset = 1.0, 1.0
        self._draw_hand("wire_faces")
        self.context.polygon_offset, self.context.wireframe = (0.0, 0.0), True
        self._draw_hand("wire_edges")
        self.context.wireframe = False
