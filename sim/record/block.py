"""Half a second of frames, as one message. Its objects stay the same, and only its dents need earlier blocks."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import (
    LIMBS,
    Dent,
    Dents,
    Event,
    Frame,
    HandSample,
    RobotState,
    SessionState,
    StartRecording,
    Status,
    WornLimb,
)
from sim.hand.shape import SIDES, Side
from sim.record.arrays import Node, pack_array, unpack_array
from sim.record.columns import Meshes, pack, unpack
from sim.record.limbs import limb_columns, worn_limbs
from sim.record.robots import robot_columns, with_links
from sim.world.contacts import CONTACT, is_touching
from sim.world.snapshot import copy_fields
from sim.world.world import Body

LOGGED_CONTACT = np.dtype(
    [
        ("row", "u2"),  # the tick, counted from the block's first
        ("body", "u2"),
        ("owner", "u1"),
        ("part", "u1"),
        ("collider", "u2"),
        ("share", "f2"),
        ("depth", "f4"),
        ("point_in_object", "f4", 3),
        ("normal_in_object", "f4", 3),
        ("force_in_object", "f4", 3),  # NaN in a file from before there were forces
    ]
)
_AS_IN_FRAMES = tuple(LOGGED_CONTACT.names or ())[1:]
# About 8 µm, 0.01° and 1 mN: finer digits are noise that does not compress.
STEPS = {"depth": 2.0**-17, "point_in_object": 2.0**-17, "normal_in_object": 2.0**-12, "force_in_object": 2.0**-10}


def log_contacts(frames: Sequence[Frame], project: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
    """The frames' contacts, with their points moved onto the meshes by `project(body, points)`."""
    near = np.frombuffer(b"".join(frame.near.tobytes() for frame in frames), CONTACT)
    touching = is_touching(near)
    contacts = np.zeros(touching.sum(), LOGGED_CONTACT)
    contacts["row"] = np.repeat(range(len(frames)), [len(frame.near) for frame in frames])[touching]
    for name in _AS_IN_FRAMES:
        contacts[name] = near[name][touching]
    for body in np.unique(contacts["body"]).tolist():
        own = contacts["body"] == body
        contacts["point_in_object"][own] = project(body, contacts["point_in_object"][own])
    for name, step in STEPS.items():
        contacts[name] = np.round(contacts[name] / step) * step
    return contacts


