"""Each episode as an animation of the drawn hands, the objects and the table."""

import bisect
import functools
import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import trimesh

from sim.avatar.limbs.skins import tucked
from sim.export.collection import Collection, Entry
from sim.export.folder import Folder
from sim.export.free_texts import FreeTexts
from sim.export.gltf import Gltf
from sim.export.track import Track
from sim.export.worn_limbs import LimbTracks
from sim.frame import Frame, LimbName, RobotFile, WornLimb
from sim.hand.shape import SIDES, Side
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import BONES, skin_bones
from sim.record.block import Block
from sim.record.robots import recorded_robot
from sim.record.surfaces import mesh_file
from sim.sculpt.sculptures import Sculptures
from sim.view.appearance import Piece, link_appearance, load_appearance
from sim.view.soft_model import SoftLook
from sim.world.drawn_hand import drawn_joints
from sim.world.editing import is_present
from sim.world.meshes.paint import linear
from sim.world.scene import Colour, MeshFile, Table

FPS = 30
MOST_SOFT_MESHES = 24  # a soft body is a series of meshes, of which the last is its final shape
TABLE_THICKNESS_M = 0.03
_appearance = functools.lru_cache(maxsize=32)(load_appearance)


class _Preview(NamedTuple):
    """What must be known of an episode before its first frame."""

    dent_totals: list[int]  # each number of dents that a frame has
    limbs: dict[LimbName, WornLimb]  # as each is last seen


def export(collection: Collection, folder: Folder) -> None:
    for entry in collection:
        previews = _previews(entry)
        for episode, numbered in itertools.groupby(_frames(collection, entry), key=lambda pair: pair[0]):
            with folder.file(f"{entry.name}-episode-{episode}.glb").open("wb") as stream:
                frames = (frame for _, frame in numbered)
                _animation(frames, previews[episode], entry.recording.scene.table, collection.texts).write(stream)


def _shown_rows(entry: Entry, block: Block) -> Iterator[tuple[int, int]]:
    """The episode and the row of each frame of an animation, which has `FPS` a second from its episode's start."""
    header = entry.recording.header
    first, step = block.tick - header.first_tick, header.tick_hz // FPS
    for episode in entry.episodes:
        rows = range(episode.start - first, min(episode.stop - first, block.count), step)
        yield from ((episode.number, row) for row in rows[bisect.bisect_left(rows, 0) :])


def _previews(entry: Entry) -> dict[int, _Preview]:
    previews = {episode.number: _Preview([], {}) for episode in entry.episodes}
    for block in entry.recording.blocks():
        for episode, row in _shown_rows(entry, block):
            totals, limbs = previews[episode]
            totals += [block.dent_totals[row]] * (block.dent_totals[row] not in totals[-1:])
            limbs |= {worn.fit.limb: worn for worn in block.limbs[row]}
    return previews


def _frames(collection: Collection, entry: Entry) -> Iterator[tuple[int, Frame]]:
    for block, _ in collection.blocks(entry):
        frames = entry.recording.frames_in(block)
        yield from ((episode, frames[row]) for episode, row in _shown_rows(entry, block))


def _animation(frames: Iterable[Frame], preview: _Preview, table: Table, texts: FreeTexts) -> Gltf:
    times, limbs = array("d"), LimbTracks(preview.limbs.values())
    hands: dict[Side, Track] = defaultdict(lambda: Track((len(BONES), 10)))
    objects: dict[tuple[int, str, MeshFile | tuple[int, int], Colour | None], Track] = defaultdict(lambda: Track((10,)))
    links: dict[tuple[RobotFile, int], Track] = defaultdict(lambda: Track((10,)))
    joints: dict[str, Track] = defaultdict(lambda: Track(()))
    sculptures, dented = Sculptures(), dict[tuple[int, int], list[Piece]]()
    shown: dict[int, int] = {}  # the changes to each soft body that its mesh has
    first, *later = preview.dent_totals
    new_meshes = {first, *later[:: -(len(later) // MOST_SOFT_MESHES + 1)]}
    for number, frame in enumerate(frames):
        times.append(frame.time)
        sculptures.follow(frame)
        for body, soft in sculptures.bodies.items() if frame.dents.total in new_meshes else ():
            if soft.changes != shown.get(body, 0):
                shown[body], dented[body, soft.changes] = soft.changes, SoftLook(soft).whole()
        if robot := frame.robot:
            for link_number, placement in enumerate(_unscaled(robot.links)):
                links[robot.file, link_number].add(number, placement)
        drawn = {}
        for side, hand in frame.hands.items() if not frame.state.robot else ():
            drawn[side] = drawn_joints(
                hand.joints, SIDES.index(side), frame.near, frame.objects, frame.poses, table, sculptures.shapes
            )
            hands[side].add(number, tucked(skin_bones(side, drawn[side]), side, frame.limbs))
        limbs.add(number, frame.limbs, drawn)
        for body, placement in enumerate(_unscaled(frame.poses)):
            if is_present(placement):
                item = frame.objects[body].item
                source = (body, shown[body]) if body in shown else mesh_file(item)
                objects[body, texts.public("object", item.name), source, item.colour].add(number, placement)
        for name, value in frame.joints.items():
            joints[texts.public("joint", name)].add(number, np.array(value))
    gltf, count = Gltf(np.subtract(times, times[0])), len(times)
    if joints:
        values = {name: np.nan_to_num(own.placements(count)).astype(float).round(6) for name, own in joints.items()}
        gltf.extras["joint_position"] = {name: np.broadcast_to(own, count).tolist() for name, own in values.items()}
    at_rest = np.array([[0, 0, -TABLE_THICKNESS_M / 2, 0, 0, 0, 1, 1, 1, 1]])
    gltf.add_rigid("table", gltf.mesh("table", [_slab(table)]), at_rest)
    meshes: dict[object, int] = {}
    for (_, name, source, colour), track in objects.items():
        if (source, colour) not in meshes:
            pieces = _appearance(source) if isinstance(source, MeshFile) else dented[source]
            meshes[source, colour] = gltf.mesh(name, pieces, linear(np.array(colour)) if colour else None)
        gltf.add_rigid(name, meshes[source, colour], track.placements(count))
    for (file, number), track in links.items():
        if (link := recorded_robot(file).links[number]).seen:
            name = texts.public("robot link", link.name)
            gltf.add_rigid(name, gltf.mesh(name, link_appearance(link)), track.placements(count))
    for side, track in hands.items():
        gltf.add_skin(f"{side} hand", hand_skin(side), [f"{side}_{bone}" for bone in BONES], track.placements(count))
    for name, skin, bones, track in limbs.skins():
        gltf.add_skin(name, skin, bones, track.placements(count))
    return gltf


def _unscaled(poses: np.ndarray) -> np.ndarray:
    return np.c_[poses, np.ones((len(poses), 3))]


def _slab(table: Table) -> Piece:
    box = trimesh.creation.box((*table.size, TABLE_THICKNESS_M))
    paint = np.tile([*linear(np.array(table.colour)), 0.7], (box.faces.size, 1))
    attributes = {
        "position": box.triangles.reshape(-1, 3),
        "normal": box.face_normals.repeat(3, axis=0),
        "paint": paint,
    }
    return Piece(np.arange(box.faces.size).reshape(-1, 3), attributes, None)
