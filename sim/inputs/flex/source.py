"""The `flex`, `cyberglove` and `vrpn` inputs: one glove with bend sensors, and whatever tracks it."""

import contextlib
import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from sim.errors import InputError
from sim.frame import Calibrate, HandSample, Recentre, Rezero, Sample, Status
from sim.hand.kinematics import pose_hand
from sim.hand.parts import ALL_PARTS
from sim.hand.shape import HandShape
from sim.inputs.calibration.profile import load_stored, profile_path, save_profile
from sim.inputs.calibration.takes import Refused
from sim.inputs.flex.calibration import VERSION, FlexProfile, TwoPoses, named
from sim.inputs.flex.dialects import Atmega, CyberGlove
from sim.inputs.flex.joint_angles import AngleModel
from sim.inputs.flex.layout import USUAL
from sim.inputs.flex.link import FlexLink, SerialLink, VrpnLink
from sim.inputs.flex.palm import FlexPalm
from sim.inputs.flex.setup import FlexSetup, read_setup
from sim.inputs.flex.trackers import Tracker, open_tracker
from sim.inputs.glove.glove import PATIENCE_S
from sim.inputs.glove.terminal import CONNECT_S, Say
from sim.inputs.source import Listen, Source, wait_until
from sim.inputs.vrpn.peer import VrpnAddress
from sim.inputs.vrpn.server import AnalogServer
from sim.participant import StatusFilter, handles

KINDS = ["flex", "cyberglove", "vrpn"]
UNCALIBRATED = "not calibrated, so its fingers stay straight; press Calibrate, or run `glovesim calibrate --input ...`"


class FlexGlove(Source):
    """It keeps its profile at `path`. A calibration stores `angle_model.shape`, and `pace` stretches its steps."""

    def __init__(
        self,
        setup: FlexSetup,
        path: Path,
        link: FlexLink,
        tracker: Tracker | None = None,
        server: AnalogServer | None = None,
    ) -> None:
        self.setup, self.path, self.link, self.palm = setup, path, link, FlexPalm(setup, tracker)
        self.profile = load_stored(path, FlexProfile, VERSION)
        self.angle_model = AngleModel(self.profile.shape if self.profile else HandShape.typical(setup.side))
        self.pace = 1.0
        self.poses: TwoPoses | None = None  # while it is being calibrated
        self.refusal = ""  # why the last calibration was not kept
        self._server = server
        self._status = StatusFilter()
        self._first_polled = math.nan
        self._asked: Literal["", "calibration", "re-zero"] = ""
        self._use_profile(self.profile)

    @property
    def sensors(self) -> tuple[str, ...]:
        """Each channel's name; none while the glove is not heard, or has a number of them that does not fit."""
        count = 0 if self.link.readings is None else len(self.link.readings)
        names = self.setup.sensors or USUAL.get(count, ())
        return names if len(names) == count else ()

    def poll(self, time: float) -> Sequence[Sample]:
        if not self._first_polled <= time:
            self._first_polled = time
        self.link.poll(time)
        if self._server:
            self._server.serve(time, self.link.raw)
        (palm, tracked), sensors, samples = self.palm.poll(time), self.sensors, list[Sample]()
        self._calibrate(time, sensors)
        if sensors and palm is not None:
            angles, inferred = self.angle_model.angles(sensors, self._shares(sensors))
            guessed = ALL_PARTS if self.poses or not self._fits(sensors) else inferred | (not tracked)
            samples.append(HandSample(time, self.setup.side, pose_hand(self.angle_model.shape, angles, palm), guessed))
        return samples + self._status.changes(self._report(time, sensors))

    @handles(Recentre)
    def _recentre(self, command: Recentre) -> None:
        self.palm.recentre(command.room_to_world)

    @handles(Calibrate)
    def _ask_calibration(self, _: Calibrate) -> None:
        self._asked = "calibration"

    @handles(Rezero)
    def _ask_zero(self, _: Rezero) -> None:
        if not self.poses:  # it does not interrupt a calibration
            self._asked = "re-zero"

    def settings(self) -> dict[str, Any]:
        return {"input": "flex", "calibration": msgspec.to_builtins(self.profile)}

    def close(self) -> None:
        self.link.close()
        self.palm.close()
        if self._server:
            self._server.close()

    def fault(self) -> str:
        """Why there are no `sensors`."""
        if self.link.readings is None:
            return self.link.problem()
        return f"{self.setup.device} has {len(self.link.readings)} channels; list that many `sensors` in a setup file"

    def _fits(self, sensors: tuple[str, ...]) -> bool:
        return sensors == self._calibrated

    def _shares(self, sensors: tuple[str, ...]) -> np.ndarray:
        """During a calibration, the hand shows the pose to make."""
        if self.poses or not self._fits(sensors):
            return np.full(len(sensors), self.poses.share if self.poses else 0.0)
        return (self.link.readings - self._flat) / self._spans

    def _use_profile(self, profile: FlexProfile | None) -> None:
        self.profile, sensors = profile, profile.sensors if profile else ()
        self._calibrated = tuple(sensor.name for sensor in sensors)
        self._flat = np.array([sensor.flat for sensor in sensors])
        self._spans = np.array([sensor.curled - sensor.flat or 1.0 for sensor in sensors])
        self.palm.use(profile.placement if profile else None)

    def _calibrate(self, time: float, sensors: tuple[str, ...]) -> None:
        if self._asked and sensors:  # or once the glove is heard
            if self._asked == "calibration":
                self.poses, self.refusal = TwoPoses(time, self.pace, sensors), ""
            elif self.profile and self._fits(sensors):
                self.poses, self.refusal = TwoPoses(time, self.pace, sensors, self.profile.sensors), ""
            self._asked = ""
        if self.poses and self.poses.update(time, self.link.readings, self.palm.seen):
            poses, self.poses = self.poses, None
            try:
                self._finish(poses)
            except Refused as cause:
                self.refusal = f"{'re-zero' if poses.earlier else 'calibration'} refused: {cause}"
            except InputError as error:
                self.refusal = str(error)

    def _finish(self, poses: TwoPoses) -> None:
        shape, measured = self.angle_model.shape, (poses.sensors(), self.palm.placement(poses.flat))
        profile = FlexProfile(VERSION, self.setup.side, shape.roots.tolist(), shape.lengths.tolist(), *measured)
        self._use_profile(profile)
        if not poses.earlier:
            save_profile(profile, self.path)

    def _report(self, time: float, sensors: tuple[str, ...]) -> Status:
        settled, faults = time - self._first_polled >= PATIENCE_S, [self.refusal]
        if sensors and self.link.readings is not None:
            health = f"{len(sensors)} channels"
            faults.append(self.link.warning())
            if broken := named(sensors, np.isnan(self.link.readings)):
                faults.append(f"{broken} reads open or shorted, so it follows its neighbours; check its wires")
            if not self.poses and not self._fits(sensors):
                faults.append(UNCALIBRATED)
        else:
            health = "not connected"
            faults.append(self.fault() if settled else "")
        if settled and self.profile and not self.poses:
            faults.append(self.palm.fault(time))
        prompt = f"{self.setup.side} hand: {self.poses.prompt}" if self.poses else ""
        return Status(f"{self.setup.side} flex glove", health, prompt, tuple(filter(None, faults)))