def points_in_world(contacts: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points and normals of logged contacts, given the block's poses."""
    object_to_world = poses[contacts["row"], contacts["body"]]
    turn = Rotation.from_quat(object_to_world[:, 3:])
    points, normals = (turn.apply(contacts[name].astype(float)) for name in ("point_in_object", "normal_in_object"))
    return points + object_to_world[:, :3], normals


def pack_block(
    frames: Sequence[Frame], host_times: Sequence[float], contacts: np.ndarray, name_mesh: Meshes, first_dent: int
) -> bytes:
    """Earlier blocks hold the dents before `first_dent`."""
    # Most tracked hands are samples too, so each is stored once, and its row stands for it in both places.
    hands = [hand for frame in frames for hand in (*frame.samples, *frame.hands.values()) if type(hand) is HandSample]
    distinct = {_identity(hand): hand for hand in sorted(hands, key=lambda hand: hand.side)}
    rows = {identity: row for row, identity in enumerate(distinct)}
    columns: dict[str, Sequence[Any]] = {
        "objects": frames[0].objects,
        "statuses": list(frames[0].statuses.values()),
        "hand_samples": list(distinct.values()),
        "hands": [[rows[_identity(hand)] for hand in frame.hands.values()] for frame in frames],
        "samples": [[rows[_identity(s)] if type(s) is HandSample else s for s in frame.samples] for frame in frames],
        "commands": [[StartRecording() if type(c) is StartRecording else c for c in f.commands] for f in frames],
        "states": [[f.state] * (row == 0 or f.state != frames[row - 1].state) for row, f in enumerate(frames)],
        "holds": [frame.holds for frame in frames],
        "events": [frame.events for frame in frames],
        **limb_columns(frames),
        **robot_columns(frames),
    }
    arrays = {
        "host_times": np.array(host_times, float),
        "poses": np.array([frame.poses for frame in frames]),
        "contacts": contacts[np.lexsort((contacts["row"], contacts["collider"], contacts["body"]))],
    }
    if frames[0].joints:
        arrays["joint_values"] = np.array([list(frame.joints.values()) for frame in frames])
    if frames[-1].dents.total:
        columns["dents"] = frames[-1].dents.since(first_dent).log
        arrays["dent_totals"] = np.array([frame.dents.total for frame in frames])
    return msgspec.msgpack.encode(
        {"tick": frames[0].tick, "count": len(frames)}
        | {name: pack(values, name_mesh) for name, values in columns.items()}
        | {name: pack_array(array) for name, array in arrays.items()}
    )


def _identity(hand: HandSample) -> tuple[object, ...]:
    return hand.time, hand.side, hand.joints.tobytes(), *hand[3:]


class Block:
    """Unpacks each part when it is first asked for. Lists have one item for each tick."""

    def __init__(
        self, message: bytes, tick_hz: int, find_mesh: Meshes, read_objects: Callable[[Node], tuple[Body, ...]]
    ) -> None:
        self._read_objects = read_objects
        self._parts, self._tick_hz, self._find_mesh = msgspec.msgpack.decode(message), tick_hz, find_mesh
        self.tick: int = self._parts["tick"]
        self.count: int = self._parts["count"]
        self.silent_limbs = np.zeros((self.count, len(LIMBS)), bool)  # which `mark_lost_hands` fills in

    @cached_property
    def objects(self) -> tuple[Body, ...]:
        """The same tuple from block to block, until they change."""
        return self._read_objects(self._parts["objects"])

    @cached_property
    def statuses(self) -> list[Status]:
        """At the first tick. Later changes are among the samples."""
        return self._column("statuses")

    @cached_property
    def host_times(self) -> np.ndarray:
        return unpack_array(self._parts["host_times"])

    @cached_property
    def poses(self) -> np.ndarray:
        return unpack_array(self._parts["poses"])

    @cached_property
    def joint_names(self) -> list[str]:
        return [joint.name for body in self.objects for joint in body.item.joints]

    @cached_property
    def joint_values(self) -> np.ndarray:
        """(ticks, joints) of the objects."""
        return unpack_array(self._parts["joint_values"]) if self.joint_names else np.zeros((self.count, 0))

    @cached_property
    def contacts(self) -> np.ndarray:
        """`LOGGED_CONTACT` records, in the order of the frames."""
        stored = unpack_array(self._parts["contacts"])
        contacts = np.zeros(len(stored), LOGGED_CONTACT)
        contacts["force_in_object"] = np.nan
        copy_fields(stored, contacts)
        return contacts[np.lexsort((contacts["collider"], contacts["body"], contacts["owner"], contacts["row"]))]

    @cached_property
    def hands(self) -> list[list[HandSample]]:
        samples = self._hand_samples
        return [[samples[row] for row in rows] for rows in self._column("hands")]

    @cached_property
    def inferred(self) -> np.ndarray:
        """(ticks, sides): each hand's `inferred` bits, or all bits while it is not seen."""
        bits = np.full((self.count, len(SIDES)), -1)
        for owner, seen in enumerate(self._by_side):
            bits[list(seen), owner] = [hand.inferred for hand in seen.values()]
        return bits

    @cached_property
    def held(self) -> np.ndarray:
        """(ticks, sides, objects): whether that hand holds that object."""
        held = np.zeros((self.count, len(SIDES), self.poses.shape[1]), bool)
        for row, holds in enumerate(self.holds):
            for hold in holds:
                held[row, SIDES.index(hold.side), hold.body] = True
        return held

    def hand(self, side: Side) -> tuple[np.ndarray, np.ndarray]:
        """The ticks at which a hand is seen, counted from the block's first, and its (21, 7) joints at each."""
        seen = self._by_side[SIDES.index(side)]
        return np.array(list(seen), int), np.array([hand.joints for hand in seen.values()]).reshape(-1, 21, 7)

    @cached_property
    def samples(self) -> list[list[Any]]:
        return [[self._hand_samples[s] if type(s) is int else s for s in own] for own in self._column("samples")]

    @cached_property
    def commands(self) -> list[Any]:
        return self._column("commands")

    @cached_property
    def holds(self) -> list[Any]:
        return self._column("holds")

    @cached_property
    def events(self) -> list[Sequence[Event]]:
        return self._column("events")

    @cached_property
    def limbs(self) -> Sequence[Sequence[WornLimb]]:
        return worn_limbs(self._column, self.samples) if "limbs" in self._parts else [()] * self.count

    @cached_property
    def robots(self) -> Sequence[RobotState | None]:
        if "robots" not in self._parts:
            return [None] * self.count
        return [stored and with_links(stored) for stored in self._column("robots")]

    @cached_property
    def dents(self) -> list[Dent]:
        """The last dents up to its end. The block before may have the first of them too."""
        return self._column("dents") if "dents" in self._parts else []

    @cached_property
    def dent_totals(self) -> list[int]:
        return unpack_array(self._parts["dent_totals"]).tolist() if "dents" in self._parts else [0] * self.count

    def frames(self, dents: Sequence[Dent], state: SessionState) -> list[Frame]:
        """`state` is for a block of format version 1, which has none of its own."""
        states: Sequence[Any] = self._column("states") if "states" in self._parts else [()] * self.count
        near = np.zeros(len(self.contacts), CONTACT)
        copy_fields(self.contacts, near)
        near["force_in_object"] = np.nan_to_num(near["force_in_object"])
        turns = Rotation.from_quat(self.poses[self.contacts["row"], self.contacts["body"], 3:])
        near["force"] = turns.apply(near["force_in_object"])
        near["point"], near["normal"] = points_in_world(self.contacts, self.poses)
        bounds = np.searchsorted(self.contacts["row"], range(self.count + 1))
        statuses, frames = {status.source: status for status in self.statuses}, []
        for row, samples in enumerate(self.samples):
            if news := {sample.source: sample for sample in samples if type(sample) is Status}:
                statuses = statuses | news
            state = states[row][0] if states[row] else state
            frames.append(
                Frame(
                    tick=self.tick + row,
                    time=(self.tick + row) / self._tick_hz,
                    hands={hand.side: hand for hand in self.hands[row]},
                    objects=self.objects,
                    poses=self.poses[row],
                    near=near[bounds[row] : bounds[row + 1]],
                    holds=self.holds[row],
                    events=self.events[row],
                    statuses=statuses,
                    samples=samples,
                    commands=self.commands[row],
                    dents=Dents(dents, min(self.dent_totals[row], len(dents))),
                    limbs=self.limbs[row],
                    state=state,
                    joints=dict(zip(self.joint_names, self.joint_values[row].tolist(), strict=True)),
                    robot=self.robots[row],
                )
            )
        return frames

    @cached_property
    def _by_side(self) -> list[dict[int, HandSample]]:
        return [
            {row: hand for row, own in enumerate(self.hands) for hand in own if hand.side == side} for side in SIDES
        ]

    @cached_property
    def _hand_samples(self) -> list[HandSample]:
        return self._column("hand_samples")

    def _column(self, name: str) -> list[Any]:
        return unpack(self._parts[name], self._find_mesh)
