"""A checked robot as files that PyBullet loads. Its own reader never sees the user's file, on which it may crash."""

import itertools
from pathlib import Path
from weakref import WeakKeyDictionary
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from scipy.spatial import ConvexHull
from trimesh import Trimesh, transform_points

from sim.robot.kinematics import with_mimics
from sim.robot.model import Robot
from sim.runtime.scratch import scratch_folder
from sim.world.meshes.solids import for_bullet
from sim.world.models.links import ModelLink

LEAST_KG, LEAST_KG_M2 = 0.001, 1e-6  # also for a link that states no mass
LEAST_BALL_CORNERS = 100
_files: WeakKeyDictionary[Robot, Path] = WeakKeyDictionary()
_file_numbers = itertools.count()  # PyBullet caches files by name


def bullet_urdf(robot: Robot) -> Path:
    """A URDF in which each link, and the joint that carries it, is named by its number in `robot.links`.

    A link with no joint is merged into its host, the link that it is fixed to, since PyBullet takes only 128.
    """
    if robot not in _files:
        root, hosts = Element("robot", name="robot"), {0: (0, np.eye(4))}  # with each link's pose in its host
        for number, link in enumerate(robot.links[1:], 1):
            host, parent_to_host = hosts[robot.tree["parent"][number]]
            hosts[number] = (number, np.eye(4)) if link.joints else (host, parent_to_host @ link.to_parent)
            if link.joints:
                _add_joint(SubElement(root, "joint", name=str(number)), robot, number, host, parent_to_host)
        for host in sorted({host for host, _ in hosts.values()}):
            merged = [(robot.links[number], to_host) for number, (own, to_host) in hosts.items() if own == host]
            _add_link(SubElement(root, "link", name=str(host)), merged, is_base=host == 0)
        indent(root)  # PyBullet breaks a long line in the middle of a word
        _files[robot] = scratch_folder() / f"robot-{next(_file_numbers)}.urdf"
        _files[robot].write_bytes(tostring(root))
    return _files[robot]


def _add_link(element: Element, merged: list[tuple[ModelLink, np.ndarray]], is_base: bool) -> None:
    """It has the inertia of the box round its shapes. The base's centre of mass is at its origin."""
    pieces = [
        transform_points(np.unique(own.vertices, axis=0), to_host) for link, to_host in merged for own in link.colliders
    ]
    points = np.concatenate(pieces) if pieces else np.zeros((1, 3))
    mass, squares = max(sum(link.mass for link, _ in merged), LEAST_KG), np.ptp(points, axis=0) ** 2
    moments = np.maximum(mass * (squares.sum() - squares) / 12, LEAST_KG_M2)
    inertial = SubElement(element, "inertial")
    if not is_base:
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
            few = for_bullet(corners)  # a step's time grows with their number
            hull = Trimesh(few, ConvexHull(few, qhull_options="QJ").simplices)  # QJ allows a flat one
            hull.export(file := scratch_folder() / f"robot-{next(_file_numbers)}.obj")
            _add_collision(element, np.eye(4), "mesh", filename=file.name)


def _add_collision(link: Element, to_link: np.ndarray, shape: str, **attributes: str) -> None:
    collision = SubElement(link, "collision")
    _add_origin(collision, to_link)
    SubElement(SubElement(collision, "geometry"), shape, attributes)


def _add_joint(element: Element, robot: Robot, number: int, host: int, parent_to_host: np.ndarray) -> None:
    record = robot.tree[number]
    element.set("type", "prismatic" if record["slides"] else "revolute")
    SubElement(element, "parent", link=str(host))
    SubElement(element, "child", link=str(number))
    _add_origin(element, parent_to_host @ robot.links[number].to_parent)
    SubElement(element, "axis", xyz=_words(record["axis"]))
    ends = with_mimics(robot.tree, np.array([robot.lower, robot.upper]))[:, record["joint"]]
    SubElement(element, "limit", lower=str(ends.min()), upper=str(ends.max()), effort="1", velocity="100")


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
