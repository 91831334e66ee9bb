"""Where a dataset's cameras are: fixed in the world, or carried by the head or a wrist."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs.torso import NECK_IN_HEAD, NECK_M, at_table
from sim.errors import InputError
from sim.files.settings import unknown
from sim.frame import Frame, HeadSample
from sim.hand.kinematics import AT_ORIGIN
from sim.hand.shape import SIDES, Side
from sim.record.robots import recorded_robot
from sim.view.camera import Camera, look_at, perspective
from sim.view.robot_outline import wrist_pose
from sim.world.scene import Scene, SceneCamera, Table

# A head's frame has +X to the right, +Y ahead and +Z up. A wrist's has +X towards the fingers and +Z out of the back of
# the hand. Its camera is on the palm's side, where it sees what the fingers close on.
_ON_WRIST = {"position": (-0.01, 0.0, -0.055), "target": (0.12, 0.0, -0.06), "fov": 80.0}
BUILT_IN = (
    SceneCamera("head", (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), fov=70.0, mount="head"),
    SceneCamera("front", (0.0, 0.85, 0.65), (0.0, -0.1, 0.05)),
    *(SceneCamera(mount, mount=mount, **_ON_WRIST) for mount in ("wrist", "left_wrist", "right_wrist")),  # type: ignore[arg-type]
)
NEAREST_M = 0.002  # a wrist's camera comes much nearer to things than an eye does
GAZE = (0.0, -0.05, 0.1)  # where somebody with no headset looks, so that a lifted object stays in view
WITHIN_REACH_M = 0.6
_HEAD_TO_EYE = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def choose_cameras(names: Sequence[str], *defined: Sequence[SceneCamera]) -> list[SceneCamera]:
    """Each name's camera, from the last list that has it, or else the built-in one."""
    known = {camera.name: camera for cameras in (BUILT_IN, *defined) for camera in cameras}
    for name in names:
        if name not in known:
            raise InputError(unknown("camera", name, list(known)))
    return [known[name] for name in dict.fromkeys(names)]


class Mounts:
    """A head or wrist that is not tracked stays where it was last seen, or at first where a seated person has it."""

    def __init__(self, scene: Scene) -> None:
        """The person sits as at the usual table, since a clip's is so large that its edge is far from the hand."""
        table, place = Table(), _workplace(scene)
        neck = at_table(table, standing=False)[:3] + place + np.array([0, 0, NECK_M])
        eyes = neck - np.array(NECK_IN_HEAD) @ _HEAD_TO_EYE[:3, :3]
        self._seated = np.linalg.inv(look_at(eyes, place + GAZE)) @ _HEAD_TO_EYE
        self._poses = {"world": AT_ORIGIN}
        for mount, x in (("left_wrist", -0.2), ("right_wrist", 0.2), ("wrist", 0.2)):
            self._poses[mount] = np.r_[place + np.array([x, -table.size[1] / 2, 0.2]), 0, 0, 1, 1]
        self._main: Side | None = None

    def follow_head(self, frame: Frame) -> None:
        for sample in frame.samples:
            if type(sample) is HeadSample:
                self._poses["head"] = sample.head_to_world

    def follow_wrists(self, frame: Frame, drawn: Mapping[Side, np.ndarray]) -> None:
        """`wrist` is the robot's, or else that of the first hand that is drawn; of two at once, the right."""
        wrists = {side: joints[0] for side, joints in drawn.items()}
        if frame.robot:
            self._main = recorded_robot(frame.robot.file).side
            wrists = {self._main: wrist_pose(frame.robot)}
        self._main = self._main or next((side for side in reversed(SIDES) if side in wrists), None)
        for side, wrist_to_world in wrists.items():
            self._poses[f"{side}_wrist"] = wrist_to_world
            if side == self._main:
                self._poses["wrist"] = wrist_to_world

    def camera(self, own: SceneCamera, aspect: float) -> Camera:
        world_to_eye = look_at(own.position, own.target, own.up) @ np.linalg.inv(self._to_world(own.mount))
        return Camera(world_to_eye, perspective(math.radians(own.fov), aspect, NEAREST_M))

    def _to_world(self, mount: str) -> np.ndarray:
        if mount != "head":
            return _matrix(self._poses[mount])
        return _matrix(self._poses[mount]) @ _HEAD_TO_EYE if mount in self._poses else self._seated


def _workplace(scene: Scene) -> np.ndarray:
    """The middle of the table, or else the object nearest to that, if none is within reach of it."""
    places = (item.position[:2] for item in scene.objects if not item.parent)
    nearest = min(places, key=lambda place: math.hypot(*place), default=(0, 0))
    return np.array([*nearest, 0.0]) * (math.hypot(*nearest) > WITHIN_REACH_M)


def _matrix(pose: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(pose[3:].copy()).as_matrix(), pose[:3]
    return matrix
