"""Where a flex glove's palm is (Neshaug 2010, §7.3): with its tracker, or standing still if it has none."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import TrackerSample
from sim.inputs.calibration.profile import TrackerMount
from sim.inputs.calibration.takes import STILL, TRACKER_STILL_M, Refused, steady
from sim.inputs.flex.calibration import FlexTake, TrackerPlacement
from sim.inputs.flex.setup import FlexSetup
from sim.inputs.flex.trackers import Tracker
from sim.inputs.glove.palm import GIVE_UP_S, Palm
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.rig.rotations import IDENTITY, Quat

AHEAD = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))  # palm down, with the fingers along +Y
FLAT_WRIST = (0.0, -0.35, 0.03)  # in the world: where the hand is taken to have lain, unless `origin` says otherwise


class FlexPalm:
    def __init__(self, setup: FlexSetup, tracker: Tracker | None) -> None:
        self.seen: TrackerSample | None = None  # in the last poll
        self._setup, self.tracker = setup, tracker
        self._room_to_world = np.array(ROOM_TO_WORLD if setup.uses_vive else (0, 0, 0, *IDENTITY))
        self._rest = np.array([*setup.rest, *AHEAD])
        self._newest: TrackerSample | None = None
        self.use(None)
        if tracker:
            _warm_up()

    def use(self, placement: TrackerPlacement | None) -> None:
        self._mount = placement.mount if placement else None
        self._palm = Palm(self._mount, prefer_imu=False)
        self._turn: Quat | None = None
        if placement and not self._setup.uses_vive:
            self._room_to_world[:3] = self._setup.origin or np.subtract(FLAT_WRIST, placement.flat_wrist)

    def recentre(self, room_to_world: tuple[float, ...]) -> None:
        if self._setup.uses_vive:
            self._room_to_world = np.array(room_to_world)

    def poll(self, time: float) -> tuple[np.ndarray | None, bool]:
        """The palm's pose in the world, which is None while its tracker is lost, and whether it was measured."""
        if self.tracker is None:
            return self._rest, False
        self.seen = self.tracker.poll(time, self._mount.serial if self._mount else "")
        self._newest = self.seen or self._newest
        if not self._mounted:
            return self._rest, False
        self._turn = self._palm.orientation(time, self._newest, None) or self._turn
        return self._palm.place(time, self._turn, self._room_to_world) if self._turn else None, self._palm.tracked

    def fault(self, time: float) -> str:
        if self.tracker is None:
            return ""
        if self._newest is None or time - self._newest.time > GIVE_UP_S:
            return self.tracker.problem()
        return "" if self._mounted else "the tracker or its axes are new, so the hand stands still; calibrate it"

    def placement(self, flat: FlexTake) -> TrackerPlacement | None:
        """How the tracker sits on a hand that lies flat and points ahead."""
        if self.tracker is None:
            return None
        if len(flat.trackers) < flat.ticks / 8:  # a slow tracker reports at 30 Hz
            raise Refused(self.tracker.problem())
        poses, last = np.array([sample.tracker_to_room for sample in flat.trackers]), flat.trackers[-1]
        turn, scatter = steady(poses[:, None, 3:])
        if scatter[0] > STILL or np.linalg.norm(poses[:, :3].std(axis=0)) > TRACKER_STILL_M:
            raise Refused("the tracker moved while the hand lay flat; keep still until the prompt changes")
        palm_to_room = Rotation.from_quat(self._room_to_world[3:]).inv() * Rotation.from_quat(AHEAD)
        tracker_to_palm = (palm_to_room.inv() * Rotation.from_quat(turn[0])).as_quat()
        wrist = poses[:, :3].mean(axis=0) - palm_to_room.apply(self._setup.mount)
        mount = TrackerMount(last.serial, last.role, self._setup.mount, tuple(tracker_to_palm.tolist()))
        return TrackerPlacement(mount, tuple(wrist.tolist()))

    def close(self) -> None:
        if self.tracker:
            self.tracker.close()

    @property
    def _mounted(self) -> bool:
        mount, newest = self._mount, self._newest
        return mount is not None and (newest is None or (newest.serial, newest.role) == (mount.serial, mount.role))


def _warm_up() -> None:
    """Load the compiled loops, since the first call of each takes many ticks."""
    palm, unmoved = Palm(TrackerMount("", "", FLAT_WRIST, IDENTITY), prefer_imu=False), np.array([0, 0, 0, *IDENTITY])
    palm.orientation(0, TrackerSample(0, "right", "", "", unmoved), None)
    palm.place(0, IDENTITY, unmoved)
