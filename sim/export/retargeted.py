"""Putting a robot hand in place of the people in an export's recordings."""

import math
import sys
import tempfile
from pathlib import Path

import joblib
from tqdm import tqdm

from sim.errors import InputError
from sim.export.collection import Collection, Entry, labels_success
from sim.frame import TICK_HZ, StartRecording
from sim.hand.shape import Side
from sim.record.reader import Recording
from sim.retarget.retargeter import retarget
from sim.robot.motion import RobotMotion
from sim.runtime.scratch import scratch_folder
from sim.runtime.workers import in_workers, worker_processes
from sim.session.replay_clip import play_motion


def retarget_all(collection: Collection, robot: Path) -> bool:
    """Give each entry a recording of the robot, unless it has one. Returns whether none had to be left out."""
    folder, entries = Path(tempfile.mkdtemp(dir=scratch_folder())), {own.name: own for own in collection.entries}
    people = [entry for entry in collection.entries if not entry.recording.robot()]
    work = [(entry.recording.path, robot, folder / f"{entry.name}.mcap") for entry in people]
    jobs = min(joblib.effective_n_jobs(collection.choices.jobs), len(work) or 1)
    with worker_processes(jobs), in_workers(_record_robot, work) as motions:
        shown = tqdm(motions, total=len(work), unit="recording", disable=None, leave=False)
        for motion, entry, (*_, path) in zip(shown, people, work, strict=True):
            if isinstance(motion, InputError):
                print(f"glovesim: {motion}", file=sys.stderr)
                del entries[entry.name]
            else:
                entries[entry.name] = _with_robot(collection, entry, motion, Recording(path))
    is_whole, collection.entries = len(entries) == len(collection.entries), [e for e in entries.values() if e.episodes]
    if not collection.entries:
        raise InputError(f"no recording could be retargeted to {robot.stem}, so there is nothing to export")
    return is_whole


def _record_robot(source: Path, robot: Path, out: Path) -> RobotMotion | InputError:
    try:
        play_motion(motion := retarget(source, robot), record=StartRecording(str(out)))
    except InputError as error:
        return error
    return motion


def _with_robot(collection: Collection, entry: Entry, motion: RobotMotion, recording: Recording) -> Entry:
    """The robot succeeds where the person did not fail, and it carried each object to where the person did.

    It has one hand, so it fails where the person had an object in both, as in a handover.
    """
    episodes, unverified, done_at, frames_a_tick = [], set(), dict[int, int | None](), motion.fps / TICK_HZ
    two_handed, success_times = _persons_deeds(collection, entry)
    for own in recording.episodes:
        first, stop = own.start * frames_a_tick, own.stop * frames_a_tick
        moment = motion.source_time[min(int((first + stop) / 2), len(motion.source_time) - 1)]
        tick = round(moment * entry.recording.header.tick_hz)
        if source := next((each for each in entry.episodes if each.start <= tick < each.stop), None):
            carries = motion.carry_verified[(motion.carries[:, 0] < stop) & (motion.carries[:, 1] > first)]
            is_faithful = bool(len(carries) and carries.all())
            unverified |= set() if is_faithful else {source.number}
            success = is_faithful and source.success is not False and source.number not in two_handed
            done_at[source.number] = None
            if source.success:
                frame = motion.source_time.searchsorted(success_times.get(source.number, math.inf))
                done_at[source.number] = round(frame / frames_a_tick)
            episodes.append(source._replace(start=own.start, stop=own.stop, success=success))
    return entry._replace(recording=recording, episodes=episodes, unverified=unverified, done_at=done_at)


def _persons_deeds(collection: Collection, entry: Entry) -> tuple[set[int], dict[int, float]]:
    """The episodes in which both hands held one object before any success, and the second of each success."""
    two_handed, success_times, holders = set[int](), dict[int, float](), dict[tuple[int, int], Side]()
    header = entry.recording.header
    for block, numbers in collection.blocks(entry):
        for row, number in enumerate(numbers.tolist()):
            if labels_success(block.commands[row]):
                success_times.setdefault(number, (block.tick + row - 1 - header.first_tick) / header.tick_hz)
            for hold in () if number in success_times else block.holds[row]:
                if holders.setdefault((number, hold.body), hold.side) != hold.side:
                    two_handed.add(number)
    return two_handed, success_times
