"""Tidy tables: one row for each joint, object, contact or event at each tick, and for each grasp."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pyarrow as pa

from sim.avatar.limbs.placement import joint_names
from sim.export.collection import LEFT_OUT, Collection, Entry
from sim.export.columns import IDENTIFYING, SCHEMAS
from sim.export.folder import Folder
from sim.export.free_texts import FreeTexts
from sim.export.grasps import Grasp, GraspFinder, is_reset
from sim.export.meshes import MeshNames
from sim.export.table import Labels, TableWriter
from sim.frame import LIMBS, GestureEvent, PalmSample
from sim.grasp.grasp_type import GRASP_TYPES
from sim.grasp.rule import DEFAULT_RULE
from sim.hand.openxr import JOINT_NAMES, PART_NAMES, measured_joints, to_openxr
from sim.hand.shape import REGIONS, SIDES, region_of
from sim.learning.hands import BASE_NAMES
from sim.record.block import Block
from sim.record.robots import recorded_robot
from sim.record.settled_grasps import settled
from sim.record.tracks import ticks_of, touches
from sim.world.editing import is_present

_REGION_OF_PART = np.array([region_of(part) for part in range(len(PART_NAMES))])
_JOINT_TYPES = ("hinge", "slider", "screw")
_LIMB_JOINTS = tuple(joint for limb in LIMBS for joint in joint_names(limb))


def export(collection: Collection, folder: Folder) -> None:
    write_tables(collection, folder)


def write_tables(
    collection: Collection, folder: Folder, also: Callable[[Entry, Block, np.ndarray], None] = lambda *_: None
) -> tuple[dict[str, TableWriter], MeshNames]:
    """The tables, and the meshes that they name. `also` sees each block, with its ticks' episodes."""
    schemas, meshes = dict(SCHEMAS), MeshNames(collection.texts)
    if collection.choices.identify:
        schemas["episodes"] = pa.schema([*schemas["episodes"], *IDENTIFYING])
    with ExitStack() as stack:
        paths = {name: folder.file(f"{name}.parquet") for name in schemas}
        tables = {name: stack.enter_context(closing(TableWriter(paths[name], schemas[name]))) for name in schemas}
        for entry in collection:
            tables["episodes"].add_rows(_episodes(entry, collection.texts))
            rows = _Rows(entry, tables, meshes, collection.texts)
            for block, episodes in collection.blocks(entry):
                rows.add(block, episodes)
                also(entry, block, episodes)
            rows.finish()
    meshes.write(folder)
    return tables, meshes


def _episodes(entry: Entry, texts: FreeTexts) -> list[dict[str, Any]]:
    header = entry.recording.header
    return [
        {
            "recording": entry.name,
            "participant": entry.participant,
            "episode": episode.number,
            "task": texts.public("task", episode.task),
            "start_s": episode.start / header.tick_hz,
            "end_s": episode.stop / header.tick_hz,
            "discarded": episode.discarded,
            "grasp_rule": header.grasp if header.grasp == DEFAULT_RULE else texts.public("grasp rule", header.grasp),
            "success": episode.success,
            "failure": texts.public("failure", episode.reason),
            "file": entry.recording.path.name.encode(errors="replace").decode(),
            "recorded": header.started_ns,
            "notes": header.notes,
        }
        for episode in entry.episodes
    ]


