"""A robot hand, read from a URDF."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from sim.errors import InputError
from sim.files.settings import read_settings, unknown
from sim.hand.kinematics import AT_ORIGIN
from sim.hand.shape import DIGITS, Side
from sim.robot.fingers import Finger, find_layout
from sim.robot.kinematics import forward_kinematics, kinematic_tree, with_mimics
from sim.world.models.links import ModelLink, read_xml
from sim.world.scene import Value

SETTINGS_VERSION = 1
MOST_JOINTS = 64
SIZES_M = (0.02, 1.0)  # from a fingertip to the root of the farthest finger
# URDF exporters write placeholders such as 10 N m. No finger's motor is that strong, so these are also upper bounds.
USUAL_TORQUE_N_M, USUAL_FORCE_N = 0.7, 40.0
USUAL_SPIN_RAD_S, USUAL_SPEED_M_S = 2 * math.pi, 0.2
WIDEST_LIMIT = 2 * math.pi  # exporters write 1e16 or infinity for a joint with none


class Mimic(Struct, frozen=True, forbid_unknown_fields=True):
    joint: str
    follows: str  # empty for a joint that the URDF says mimics another, but which has its own motor
    ratio: Value = 1.0
    offset: Value = 0.0


class RobotSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The layout of the file beside a URDF that overrules what is found in it (docs/robots.md)."""

    version: int = SETTINGS_VERSION
    side: Side | None = None
    thumb: str = ""  # each digit's last link
    index: str = ""
    middle: str = ""
    ring: str = ""
    little: str = ""
    torque: Annotated[float, Meta(gt=0, le=100)] | None = None  # of every hinge's motor, in newton metres
    mimic: tuple[Mimic, ...] = ()


