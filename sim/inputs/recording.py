"""A recording's samples, each played at the tick that first used it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from sim.errors import InputError
from sim.frame import TICK_HZ, Calibrate, Command, Frame, GloveSweep, HandSample, Recentre, Restore, Rezero, Sample
from sim.inputs.calibration.profile import Profile, load_profile
from sim.inputs.glove.solver import GloveSolver, Solving
from sim.inputs.source import Source
from sim.participant import handles
from sim.record.reader import Recording


class RecordingSource(Source):
    """The hand on each profile's side is not played but solved again, from the first time that it lies flat."""

    def __init__(self, recording: Recording, profiles: Sequence[Profile] = ()) -> None:
        if recording.header.tick_hz != TICK_HZ:
            raise InputError(
                f"{recording.path}: recorded at {recording.header.tick_hz} Hz, and this glovesim runs at {TICK_HZ}; "
                f"replay it with {recording.header.software}"
            )
        self._recording = recording
        self._samples: Sequence[Sample] = ()
        self._settings = recording.settings[-1][1] if recording.settings else {}
        self._solving: dict[str, Any] = next(
            (own["solving"] for own in self._settings.values() if "solving" in own), {}
        )
        solving = msgspec.convert(self._solving, Solving)
        self._solvers = {profile.side: GloveSolver(profile, solving) for profile in profiles}

    def frames(self) -> Iterator[Frame]:
        """Step through the recording. `poll` gives the samples of the frame that this gave last."""
        gloves = set()
        for frame in self._recording.frames():
            self._samples = frame.samples
            gloves |= {sample.side for sample in frame.samples if type(sample) is GloveSweep}
            yield frame
        for side, solver in self._solvers.items():
            if side not in gloves:
                raise InputError(
                    f"{self._recording.path}: it has no {side} glove's samples; leave out that calibration"
                )
            if not solver.fingers:
                raise InputError(
                    f"{self._recording.path}: the {side} hand never lies flat in it, which a calibration needs for its "
                    "zero; replay it without one, and re-zero during the next recording"
                )

    def poll(self, time: float) -> Sequence[Sample]:
        if not self._solvers:
            return self._samples
        kept = [s for s in self._samples if not (type(s) is HandSample and s.side in self._solvers)]
        return [*kept, *filter(None, (solver.update(time, kept) for solver in self._solvers.values()))]

    @handles(Recentre, Rezero)
    def _tell_solvers(self, command: Command) -> None:
        for solver in self._solvers.values():
            solver.apply(command)

    @handles(Restore)
    def _restore(self, command: Restore) -> None:
        if command.state and command.state.room_to_world:
            self._tell_solvers(Recentre(command.state.room_to_world))

    @handles(Calibrate)
    def _only_zero(self, _: Calibrate) -> None:
        """A guided calibration would replace the given profile, so only its flat hand is used."""
        self._tell_solvers(Rezero())

    def settings(self) -> dict[str, Any]:
        recorded = [own.get("profiles", {}) for own in self._settings.values()]
        profiles = {profile["side"]: profile for own in recorded for profile in own.values() if profile}
        profiles |= {side: msgspec.to_builtins(solver.profile) for side, solver in self._solvers.items()}
        return {"input": "recording", "id": self._recording.header.id, "solving": self._solving, "profiles": profiles}


def load_calibration(path: Path) -> Profile:
    if (profile := load_profile(path)) is None:
        raise InputError(f"{path}: no such file; give a profile that `glovesim calibrate` has stored")
    return profile
