"""A checked robot as files that PyBullet loads. Its own reader never sees the user's file, on which it may crash."""

import itertools
from pathlib import Path
from weakref import WeakKeyDictionary
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from scipy.spatial import ConvexHull
from trimesh import Trimesh

from sim.robot.model import Robot
from sim.runtime.scratch import scratch_folder
from sim.world.models.links import ModelLink

LEAST_KG, LEAST_KG_M2 = 0.001, 1e-6  # also for a link that states no mass
LEAST_BALL_CORNERS = 100
_files: WeakKeyDictionary[Robot, Path] = WeakKeyDictionary()
_file_numbers = itertools.count()  # PyBullet caches files by name


def bullet_urdf(robot: Robot) -> Path:
    """A URDF in which each link, and the joint that carries it, is named by its number in `robot.links`."""
    if robot not in _files:
        root = Element("robot", name="robot")
        for number, link in enumerate(robot.links):
            _add_link(SubElement(root, "link", name=str(number)), link)
            if link.parent is not None:
                _add_joint(SubElement(root, "joint", name=str(number)), robot, number)
        indent(root)  # PyBullet breaks a long line in the middle of a word
        _files[robot] = scratch_folder() / f"robot-{next(_file_numbers)}.urdf"
        _files[robot].write_bytes(tostring(root))
    return _files[robot]


def _add_link(element: Element, link: ModelLink) -> None:
    """It has the inertia of the box round its shapes. The base's centre of mass is at its origin."""
    pieces = [np.unique(piece.vertices, axis=0) for piece in link.colliders]
    points = np.concatenate(pieces) if pieces else np.zeros((1, 3))
    mass, squares = max(link.mass, LEAST_KG), np.ptp(points, axis=0) ** 2
    moments = np.maximum(mass * (squares.sum() - squares) / 12, LEAST_KG_M2)
    inertial = SubElement(element, "inertial")
    if link.parent is not None:
        SubElement(inertial, "origin", xyz=_words((points.min(axis=0) + points.max(axis=0)) / 2))
    SubElement(inertial, "mass", value=str(mass))
    ixx, iyy, izz = map(str, moments.tolist())
    SubElement(inertial, "inertia", ixx=ixx, iyy=iyy, izz=izz, ixy="0", ixz="0", iyz="0")
    for corners in pieces:
        if (box := _as_box(corners)) is not None:  # as a mesh, PyBullet would make it a millimetre larger
            _add_collision(element, box[0], "box", size=_words(box[1]))
        elif (ball := _as_ball(corners)) is not None:  # and this many times slower
            _add_collision(element, ball[0], "sphere", radius=str(ball[1]))
        elif len(corners) > 3:
            hull = Trimesh(corners, ConvexHull(corners, qhull_options="QJ").simplices)  # QJ allows a flat one
            hull.export(file := scratch_folder() / f"robot-{next(_file_numbers)}.obj")
            _add_collision(element, np.eye(4), "mesh", filename=file.name)


def _add_collision(link: Element, to_link: np.ndarray, shape: str, **attributes: str) -> None:
    collision = SubElement(link, "collision")
    _add_origin(collision, to_link)
    SubElement(SubElement(collision, "geometry"), shape, attributes)


def _add_joint(element: Element, robot: Robot, number: int) -> None:
    record = robot.tree[number]
    joint = record["joint"]
    element.set("type", "fixed" if joint < 0 else "prismatic" if record["slides"] else "revolute")
    SubElement(element, "parent", link=str(record["parent"]))
    SubElement(element, "child", link=str(number))
    _add_origin(element, robot.links[number].to_parent)
    if joint >= 0:
        SubElement(element, "axis", xyz=_words(record["axis"]))
        ends = robot.lower[joint], robot.upper[joint]
        if record["leader"] != joint:  # its leader's limits bind it
            ends = tuple(
                record["ratio"] * end[record["leader"]] + record["offset"] for end in (robot.lower, robot.upper)
            )
        SubElement(element, "limit", lower=str(min(ends)), upper=str(max(ends)), effort="1", velocity="100")


def _add_origin(element: Element, matrix: np.ndarray) -> None:
    """The yaw is taken out before the other angles are found, so that they are right at a pitch of 90° too."""
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0])
    rest = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]) @ matrix[:3, :3]
    roll, pitch = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0])
    SubElement(element, "origin", xyz=_words(matrix[:3, 3]), rpy=_words(np.array([roll, pitch, yaw])))


def _as_box(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The pose, as a matrix, and the size of the box that has exactly these corners, if there is one."""
    for three in itertools.combinations(corners[1:] - corners[0], 3) if len(corners) == 8 else ():
        size = np.linalg.norm(three, axis=1)
        axes = np.array(three) / size[:, None]
        shares = (corners - corners[0]) @ axes.T / size
        if np.allclose(axes @ axes.T, np.eye(3), atol=1e-6) and np.allclose(abs(shares - 0.5), 0.5, atol=1e-5):
            to_link = np.eye(4)
            to_link[:3, :3], to_link[:3, 3] = axes.T * np.sign(np.linalg.det(axes)), corners.mean(axis=0)
            return to_link, size
    return None


def _as_ball(corners: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Likewise, with the radius, if the corners lie all over a sphere."""
    to_link = np.eye(4)
    to_link[:3, 3] = corners.mean(axis=0)
    radii = np.linalg.norm(corners - to_link[:3, 3], axis=1)
    is_round = np.allclose(np.ptp(corners, axis=0), 2 * radii.mean(), rtol=0.01) and radii.std() < 1e-3 * radii.mean()
    return (to_link, float(radii.mean())) if is_round and len(corners) >= LEAST_BALL_CORNERS else None


def _words(values: np.ndarray) -> str:
    return " ".join(map(str, values.tolist()))