@dataclass(frozen=True, eq=False)
class Robot:
    """The arrays have a value for each of `joint_names`, in radians, or in metres for a joint that slides."""

    name: str
    path: Path
    settings: RobotSettings
    links: tuple[ModelLink, ...]  # parents first; the first is the base
    tree: np.ndarray  # their `LINK` records
    corners: tuple[np.ndarray, ...]  # of each one's collision shapes, in its own frame
    joint_names: tuple[str, ...]  # every joint that moves, mimic joints included
    lower: np.ndarray
    upper: np.ndarray
    speed: np.ndarray
    effort: np.ndarray
    neutral: np.ndarray  # the open hand
    side: Side
    fingers: tuple[Finger, ...]  # the thumb first
    palm_link: int
    palm_to_base: np.ndarray  # a pose with a person's palm's axes, midway between the fingers' roots

    @functools.cached_property
    def finger_of_link(self) -> np.ndarray:
        """For each link, its index in `fingers`, or -1."""
        numbers = np.full(len(self.links), -1)
        for number, finger in enumerate(self.fingers):
            numbers[list(finger.links)] = number
        return numbers

    @functools.cached_property
    def driven(self) -> np.ndarray:
        """The numbers of the joints that have their own motors, and so mimic no other."""
        return np.unique(self.tree["leader"][self.tree["joint"] >= 0])

    def within_limits(self, angles: np.ndarray) -> np.ndarray:
        """The nearest values that the joints can have, along the last axis."""
        return with_mimics(self.tree, angles.clip(self.lower, self.upper))

    def link_poses(self, base: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """The pose of each link, (links, 7), for the base's pose and the value of every joint."""
        return _link_poses(self.tree, base, angles)


def load_robot(path: str | Path) -> Robot:
    """A URDF's path, or the name of a built-in robot. A `.toml` file of the same name beside it has its settings."""
    built_in = {file.stem: file for file in Path(str(files("glovesim_scenes"))).glob("robots/*.urdf")}
    file = built_in.get(str(path).lower(), Path(path))
    if not file.is_file():
        raise InputError(f"{path}: no such URDF file; check the path, or give the built-in {', '.join(built_in)}")
    beside = file.with_suffix(".toml")
    settings = read_settings(beside, RobotSettings, SETTINGS_VERSION) if beside.is_file() else RobotSettings()
    return _load_robot(file.resolve(), file.stat().st_mtime_ns, settings)


@functools.lru_cache(maxsize=4)
def _load_robot(path: Path, file_version: int, settings: RobotSettings) -> Robot:
    from sim.world.models.urdf import read_urdf

    try:
        if b"<robot" not in (content := read_xml(path)):
            raise InputError("it is not a URDF; give the file that starts with <robot>")
        return build_robot(path, read_urdf(path, content), settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:  # a word where a number belongs, or too few numbers
        raise InputError(f"{path}: a value cannot be used ({str(error)[:120]}); correct it") from None


def build_robot(path: Path, links: Sequence[ModelLink], settings: RobotSettings) -> Robot:
    """The robot that some links make. `path` only names it."""
    jointed = [link for link in links if link.joints]
    _check(links, jointed)
    has_colliders = any(link.colliders for link in links)
    for link in links:
        link.colliders = link.colliders if has_colliders else link.seen
        link.seen = link.seen or link.colliders
    names = [link.joints[0].name for link in jointed]
    for mimic in settings.mimic:
        link = jointed[_number("joint", mimic.joint, names)]
        link.joints = [replace(link.joints[0], follows=mimic.follows, ratio=mimic.ratio, offset=mimic.offset)]
    tree = kinematic_tree(links)
    lower, upper = _limits(tree, jointed)
    slides = tree["slides"][tree["joint"] >= 0]
    strongest = np.where(slides, USUAL_FORCE_N, USUAL_TORQUE_N_M)
    effort = np.minimum([link.effort or math.inf for link in jointed], strongest)
    effort = effort if settings.torque is None else np.where(slides, effort, settings.torque)
    speed = np.minimum(
        [link.speed or math.inf for link in jointed], np.where(slides, USUAL_SPEED_M_S, USUAL_SPIN_RAD_S)
    )
    neutral = with_mimics(tree, np.clip(0.0, lower, upper))
    mid_range = with_mimics(tree, (lower + upper) / 2)
    named = {digit: getattr(settings, digit) for digit in DIGITS if getattr(settings, digit)}
    if named and "thumb" not in named:
        raise InputError("its settings name fingers but no thumb; give the thumb's last link too")
    corners = tuple(np.concatenate([np.zeros((0, 3)), *(own.vertices for own in link.colliders)]) for link in links)
    layout = find_layout(
        tree,
        corners,
        lambda share: _link_poses(tree, AT_ORIGIN, neutral + share * (mid_range - neutral)),
        {digit: _number("link", name, [link.name for link in links]) for digit, name in named.items()},
    )
    if wrist := [link for link in links[: layout.palm_link + 1] if link.joints]:
        for link in wrist:  # the base is free to go anywhere, so a wrist or an arm is locked
            link.joints = []
        return build_robot(path, links, replace(settings, mimic=()))
    robot = Robot(
        *(path.stem, path, settings, tuple(links), tree, corners, tuple(names), lower, upper, speed, effort, neutral),
        *layout._replace(side=settings.side or layout.side),
    )
    _check_size(robot)
    return robot


def _link_poses(tree: np.ndarray, base: np.ndarray, angles: np.ndarray) -> np.ndarray:
    poses = np.empty((len(tree), 7))
    forward_kinematics(tree, np.array(base, float), np.array(angles, float), poses)
    return poses


def _check(links: Sequence[ModelLink], jointed: Sequence[ModelLink]) -> None:
    if sum(link.parent is None for link in links) != 1:
        raise InputError("its links are not all joined; give one hand, with one root link")
    if not 1 <= len(jointed) <= MOST_JOINTS:
        raise InputError(f"it has {len(jointed)} joints that move; give a robot hand with 1 to {MOST_JOINTS}")
    if not any(link.seen or link.colliders for link in links):
        raise InputError("it has no shapes; add collision geometry")
    for link in links:
        if not (link.effort >= 0 and link.speed >= 0 and 0 <= link.mass < math.inf):
            raise InputError(f"the mass, effort or velocity of {link.name} is not a positive number; correct it")


def _check_size(robot: Robot) -> None:
    poses = robot.link_poses(AT_ORIGIN, robot.neutral)
    size = max(
        np.linalg.norm(own.tip) + math.dist(poses[own.tip_link, :3], poses[own.links[0], :3]) for own in robot.fingers
    )
    if not SIZES_M[0] <= size <= SIZES_M[1]:
        raise InputError(f"its longest finger measures {size:.3g} m; give lengths in metres, and scale the meshes")


def _limits(tree: np.ndarray, jointed: Sequence[ModelLink]) -> tuple[np.ndarray, np.ndarray]:
    """A leader's are narrowed so that its mimic joints stay within theirs, unless that would leave it no range."""
    given = np.array([link.joints[0].limits or (-math.pi, math.pi) for link in jointed], float)
    if wrong := [link for link, ends in zip(jointed, given, strict=True) if abs(np.clip(0, *ends)) > WIDEST_LIMIT]:
        raise InputError(f"the limits of {wrong[0].joints[0].name} are too large; give radians, or metres")
    lower, upper = given.clip(-WIDEST_LIMIT, WIDEST_LIMIT).T.copy()
    for link in tree[(tree["joint"] >= 0) & (tree["joint"] != tree["leader"]) & (tree["ratio"] != 0)]:
        ends = sorted((end[link["joint"]] - link["offset"]) / link["ratio"] for end in (lower, upper))
        low, high = max(ends[0], lower[link["leader"]]), min(ends[1], upper[link["leader"]])
        if low < high:
            lower[link["leader"]], upper[link["leader"]] = low, high
    return lower, upper


def _number(what: str, name: str, names: list[str]) -> int:
    if name not in names:
        raise InputError(f"its settings: {unknown(what, name, names)}")
    return names.index(name)
