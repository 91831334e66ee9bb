"""What can carry a flex glove's palm. Each gives poses in a *room*: a frame with Z up and +Y away from the user."""

from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import TrackerSample
from sim.inputs.flex.setup import FlexSetup, direction
from sim.inputs.steamvr.connection import SteamVr, open_steamvr
from sim.inputs.steamvr.trackers import Trackers
from sim.inputs.vrpn.client import VrpnClient
from sim.inputs.vrpn.peer import VrpnAddress


class Tracker(Protocol):
    def poll(self, time: float, usual_serial: str) -> TrackerSample | None:
        """A new pose, if there is one. Its `role` changes whenever its frames do."""

    def problem(self) -> str:
        """Why no pose comes, and what to do."""

    def close(self) -> None: ...


class VrpnTracker(Tracker):
    def __init__(self, setup: FlexSetup) -> None:
        self._client, self._side = VrpnClient(VrpnAddress.parse(setup.tracker), setup.tracker_sensor), setup.side
        self._identity = f"{self._client.address.device} {setup.tracker_sensor}", f"{setup.up} up, {setup.ahead} ahead"
        up, ahead = direction(setup.up), direction(setup.ahead)
        self._to_room = np.array([np.cross(ahead, up), ahead, up])
        # A quaternion is linear in another that it multiplies, so the turn too is one matrix.
        x, y, z, w = Rotation.from_matrix(self._to_room).as_quat()
        self._turn = np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])

    def poll(self, time: float, usual_serial: str) -> TrackerSample | None:
        self._client.poll(time)
        if (pose := self._client.pose) is None:
            return None
        in_room = np.concatenate([self._to_room @ pose[:3], self._turn @ pose[3:]])
        return TrackerSample(time, self._side, *self._identity, in_room)

    def problem(self) -> str:
        return self._client.problem(f"pose for its sensor {self._client.sensor}", "check that it is on and in range")

    def close(self) -> None:
        self._client.close()


class ViveTracker(Tracker):
    """The one that the setup names, or else the one that was calibrated, or else the only one."""

    def __init__(self, setup: FlexSetup, steamvr: SteamVr) -> None:
        self._trackers, self._side = Trackers(steamvr), setup.side
        self._serial = self._named = setup.tracker.partition(":")[2].strip()

    def poll(self, time: float, usual_serial: str) -> TrackerSample | None:
        wanted = self._named or usual_serial
        seen, known = self._trackers.poll(time, (wanted,)), self._trackers.known
        matching = [serial for serial in known if not wanted or serial.casefold() == wanted.casefold()]
        self._serial = matching[0] if len(matching) == 1 else wanted
        return TrackerSample(time, self._side, self._serial, *seen[self._serial]) if self._serial in seen else None

    def problem(self) -> str:
        if not self._trackers.running:
            return self._trackers.fault
        if self._serial in self._trackers.known:
            return f"tracker {self._serial} is hidden; turn it towards a base station"
        choices = " or ".join(f"tracker=vive:{serial}" for serial in self._trackers.known)
        return f"its Vive tracker was not found; {f'choose {choices}' if choices else 'switch it on'}"

    def close(self) -> None:
        self._trackers.close()


def open_tracker(setup: FlexSetup) -> Tracker | None:
    if setup.uses_vive:
        return ViveTracker(setup, open_steamvr())
    return VrpnTracker(setup) if setup.tracker else None
