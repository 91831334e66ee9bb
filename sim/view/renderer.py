"""The one renderer: `show` a frame once, then `draw` it for each eye or window."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from sim.frame import Frame, HandSample
from sim.hand import MIDDLE_KNUCKLE
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.sculpt.sculptures import Sculptures
from sim.view.camera import Camera
from sim.view.changes import Changes
from sim.view.hands import Hands
from sim.view.late_latching import at_newest_palms
from sim.view.lighting import SHADE_REACH_M, Lighting
from sim.view.limbs import Limbs
from sim.view.objects import ObjectModels
from sim.view.overlays import OVERLAYS, Overlays
from sim.view.panels import Panel, Panels
from sim.view.programs import Programs
from sim.view.robot_model import RobotModel
from sim.view.room import Room
from sim.view.target import Rectangle, Target
from sim.view.variation import Variation
from sim.world.contacts import CONTACT
from sim.world.scene import Scene


class Renderer:
    """Needs OpenGL 3.3, and nothing from the session but frames, of which it may miss any.

    `quick` is for machines with no GPU: shadows are hard, and there is no wood grain or shade in hollows.
    Without `keeps_shadows`, no picture depends on an earlier one, as every shadow is drawn each time.
    With `keeps_pictures`, a target that nothing else draws in is only redrawn where it changes, if its camera is still.
    `for_dataset` fills a `MeasuredTarget` with depth and labels, and leaves out the cues that only help a person.
    `coarse` is as in `Programs`.
    `show` and `draw` leave one of their own framebuffers bound, and depth testing, culling and blending off.
    """

    def __init__(
        self,
        context: moderngl.Context,
        scene: Scene,
        quick: bool = False,
        keeps_shadows: bool = True,
        keeps_pictures: bool = False,
        for_dataset: bool = False,
        coarse: bool = False,
    ) -> None:
        self._scene, self._keeps_shadows = scene, keeps_shadows
        self._context = context
        self._programs = Programs(context, len(scene.lights), quick, measures=for_dataset, coarse=coarse)
        self._lighting = Lighting(self._programs, scene.lights, scene.table.size)
        self._room = Room(self._programs, scene.table)
        self.objects, self.hands = ObjectModels(self._programs), Hands(self._programs, scene.table)
        self._robot = RobotModel(self._programs)
        self._overlays, self._panels = Overlays(self._programs), Panels(self._programs)
        self._roaming = np.maximum(np.r_[scene.table.size, 0] / 2 - SHADE_REACH_M, 0)
        self._sculptures, self.limbs = Sculptures(), Limbs(self._programs)
        self._shown_panels: Sequence[Panel] = ()
        self._variation = Variation()
        self._changes, self._shows = Changes() if keeps_pictures else None, 0
        self._pictures = WeakKeyDictionary[Target, tuple[int, bytes]]()  # the show and the camera that each holds

    def warm_up(self, frame: Frame) -> None:
        """Show the frame with a hand that touches something, as the first grasp would otherwise stall the picture."""
        near = np.zeros(min(len(frame.objects), 1), CONTACT)
        near["normal"] = near["normal_in_object"] = (0, 0, 1)
        hand = HandSample(frame.time, "left", pose_hand(HandShape.typical("left"), np.zeros((5, 3, 3))))
        self.show(frame._replace(hands={hand.side: hand}, near=near), frozenset(OVERLAYS))

    def vary(self, variation: Variation) -> None:
        """Use these lights and colours from the next `show` on."""
        self._lighting.shine(variation.lights(self._scene.lights), variation.skin(), variation.room())
        self._room.paint_table(variation.table(self._scene.table.colour))
        self.objects.vary(variation)
        self._variation = variation

    def show(self, frame: Frame, overlays: frozenset[str] = frozenset(), panels: Sequence[Panel] = ()) -> None:
        """Do all that does not depend on the camera. `overlays` are some of `OVERLAYS`."""
        if not self._programs.measures:
            frame = at_newest_palms(frame)
        elif frame.state.robot or frame.robot:
            frame = frame._replace(hands={}, limbs=())
        self._sculptures.follow(frame)
        self.objects.show(frame.objects, frame.poses, self._sculptures.bodies)
        self.hands.show(frame, self._sculptures.shapes)
        self._robot.show(frame)
        self.limbs.show(frame, self.hands.drawn)
        if not self._programs.measures:
            self._overlays.show(frame, self.hands.drawn, overlays)
        self._shown_panels = panels
        focus, self._shows = self._focus(frame), self._shows + 1
        if self._changes:
            is_plain = not (overlays or panels or frame.limbs or any(own.goal for own in frame.statuses.values()))
            setting = (focus.tobytes(), frame.dents.total, self._variation) if is_plain else None
            self._changes.follow(frame, self.hands.drawn, self._lighting.towards_first, setting)
        resting = self.objects.resting() if self._keeps_shadows else None
        self._lighting.cast(focus, self._draw_casters, resting, self._changes.points if self._changes else None)
        self._context.enable_only(moderngl.NOTHING)

    def draw(self, target: Target, camera: Camera) -> None:
        context, changes = self._context, self._changes
        self._programs.look_through(camera)
        self._lighting.use()
        target.clear(part := self._changed_part(target, camera))
        self.objects.draw(in_view=changes.in_view(camera, target.size, part) if changes else None)
        self._draw_hands("skin", "object")
        self._room.draw()
        context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE
        context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._panels.draw(self._shown_panels)
        if self.hands.are_ghosts:
            context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND)
            self.hands.draw("ghost")
        context.enable_only(moderngl.CULL_FACE | moderngl.BLEND)  # what they mark is mostly inside something
        self._overlays.draw()
        context.enable_only(moderngl.NOTHING)
        target.resolve()

    def _changed_part(self, target: Target, camera: Camera) -> Rectangle | None:
        if not self._changes:
            return None
        view = np.array(camera).tobytes()
        held, self._pictures[target] = self._pictures.get(target), (self._shows, view)
        return self._changes.rectangle(camera, target.size) if held == (self._shows - 1, view) else None

    def _focus(self, frame: Frame) -> np.ndarray:
        """The middle of the table, or the part of a big one where the hands are. Each step redraws every shadow."""
        places = [hand.joints[MIDDLE_KNUCKLE, :3] for hand in frame.hands.values()] or frame.poses[:1, :3]
        places = frame.robot.links[:1, :3] if frame.robot else places
        return np.clip(np.round(sum(places) / max(len(places), 1), 1), -self._roaming, self._roaming)

    def _draw_casters(self, fragment: str) -> None:
        (self.objects.draw_moving if self._keeps_shadows else self.objects.draw)(fragment)
        self._draw_hands(fragment, fragment)

    def _draw_hands(self, skin_fragment: str, robot_fragment: str) -> None:
        self._robot.draw(robot_fragment)
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        if not self.hands.are_ghosts:
            self.hands.draw(skin_fragment)
        self.limbs.draw(skin_fragment)
