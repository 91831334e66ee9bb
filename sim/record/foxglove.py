"""The topics that viewers such as Foxglove and Rerun draw. They repeat what the blocks hold, coarser and at 30 Hz."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from foxglove_schemas_protobuf.FrameTransforms_pb2 import FrameTransforms
from foxglove_schemas_protobuf.JointState_pb2 import JointState
from foxglove_schemas_protobuf.JointStates_pb2 import JointStates
from foxglove_schemas_protobuf.Log_pb2 import Log
from foxglove_schemas_protobuf.PackedElementField_pb2 import PackedElementField
from foxglove_schemas_protobuf.PointCloud_pb2 import PointCloud
from foxglove_schemas_protobuf.PoseInFrame_pb2 import PoseInFrame
from foxglove_schemas_protobuf.PosesInFrame_pb2 import PosesInFrame
from foxglove_schemas_protobuf.SceneUpdate_pb2 import SceneUpdate
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema

from sim.frame import TICK_HZ, Frame, HeadSample
from sim.hand.kinematics import AT_ORIGIN, pose_hand
from sim.hand.openxr import to_openxr
from sim.hand.shape import SIDES, HandShape
from sim.record.block import points_in_world
from sim.record.robots import recorded_robot
from sim.record.surfaces import Surface, load_surface, mesh_file
from sim.sculpt.sculptures import Sculptures
from sim.world.contacts import CONTACT
from sim.world.drawn_hand import drawn_joints
from sim.world.scene import Scene
from sim.world.world import Body

TICKS_APART = TICK_HZ // 30
STEPS = 2.0 ** np.array([-13] * 3 + [-10] * 4)  # 0.1 mm and 0.1°, in doubles that end in zeros
MOST_RESENT_FACES = 200_000  # a larger soft mesh takes so long to coarsen that the writer would fall behind
WORLD = "world"
_ORIGIN: Any = {"orientation": {"w": 1.0}}
_GREY = (0.7, 0.7, 0.7)
_POINT_FIELDS = [
    PackedElementField(name=name, offset=4 * number, type=PackedElementField.FLOAT32)
    for number, name in enumerate(("x", "y", "z", "depth"))
]


class FoxgloveTopics:
    def __init__(self, mcap: Writer, scene: Scene, time_ns: Callable[[int], int]) -> None:
        self._mcap, self._table, self._time_ns = mcap, scene.table, time_ns
        self._schemas: dict[type, int] = {}
        self._channels: dict[str, int] = {}
        self._looks: object = None
        self._dents = 0
        self._poses = np.zeros((0, 7))
        self._hand_topics: set[str] = set()
        self._touching = False

    def add(self, frames: Sequence[Frame], contacts: np.ndarray, surfaces: Sequence[Surface], soft: Sculptures) -> None:
        """One block's worth."""
        looks = [(mesh_file(body.item), body.item.colour) for body in frames[0].objects]
        clays = {number: body.clay for number, body in soft.bodies.items() if len(body.clay.faces) < MOST_RESENT_FACES}
        log, total = frames[-1].dents
        dents = total if clays and total and log[total - 1].kind != "press" else self._dents  # between strokes
        if (looks, dents) != (self._looks, self._dents):
            self._looks, self._dents = looks, dents
            dented = {number: Surface(clay.points, clay.faces) for number, clay in clays.items()}
            self._add_scene(frames[0], [dented.get(number, surface) for number, surface in enumerate(surfaces)])
        points = np.c_[points_in_world(contacts, np.array([frame.poses for frame in frames]))[0], contacts["depth"]]
        head = None
        for row, frame in enumerate(frames):
            head = next((sample for sample in frame.samples if type(sample) is HeadSample), head)
            for event in frame.events:
                self._add_event(frame, event)
            if row % TICKS_APART:
                continue
            self._add_poses(frame, moved_only=row > 0)
            if frame.joints:
                self._add_joints("/joints", frame, frame.joints.items())
            if robot := frame.robot:
                names = recorded_robot(robot.file).joint_names
                self._add_joints("/robot/joints", frame, zip(names, robot.angles.tolist(), strict=True))
                self._send("/robot/links", frame, PosesInFrame(frame_id=WORLD, poses=_poses(robot.links)))
            self._add_hands(frame, soft)
            self._add_contacts(frame, points[contacts["row"] == row])
            if head is not None:
                self._send("/head", frame, PoseInFrame(frame_id=WORLD, pose=_poses(head.head_to_world[None])[0]))
                head = None

    def _add_scene(self, frame: Frame, surfaces: Sequence[Surface]) -> None:
        slab = {"x": self._table.size[0], "y": self._table.size[1], "z": 0.03}
        top = {"pose": {"position": {"z": -0.015}, **_ORIGIN}, "size": slab, "color": _colour(self._table.colour)}
        update = SceneUpdate()
        update.entities.add(id="table", frame_id=WORLD, cubes=[top])
        for number, (body, surface) in enumerate(zip(frame.objects, surfaces, strict=True)):
            vertices, faces = surface.coarse
            triangles = {
                "pose": _ORIGIN,
                "points": [{"x": x, "y": y, "z": z} for x, y, z in vertices.tolist()],
                "indices": faces.ravel().tolist(),
                "color": _colour(body.item.colour or _GREY),
            }
            name, label = f"object_{number}", {"key": "name", "value": body.item.name}
            update.entities.add(id=name, frame_id=name, frame_locked=True, metadata=[label], triangles=[triangles])
        for entity in update.entities:
            entity.timestamp.FromNanoseconds(self._time_ns(frame.tick))
        self._send("/scene", frame, update)
        for number, surface in enumerate(surfaces):  # for viewers that draw no `SceneUpdate`
            self._send(f"/objects/{number}", frame, _cloud(f"object_{number}", surface.coarse[0]))

    def _add_poses(self, frame: Frame, moved_only: bool) -> None:
        bodies = np.flatnonzero((frame.poses != self._poses).any(axis=1)) if moved_only else np.arange(len(frame.poses))
        self._poses, message = frame.poses, FrameTransforms()
        for body, pose in zip(bodies.tolist(), _poses(frame.poses[bodies]), strict=True):
            transform = message.transforms.add(
                parent_frame_id=WORLD,
                child_frame_id=f"object_{body}",
                translation=pose["position"],
                rotation=pose["orientation"],
            )
            transform.timestamp.FromNanoseconds(self._time_ns(frame.tick))
        if len(bodies):
            self._send("/tf", frame, message)

    def _add_joints(self, topic: str, frame: Frame, values: Iterable[tuple[str, float]]) -> None:
        self._send(topic, frame, JointStates(joints=[JointState(name=name, position=value) for name, value in values]))

    def _add_hands(self, frame: Frame, soft: Sculptures) -> None:
        """A hand that has gone is one message with no poses."""
        hands: dict[str, np.ndarray] = {}
        for side, hand in frame.hands.items():
            near = frame.near[:0] if frame.state.robot else frame.near  # the robot's contacts are not the hand's
            drawn = drawn_joints(
                hand.joints, SIDES.index(side), near, frame.objects, frame.poses, self._table, soft.shapes
            )
            hands |= {f"/hands/{side}/tracked": hand.joints, f"/hands/{side}/drawn": drawn}
        for topic in sorted(self._hand_topics | hands.keys()):
            joints = to_openxr(hands[topic][None])[0] if topic in hands else np.zeros((0, 7))
            self._send(topic, frame, PosesInFrame(frame_id=WORLD, poses=_poses(joints)))
            if topic.endswith("drawn"):  # Rerun draws nothing for a bare pose
                self._send(topic.replace("drawn", "points"), frame, _cloud(WORLD, joints[:, :3]))
        self._hand_topics = set(hands)

    def _add_contacts(self, frame: Frame, points: np.ndarray) -> None:
        if len(points) or self._touching:
            self._send("/contacts", frame, _cloud(WORLD, points))
        self._touching = len(points) > 0

    def _add_event(self, frame: Frame, event: Any) -> None:
        fields = {name: getattr(event, name) for name in event.__struct_fields__ if name not in ("time", "kind")}
        words = ", ".join(f"{name} {value}" for name, value in fields.items())
        self._send("/events", frame, Log(level=Log.INFO, name=event.kind, message=f"{event.kind}: {words}"))

    def _send(self, topic: str, frame: Frame, message: Any) -> None:
        kind, time_ns = type(message), self._time_ns(frame.tick)
        if kind not in self._schemas:
            self._schemas[kind] = register_schema(self._mcap, kind)
        if topic not in self._channels:
            self._channels[topic] = self._mcap.register_channel(topic, "protobuf", self._schemas[kind])
        if hasattr(message, "timestamp"):
            message.timestamp.FromNanoseconds(time_ns)
        self._mcap.add_message(self._channels[topic], time_ns, message.SerializeToString(), time_ns)


def warm_up(scene: Scene) -> None:
    """Do now what is slow the first time."""
    joints = pose_hand(HandShape.typical("left"), np.zeros((5, 3, 3)))
    to_openxr(joints[None])
    for item in scene.objects:
        _ = load_surface(item).coarse
        drawn_joints(joints, 0, np.zeros(1, CONTACT), [Body(item)], AT_ORIGIN[None].copy(), scene.table)


def _poses(poses: np.ndarray) -> list[Any]:
    return [
        {"position": {"x": x, "y": y, "z": z}, "orientation": {"x": i, "y": j, "z": k, "w": w}}
        for x, y, z, i, j, k, w in (np.round(poses / STEPS) * STEPS).tolist()
    ]


def _cloud(frame_id: str, points: np.ndarray) -> PointCloud:
    width, points = points.shape[1], (np.round(points / STEPS[0]) * STEPS[0]).astype("<f4")
    return PointCloud(
        frame_id=frame_id, pose=_ORIGIN, point_stride=4 * width, fields=_POINT_FIELDS[:width], data=points.tobytes()
    )


def _colour(colour: Sequence[float]) -> dict[str, float]:
    return dict(zip("rgba", (*colour, 1.0), strict=True))
