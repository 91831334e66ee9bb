"""The input that a participant has on, which changes while the session and its view go on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sim.frame import Command, Frame, Pulse, Recentre, Sample, Status
from sim.hand.shape import HandShape
from sim.inputs.flex.joint_angles import AngleModel
from sim.inputs.flex.source import KINDS as FLEX_KINDS
from sim.inputs.flex.source import FlexGlove
from sim.inputs.glove.glove import Glove
from sim.inputs.source import Source
from sim.participant import call, show_frame
from sim.runtime import plugins
from sim.study.protocol import Person
from sim.world.scene import Scene


class StudyDevice(Source):
    def __init__(self, folder: Path, participant: Person) -> None:
        identity = repr((str(folder.resolve()), participant.name))  # two studies may each have a P01
        self._person = f"study-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        self._length_cm = participant.hand_length_cm
        self._source: Source | None = None
        self._reporting: set[str] = set()
        self._last_statuses: list[Sample] = []
        self._frame: Frame | None = None
        self._scene: Scene | None = None

    def enter_scene(self, scene: Scene) -> None:
        self._scene = scene

    def open(self, text: str) -> None:
        """A glove gets a profile of the participant's own, so that calibrating it replaces nobody else's."""
        self.close()
        name, _, options = text.partition(":")
        if name.strip().lower() in ("glove", *FLEX_KINDS):
            options += f",person={self._person}"
        self._source = source = plugins.find("inputs", name)(options)
        if self._scene:
            call(source, "enter_scene", self._scene)
        if self._frame:
            if room_to_world := self._frame.state.room_to_world:
                source.apply(Recentre(room_to_world))
            self.take(self._frame)

    @property
    def has_gloves(self) -> bool:
        return hasattr(self._source, "gloves") or self._flex is not None

    @property
    def is_connected(self) -> bool:
        return bool(self._flex.sensors if self._flex else self._imu_gloves)

    @property
    def is_finding_trackers(self) -> bool:
        return any(glove.tracker_prompt for glove in self._imu_gloves)

    @property
    def is_calibrating(self) -> bool:
        if self._flex:
            return self._flex.poses is not None or not self._flex.sensors  # it begins once the glove is heard
        return any(glove.solver.calibrating for glove in self._imu_gloves if glove.solver)

    @property
    def refusal(self) -> str:
        """Why the last calibration failed, if it did."""
        if self._flex:
            return self._flex.refusal
        return "; ".join(glove.solver.refusal for glove in self._imu_gloves if glove.solver and glove.solver.refusal)

    def size_gloves(self) -> None:
        if not self._length_cm:
            return
        if self._flex:
            self._flex.angle_model = AngleModel(HandShape.typical(self._flex.setup.side, self._length_cm / 100))
        for glove in self._imu_gloves:
            if glove.profile:
                shape = HandShape.typical(glove.profile.side, self._length_cm / 100)
                glove.use_profile(replace(glove.profile, roots=shape.roots.tolist(), lengths=shape.lengths.tolist()))

    def poll(self, time: float) -> Sequence[Sample]:
        samples = self._source.poll(time) if self._source else ()
        self._reporting.update(sample.source for sample in samples if type(sample) is Status)
        last_statuses, self._last_statuses = self._last_statuses, []
        return [*last_statuses, *samples]

    def take(self, frame: Frame) -> None:
        self._frame = frame
        show_frame(self._source, frame)

    def apply(self, command: Command) -> None:
        call(self._source, "apply", command)

    def feel(self, pulses: Sequence[Pulse]) -> None:
        call(self._source, "feel", pulses)

    def settings(self) -> dict[str, Any]:
        return self._source.settings() if self._source else {}

    def close(self) -> None:
        source, self._source = self._source, None
        self._last_statuses += [Status(name, "put aside") for name in sorted(self._reporting)]
        self._reporting.clear()
        call(source, "close")

    @property
    def _imu_gloves(self) -> list[Glove]:
        """Those that have answered."""
        return [glove for glove in getattr(self._source, "gloves", ()) if glove.solver]

    @property
    def _flex(self) -> FlexGlove | None:
        return self._source if isinstance(self._source, FlexGlove) else None
