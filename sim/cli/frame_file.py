"""The frames of any file: a recording's as they were, and any other's as a session plays them."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sim.cli.batch import is_recording
from sim.errors import InputError
from sim.frame import TICK_HZ, Frame
from sim.grasp.rule import DEFAULT_RULE
from sim.inputs.clip import ClipSource
from sim.inputs.clip_file import load_clip
from sim.inputs.device_log import LOG_SUFFIXES, log_scene
from sim.inputs.log_file import read_log
from sim.robot.motion import is_motion, load_motion
from sim.session.session import Session
from sim.world.scene import Scene


class FrameFile(NamedTuple):
    path: str
    scene: Scene
    seconds: float
    play: Callable[[], Iterator[Frame]]  # gives the same frames each time
    skipped: float = 0.0  # the seconds that those leave out at the start
    start_time: float = 0.0  # of the file, on its frames' clock
    discarded: Sequence[range] = ()  # the ticks of each discarded episode

    def checked(self, moment: float, option: str) -> float:
        if not 0 <= moment <= round(self.seconds, 2):
            raise InputError(f"{self.path}: it has no moment {moment:g} s; give {option} from 0 to {self.seconds:.2f}")
        return moment


def open_frames(path: str, grasp: str | None = None, start: float = 0.0) -> FrameFile:
    """The frames before `start` may be left out. `grasp` is the rule for a clip or a log."""
    if is_recording(path):
        return _open_recording(path, start)

    return _open_motion(path) if is_motion(path) else _open_clip_or_log(path, grasp)


def _open_clip_or_log(path: str, grasp: str | None) -> FrameFile:
    if Path(path).suffix.lower() in LOG_SUFFIXES:
        clip, log = None, read_log(path)
        scene, seconds, grasp = log_scene(log.raised), float(log.times[-1]), grasp or log.grasp
    else:
        clip = load_clip(path)
        scene, seconds = clip.scene, (len(clip.keypoints) - 1) / clip.fps

    def play() -> Iterator[Frame]:
        source = ClipSource(clip) if clip else read_log(path)
        yield from _ticked(Session(scene, [source], grasp=grasp or DEFAULT_RULE), seconds)

    return FrameFile(path, scene, seconds, play)


def _open_motion(path: str) -> FrameFile:
    from sim.inputs.robot_motion import MotionSource
    from sim.record.reader import Recording

    motion = load_motion(path)
    seconds = (len(motion.base) - 1) / motion.fps

    def play() -> Iterator[Frame]:
        source = MotionSource(motion)
        yield from _ticked(Session(source.scene, [source], shapes=source.shapes), seconds)

    scene, discarded = MotionSource(motion).scene, []
    for episode in Recording(motion.source).episodes if is_recording(str(motion.source)) else ():
        if episode.discarded:
            ends = motion.source_time.searchsorted([(tick - 0.5) / TICK_HZ for tick in (episode.start, episode.stop)])
            discarded.append(range(*(math.ceil(end * TICK_HZ / motion.fps) for end in ends)))
    return FrameFile(path, scene, seconds, play, discarded=discarded)


def _ticked(session: Session, seconds: float) -> Iterator[Frame]:
    with session:
        while session.ticks <= round(seconds * TICK_HZ):
            yield session.tick()


def _open_recording(path: str, start: float) -> FrameFile:
    from sim.record.reader import Recording

    recording = Recording(path)
    skipped = recording.frame_at(start).time - recording.start_time if start > 0 else 0.0
    first = recording.header.first_tick
    discarded = [range(first + own.start, first + own.stop) for own in recording.episodes if own.discarded]
    play = functools.partial(recording.frames, skipped)
    return FrameFile(path, recording.scene, recording.duration, play, skipped, recording.start_time, discarded)