class _Rows:
    """One recording's blocks as rows."""

    def __init__(self, entry: Entry, tables: dict[str, TableWriter], meshes: MeshNames, texts: FreeTexts) -> None:
        self._entry, self._tables, self._meshes, self._header = entry, tables, meshes, entry.recording.header
        self._whose = (entry.name,), (entry.participant,)
        self._objects: Sequence[Any] = ()
        self._names: tuple[str, ...] = ()
        self._texts, self._finder = texts, GraspFinder(entry)
        # These wait until nothing is held, since a grasp's labels are known only at its end.
        self._grasps: dict[Grasp, None] = {}
        self._events: list[dict[str, Any]] = []

    def add(self, block: Block, episodes: np.ndarray) -> None:
        self._ticks, self._episodes, kept = ticks_of(block, self._header), episodes, episodes != LEFT_OUT
        if block.objects is not self._objects:
            self._add_bodies(block)
        self._add_hands(block, kept)
        self._add_objects(block, kept)
        self._add_joints(block, kept)
        self._add_contacts(block, kept)
        self._add_events(block, kept)
        self._add_palms(block, kept)
        self._add_limbs(block, kept)
        self._add_robot(block, kept)
        self._grasps |= dict.fromkeys(self._finder.follow(block, episodes))
        if not self._finder.holding:
            self.finish()

    def finish(self) -> None:
        """Write the grasps so far, and the events with those grasps' labels."""
        rows = [self._grasp(grasp) for grasp in self._grasps]
        grasp_of = {
            (kind, row["side"], row["body"], row[tick]): row
            for row in rows
            for kind, tick in (("grasp", "start_tick"), ("release", "end_tick"))
        }
        for event in self._events:
            if grasp := grasp_of.get((event["kind"], event.get("side"), event.get("body"), event["tick"])):
                event |= {name: grasp[name] for name in ("grasp", "grasp_type", "regions")}
            else:  # any release here is of a grasp that is not in the export
                event["grasp_type"] = None
        self._tables["grasps"].add_rows(rows)
        self._tables["events"].add_rows(self._events)
        self._grasps, self._events = {}, []

    def _grasp(self, grasp: Grasp) -> dict[str, Any]:
        (grasp_type, regions), hertz = settled(grasp.labels), self._header.tick_hz
        return {
            "recording": self._entry.name,
            "participant": self._entry.participant,
            "episode": grasp.episode,
            "grasp": grasp.number,
            "side": grasp.side,
            "body": grasp.body,
            "object": self._texts.public("object", grasp.item.name),
            "start_tick": grasp.start,
            "end_tick": grasp.stop,
            "start_s": grasp.start / hertz,
            "end_s": grasp.stop / hertz,
            "grasp_type": grasp_type if grasp_type in GRASP_TYPES else self._texts.public("grasp type", grasp_type),
            "regions": regions,
            "ended_by": grasp.ended_by,
            "lost_s": grasp.lost_ticks / hertz,
        }

    def _add_bodies(self, block: Block) -> None:
        self._names = tuple(self._texts.public("object", body.item.name) for body in block.objects)
        self._tables["bodies"].add_rows(
            [
                {"recording": self._entry.name, "body": number, "object": self._names[number], "tick": self._ticks[0]}
                | {"mass_kg": body.item.mass, "friction": body.item.friction, **self._meshes.files_of(body.item)}
                for number, body in enumerate(block.objects)
                if body not in self._objects[number : number + 1]
            ]
        )
        self._objects = block.objects

    def _add_hands(self, block: Block, kept: np.ndarray) -> None:
        for owner, side in enumerate(SIDES):
            rows, joints = block.hand(side)
            if kept[rows].any():
                rows, joints = rows[kept[rows]], joints[kept[rows]]
                self._tables["hands"].add_columns(
                    *self._when(rows.repeat(len(JOINT_NAMES))),
                    Labels(np.full(len(rows) * len(JOINT_NAMES), owner), SIDES),
                    Labels(np.tile(np.arange(len(JOINT_NAMES)), len(rows)), JOINT_NAMES),
                    *_split(to_openxr(joints).reshape(-1, 7)),
                    ~measured_joints(block.inferred[rows, owner]).ravel(),
                )

    def _add_objects(self, block: Block, kept: np.ndarray) -> None:
        rows, bodies = np.nonzero(kept[:, None] & is_present(block.poses))
        self._tables["objects"].add_columns(
            *self._when(rows),
            *self._bodies(bodies),
            *_split(block.poses[rows, bodies]),
            np.asarray(block.held[rows, :, bodies].any(axis=1)),
        )

    def _add_joints(self, block: Block, kept: np.ndarray) -> None:
        if block.joint_names:
            joints = [(number, joint) for number, body in enumerate(block.objects) for joint in body.item.joints]
            rows, own = np.nonzero(np.broadcast_to(kept[:, None], block.joint_values.shape))
            self._tables["joints"].add_columns(
                *self._when(rows),
                *self._bodies(np.array([body for body, _ in joints])[own]),
                Labels(own, tuple(self._texts.public("joint", name) for name in block.joint_names)),
                Labels(np.array([_JOINT_TYPES.index(joint.type) for _, joint in joints])[own], _JOINT_TYPES),
                block.joint_values[rows, own].astype("f4"),
            )

    def _add_contacts(self, block: Block, kept: np.ndarray) -> None:
        contacts = touches(block, self._header)
        contacts = contacts[kept[contacts["tick"] - self._ticks[0]]]
        if len(contacts):
            self._tables["contacts"].add_columns(
                *self._when(contacts["tick"] - self._ticks[0]),
                Labels(contacts["side"], SIDES),
                Labels(_REGION_OF_PART[contacts["part"]], REGIONS),
                Labels(contacts["part"], PART_NAMES),
                *self._bodies(contacts["body"]),
                *_split(np.c_[contacts["point"], contacts["normal"], contacts["depth"]]),
                contacts["inferred"],
                contacts["held"],
                *_split(contacts["force"]),
            )

    def _add_events(self, block: Block, kept: np.ndarray) -> None:
        for row, (events, commands) in enumerate(zip(block.events, block.commands, strict=True)):
            if (events or commands) and kept[row]:
                when: dict[str, Any] = {"recording": self._entry.name, "participant": self._entry.participant}
                when |= {"episode": self._episodes[row], "tick": self._ticks[row]}
                when |= {"time_s": self._ticks[row] / self._header.tick_hz}
                self._events += [when | {"kind": "reset"}] if is_reset(block, row) else []
                self._events += [self._event(event) | when for event in events]

    def _event(self, event: Any) -> dict[str, Any]:
        own = {name: getattr(event, name, None) for name in SCHEMAS["events"].names}
        own["duration_s"] = getattr(event, "duration", None)
        if name := getattr(event, "object_name", ""):  # it was in the scene before this one
            own["object"] = self._texts.public("object", name)
        else:
            own["object"] = None if own["body"] is None else self._names[own["body"]]
        if type(event) is GestureEvent:
            own |= {"gesture": self._texts.public("gesture", event.name), "action": event.action or None}
            own |= {"start_s": event.start - self._entry.recording.start_time, "duration_s": event.end - event.start}
        return own

    def _add_palms(self, block: Block, kept: np.ndarray) -> None:
        palms = [(row, s) for row in np.flatnonzero(kept) for s in block.samples[row] if type(s) is PalmSample]
        if palms:
            counts = [len(palm.readings) for _, palm in palms]
            readings = np.concatenate([palm.readings for _, palm in palms])
            self._tables["palms"].add_columns(
                *self._when(np.repeat([row for row, _ in palms], counts)),
                Labels(np.repeat([SIDES.index(palm.side) for _, palm in palms], counts), SIDES),
                readings[:, 0] - self._entry.recording.start_time,
                *_split(readings[:, 1:]),
            )

    def _add_limbs(self, block: Block, kept: np.ndarray) -> None:
        worn = [(row, limb) for row in np.flatnonzero(kept).tolist() for limb in block.limbs[row]]
        if worn:
            limbs = np.repeat([LIMBS.index(limb.fit.limb) for _, limb in worn], 3)
            rows = np.repeat([row for row, _ in worn], 3)
            joints = [np.c_[limb.axis, limb.fit.radii][:: len(limb.axis) // 2] for _, limb in worn]
            self._tables["limbs"].add_columns(
                *self._when(rows),
                Labels(limbs, LIMBS),
                Labels(3 * limbs + np.arange(len(limbs)) % 3, _LIMB_JOINTS),
                *_split(np.concatenate(joints)),
                block.silent_limbs[rows, limbs],
            )

    def _add_robot(self, block: Block, kept: np.ndarray) -> None:
        seen = [(row, state) for row, state in enumerate(block.robots) if state and kept[row]]
        for file, group in itertools.groupby(seen, lambda own: own[1].file):
            rows, states = zip(*group, strict=True)
            joints = (self._texts.public("robot joint", name) for name in recorded_robot(file).joint_names)
            names = (*BASE_NAMES, *joints)
            self._tables["robot"].add_columns(
                *self._when(np.repeat(rows, len(names))),
                Labels(np.tile(np.arange(len(names)), len(rows)), names),
                np.concatenate([part for own in states for part in (own.base, own.angles)], dtype="f4"),
                np.concatenate([part for own in states for part in (own.target_base, own.targets)], dtype="f4"),
            )

    def _when(self, rows: np.ndarray) -> list[Any]:
        first, ticks = np.zeros(len(rows), "i4"), self._ticks[rows]
        whose = [Labels(first, name) for name in self._whose]
        return [*whose, self._episodes[rows].astype("i4"), ticks.astype("i4"), ticks / self._header.tick_hz]

    def _bodies(self, bodies: np.ndarray) -> list[Any]:
        return [bodies.astype("i4"), Labels(bodies, self._names)]


def _split(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values.T, "f4")
