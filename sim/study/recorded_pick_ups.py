"""The pick-ups in a recording, as clips."""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from msgspec.structs import replace

from sim.errors import InputError
from sim.frame import Frame, Reset
from sim.hand.shape import SIDES, Side
from sim.inputs.clip_file import TABLE_BEYOND_OBJECT_M, Clip
from sim.record.layout import Episode
from sim.record.reader import Recording
from sim.rig.rotations import quat
from sim.tasks.tracked_object import LIFTED_M
from sim.world.meshes.shape import load_shape
from sim.world.placement import start_pose, to_degrees
from sim.world.scene import Scene, Table

REACH_S = 3.0  # how much is kept before the lift


def pick_up(recording: Recording, episode: Episode) -> Clip:
    """The hand that first lifts an object in the episode, until it has done so, with that object alone on the table.

    Where nothing is lifted, it ends when a hand touches an object most. So failed attempts are studied too.
    """
    header = recording.header
    recent: deque[Frame] = deque(maxlen=round(REACH_S * header.tick_hz))
    best: tuple[list[Frame], Side, int] | None = None
    most_contacts = 0
    frames = recording.frames(episode.start / header.tick_hz)
    for frame in takewhile(lambda frame: frame.tick < header.first_tick + episode.stop, frames):
        if recent and (len(frame.poses) != len(recent[0].poses) or Reset() in frame.commands):
            recent.clear()
        recent.append(frame)
        for hold in frame.holds:
            if frame.poses[hold.body, 2] - recent[0].poses[hold.body, 2] >= LIFTED_M:
                return _clip(recent, hold.side, hold.body, header.tick_hz)
        touches = frame.contacts[frame.contacts["owner"] < len(SIDES)]
        if len(touches) > most_contacts:
            pairs, counts = np.unique(np.c_[touches["owner"], touches["body"]], axis=0, return_counts=True)
            owner, body = pairs[counts.argmax()].tolist()
            best, most_contacts = (list(recent), SIDES[owner], body), len(touches)
    if best is None:
        raise InputError(
            f"{recording.path}: no hand touches an object in episode {episode.number}; give recordings of pick-ups"
        )
    return _clip(*best, header.tick_hz)


def _clip(frames: Sequence[Frame], side: Side, body: int, fps: float) -> Clip:
    x, y, z, *orientation = frames[0].poses[body].tolist()
    item = replace(
        frames[0].objects[body].item,
        position=(x, y),
        rotation=to_degrees(quat(orientation)),
        collision="hull",
        softness=0.0,
        fixed=False,
        asleep=True,
    )
    unseen = np.full((21, 3), np.nan)
    keypoints = np.array(
        [frame.hands[side].joints[:, :3] if side in frame.hands else unseen for frame in frames], float
    )
    keypoints[:, :, 2] += start_pose(item, load_shape(item))[0][2] - z  # the object may have stood on another
    table = Table(size=(2 * (abs(x) + TABLE_BEYOND_OBJECT_M), 2 * (abs(y) + TABLE_BEYOND_OBJECT_M)))
    return Clip(keypoints, fps, side, Scene(table=table, objects=(item,)))
