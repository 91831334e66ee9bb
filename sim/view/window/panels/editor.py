"""Choosing, moving and deleting the scene's objects. Every change is a Command, so a recording holds it."""

import math

import numpy as np
from imgui_bundle import imgui
from msgspec.structs import replace

from sim.frame import DeleteObject, Frame, MoveObject, SetMass
from sim.inputs.mouse.obstacles import FrameObstacles, load_of
from sim.rig.poses import compose, invert, pose
from sim.rig.rotations import from_rotation_vector, multiply, quat
from sim.session.live.scene_saver import standing
from sim.view.camera import Camera
from sim.view.controls import Send
from sim.view.window.marks import YELLOW, draw_box
from sim.view.window.mouse_input import ray_through
from sim.view.window.widgets import button, lines, make_room, pointer, pressed
from sim.world.editing import assembly
from sim.world.fields import field_shape
from sim.world.placement import to_degrees
from sim.world.scene import SceneObject, Table

KEYS = [("Click", "choose an object"), ("Drag", "move it"), ("Q, E", "turn it"), ("Delete", "delete it")]
TURN = math.radians(15)
ROWS_SHOWN = 10
FURTHEST_CM, LIGHTEST_KG, HEAVIEST_KG = 1000.0, 1e-4, 1000.0


class SceneEditor:
    def __init__(self, table: Table, send: Send) -> None:
        self._table, self._send = table, send
        self._chosen: int | None = None
        self._pressed_on_it = False
        self._dragged: np.ndarray | None = None  # its pose. The session hears only where the drag ends
        self._deleted: list[tuple[int, SceneObject]] = []
        self._typed: dict[str, list[float]] = {}  # the numbers of the field that is being edited

    def previewed(self, frame: Frame) -> Frame:
        """The frame with the object that is being dragged at the pointer."""
        if self._dragged is None or self._chosen is None or self._chosen >= len(frame.objects):
            return frame
        poses, motion = frame.poses.copy(), compose(pose(self._dragged), invert(pose(frame.poses[self._chosen])))
        for body in assembly(frame.objects, self._chosen):
            poses[body] = np.concatenate(compose(motion, pose(poses[body])))
        return frame._replace(poses=poses)

    def obey(self, frame: Frame, camera: Camera) -> None:
        """Follow the pointer and keys, and mark the chosen object."""
        place = pointer()
        if place and imgui.is_mouse_clicked(0):
            body = FrameObstacles(frame, self._table).hit(ray_through(camera, place)).body
            self._chosen, self._pressed_on_it = None if body is None else assembly(frame.objects, body)[0], True
        if (body := self._chosen) is None or body not in frame.present:
            self._chosen = self._dragged = None
            return
        if frame.objects[body].item.parent:  # a link has only its mass to set
            return draw_box(_box(frame, [body]), YELLOW, camera)
        if place and self._pressed_on_it and imgui.is_mouse_dragging(0):
            orientation = quat(frame.poses[body, 3:].tolist())
            load = load_of(field_shape(frame.objects[body].item), orientation)
            others = FrameObstacles(frame, self._table, ignoring=assembly(frame.objects, body))
            self._dragged = np.r_[others.landing(load, ray_through(camera, place)) - load.foot, orientation]
        elif not imgui.is_mouse_down(0):
            if self._dragged is not None:
                self._put(frame, body, self._dragged)
            self._pressed_on_it, self._dragged = False, None
            if turns := pressed(imgui.Key.q, repeat=True) - pressed(imgui.Key.e, repeat=True):
                self._turn(frame, body, turns * TURN)
            if pressed(imgui.Key.delete):
                self._delete(frame, body)
        draw_box(_box(self.previewed(frame), assembly(frame.objects, body)), YELLOW, camera)

    def draw(self, frame: Frame) -> None:
        listed = frame.present
        height = (min(len(listed), ROWS_SHOWN) + 0.3) * imgui.get_text_line_height_with_spacing()
        if listed and imgui.begin_list_box("##objects", (-1, height)):
            for body in listed:
                corner = imgui.get_cursor_pos()
                if imgui.selectable(f"##{body}", body == self._chosen)[0]:
                    self._chosen = body
                imgui.set_cursor_pos(corner)
                item = frame.objects[body].item  # as a label, "##" in its name would be markup
                imgui.text_unformatted("    " * bool(item.parent) + item.name)
            imgui.end_list_box()
        if self._chosen in listed:
            self._draw_chosen(frame, self._chosen)
        else:
            imgui.text_disabled("Choose an object here or in the scene.")
        self._deleted = [(body, item) for body, item in self._deleted if _is_same(frame, body, item)]
        if self._deleted and button(f"Bring back {self._deleted[-1][1].name}###back"):
            self._move(*self._deleted.pop())

    def _draw_chosen(self, frame: Frame, body: int) -> None:
        item = standing(frame, body)
        imgui.push_id(body)
        imgui.push_item_width(-lines(5.5))
        if mass := self._numbers("mass, kg", [item.mass], "%.4g", LIGHTEST_KG, HEAVIEST_KG):
            self._send(SetMass(body, mass[0]))
        if not frame.objects[body].item.parent:
            self._draw_place(frame, body, item)
        imgui.pop_item_width()
        imgui.pop_id()

    def _draw_place(self, frame: Frame, body: int, item: SceneObject) -> None:
        centimetres = ((100 * frame.poses[body, :3]).round(2) + 0.0).tolist()
        if place := self._numbers("place, cm", centimetres, "%.1f", -FURTHEST_CM, FURTHEST_CM):
            self._move(body, replace(item, position=tuple(own / 100 for own in place)))
        if turn := self._numbers("turn, °", list(item.rotation), "%.0f", -360, 360):
            self._move(body, replace(item, rotation=tuple(turn)))
        if button("Delete"):
            self._delete(frame, body)
        if not item.joints and len(assembly(frame.objects, body)) == 1:
            make_room("fixed in place", extra=1.0)
            if imgui.checkbox("fixed in place", item.fixed)[0]:
                self._move(body, replace(item, position=tuple(frame.poses[body, :3].tolist()), fixed=not item.fixed))

    def _numbers(self, label: str, values: list[float], form: str, least: float, most: float) -> list[float] | None:
        """The new values, once the user has finished typing them."""
        values = self._typed.pop(label, values)
        if len(values) == 3:
            values = imgui.input_float3(label, values, form)[1]
        else:
            values = [imgui.input_float(label, values[0], format=form)[1]]
        if imgui.is_item_deactivated_after_edit() and all(map(math.isfinite, values)):
            return [min(max(round(value, 4), least), most) for value in values]
        if imgui.is_item_active():
            self._typed[label] = values
        return None

    def _turn(self, frame: Frame, body: int, angle: float) -> None:
        """About the upright line through its middle."""
        middle, turn = _box(frame, assembly(frame.objects, body)).mean(axis=0), from_rotation_vector((0.0, 0.0, angle))
        offset = compose((tuple(middle), turn), pose(np.r_[frame.poses[body, :3] - middle, 0, 0, 0, 1]))[0]
        self._put(frame, body, np.r_[offset, multiply(turn, quat(frame.poses[body, 3:].tolist()))])

    def _put(self, frame: Frame, body: int, placed: np.ndarray) -> None:
        position, rotation = tuple(placed[:3].round(5).tolist()), to_degrees(quat(placed[3:].tolist()))
        x, y, z = (round(angle, 2) + 0.0 for angle in rotation)
        self._move(body, replace(frame.objects[body].item, position=position, rotation=(x, y, z)))

    def _move(self, body: int, item: SceneObject) -> None:
        self._send(MoveObject(body, item.position, item.rotation, item.fixed))

    def _delete(self, frame: Frame, body: int) -> None:
        self._deleted.append((body, standing(frame, body)))
        self._send(DeleteObject(body))
        self._chosen = None


def _box(frame: Frame, bodies: list[int]) -> np.ndarray:
    boxes = [frame.box(own) for own in bodies]
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])


def _is_same(frame: Frame, body: int, item: SceneObject) -> bool:
    """False once another scene has taken the place of the one that had this object."""
    return body < len(frame.objects) and frame.objects[body].item.name == item.name
