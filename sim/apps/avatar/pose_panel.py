"""A slider for every angle of every joint, and saving the result as a pose."""

import math

import numpy as np
from imgui_bundle import imgui

from sim.apps.avatar.performer import Performer
from sim.apps.avatar.pickers import caption, draw_saving, pick_pose
from sim.avatar.poses import ANGLES, mirrored
from sim.avatar.skeleton import JOINTS
from sim.rig.pose_library import OWN_GROUP, NamedPose
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, slider

PLACES = (("right", (-2.0, 2.0)), ("ahead", (-2.0, 2.0)), ("above", (0.0, 1.0)))  # metres


class BodyPosePanel:
    def __init__(self, performer: Performer, notices: Notices) -> None:
        self._performer, self._notices = performer, notices
        self._name, self._both_sides = "", False
        self._angles, self._position = np.zeros((len(JOINTS), 3)), np.zeros(3)
        self._take(performer.poses[performer.start])

    @property
    def pose(self) -> NamedPose:
        poses, position = self._performer.poses, self._position.copy() if self._position.any() else None
        group = poses[self._name].group if self._name in poses else OWN_GROUP
        return NamedPose(self._name, group, self._angles.copy(), position)

    def draw(self) -> None:
        poses = self._performer.poses
        caption("Start from")
        if name := pick_pose("##base", self._base, poses):
            self._take(poses[name])
            self._performer.hold(self.pose)
        _, self._both_sides = imgui.checkbox("Move both sides", self._both_sides)
        imgui.same_line()
        if button("Mirror"):
            self._angles, self._position = mirrored(self._angles), self._position * (-1, 1, 1)
            self._performer.hold(self.pose)
        if self._draw_sliders():
            self._performer.hold(self.pose, at_once=True)
        caption("Name")
        _, self._name = imgui.input_text_with_hint("##pose name", "Name this pose", self._name)
        draw_saving(poses, self._name, lambda replace: poses.save(self.pose, replace), self._notices)

    def _take(self, pose: NamedPose) -> None:
        self._base, self._name = pose.name, "" if pose.built_in else pose.name
        self._angles = pose.angles.copy()
        self._position = np.zeros(3) if pose.position is None else pose.position.copy()

    def _draw_sliders(self) -> bool:
        """Whether any moved."""
        before = np.r_[self._angles.flat, self._position]
        for joint, name in enumerate(JOINTS):
            width = _begin_row(name.replace("_", " "))
            for axis, angle in enumerate(ANGLES[joint]):
                _next_cell(axis, width)
                degrees, limits = round(math.degrees(self._angles[joint, axis]), 2) + 0.0, angle[2:]
                moved = slider(f"##{name} {angle.meaning}", degrees, limits, f"{angle.meaning} %.0f°")
                if moved is not None:
                    self._set_angle(name, axis, math.radians(moved))
        width = _begin_row("place, m")
        for axis, (meaning, reach) in enumerate(PLACES):
            _next_cell(axis, width)
            if (moved := slider(f"##{meaning}", self._position[axis], reach, f"{meaning} %.2f")) is not None:
                self._position[axis] = moved
        return bool((before != np.r_[self._angles.flat, self._position]).any())

    def _set_angle(self, name: str, axis: int, radians: float) -> None:
        kind = name.rpartition("_")[2]
        for joint, other in enumerate(JOINTS):
            if other == name or (self._both_sides and other.endswith(f"_{kind}")):
                self._angles[joint, axis] = radians


def _begin_row(label: str) -> float:
    """Gives the width of each of its three cells."""
    caption(label, 6.6)
    return (imgui.get_content_region_avail().x - lines(0.5)) / 3


def _next_cell(column: int, width: float) -> None:
    if column:
        imgui.same_line(spacing=lines(0.25))
    imgui.set_next_item_width(width)