def connect(kind: str, text: str) -> FlexGlove:
    """`text` is as for `read_setup`. Returns without waiting for the glove or its tracker."""
    setup = read_setup(kind, text)
    path = profile_path(setup.person, f"{kind}.{setup.side}")  # no paired glove's name has a dot
    with contextlib.ExitStack() as opened:
        link: FlexLink
        if kind == "vrpn":
            link = VrpnLink(VrpnAddress.parse(setup.device))
        else:
            link = SerialLink(setup.device, Atmega if kind == "flex" else CyberGlove)
        if tracker := open_tracker(setup):
            opened.callback(tracker.close)
        if server := AnalogServer(VrpnAddress.parse(setup.serve)) if setup.serve else None:
            opened.callback(server.close)
        glove = FlexGlove(setup, path, link, tracker, server)
        opened.pop_all()
    return glove


open_flex = functools.partial(connect, "flex")
open_cyberglove = functools.partial(connect, "cyberglove")
open_vrpn = functools.partial(connect, "vrpn")


def calibrate_in_terminal(glove: FlexGlove, listen: Listen, say: Say) -> None:
    """Lead the two poses with no scene. The glove then stores its profile."""
    if not wait_until(listen, CONNECT_S, lambda: glove.sensors):
        raise InputError(glove.fault())
    if glove.palm.tracker and not wait_until(listen, CONNECT_S, lambda: glove.palm.seen):
        raise InputError(glove.palm.tracker.problem())
    glove.apply(Calibrate())
    wait_until(listen, CONNECT_S, lambda: glove.poses)
    if not glove.poses:
        raise InputError(glove.fault())
    said = ""
    for _ in listen(math.inf):
        if not glove.poses:
            break
        if glove.poses.prompt != said:
            said = glove.poses.prompt
            say(f"{glove.setup.side} hand: {said}")
    if glove.refusal:
        raise InputError(glove.refusal)
