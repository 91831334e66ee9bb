"""What recording costs and what survives it: `python -m benchmarks.record [tick] [hour] [kills] [clips] [--keep DIR]`.

The hand is the demo's tour through the emulated glove, with a moving head. `clips` needs ../shared/data.
"""

import argparse
import functools
import itertools
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.scoring import report
from sim import Recording, load_scene, replay
from sim.cli import main as glovesim
from sim.frame import TICK_HZ, HeadSample, StartRecording
from sim.hand.shape import HandShape
from sim.inputs.glove.performance import play_clip
from sim.inputs.glove.via import calibrated
from sim.inputs.reaches import plan
from sim.inputs.reaches.clips import paper_tour
from sim.inputs.source import Source
from sim.record.writer import RecordingWriter
from sim.session.live import run_live
from sim.session.live.clock import live_frames
from sim.session.live.recorder import Recorder
from sim.session.session import Session
from sim.world.meshes.reader import load_geometry

CLIPS = Path(__file__).resolve().parents[2] / "shared" / "data" / "grasps"
SPAWN = multiprocessing.get_context("spawn")
KILLS = 50
SLOW_COMMANDS = ("render", "dataset", "lerobot", "glb", "heatmap")  # one for each killed file, in turn


class Head(Source):
    """Every digit is noise, in SteamVR's single precision."""

    def __init__(self):
        self._random = np.random.default_rng(0)

    def poll(self, time):
        return [HeadSample(time, (self._random.normal(0, 1e-3, 7) + np.r_[0, -0.6, 0.4, 0.6, 0, 0, 0.8]).astype("f4"))]


class Played(Source):
    def __init__(self, path, ticks=None):
        self._frames = list(itertools.islice(Recording(path).frames(), ticks))

    def poll(self, time):
        return self._frames[round(time * TICK_HZ) % len(self._frames)].samples


@functools.cache
def tour(folder):
    scene, path = load_scene("paper"), folder / "tour.mcap"
    motion = plan(paper_tour(scene), HandShape.typical("right"))
    writer = RecordingWriter(StartRecording(str(path)), scene, "caging")
    with Session(scene, [calibrated(*play_clip(motion.clip(scene))), Head()], [writer]) as session:
        while session.ticks < len(motion.joints) / motion.fps * TICK_HZ:
            session.tick()
    return path


def tick(folder):
    """The time inside the recorder, and the whole tick's, which would also show a wait for its thread."""
    scene, p99 = load_scene("paper"), {}
    for recording in (False, True):
        recorder, inside, whole = Recorder(scene, "caging"), defaultdict(float), []
        if recording:
            recorder.start(StartRecording(str(folder / "live.mcap")))
        with Session(scene, [Played(tour(folder))]) as session:
            recorder.poll, recorder.take = (_timed(call, session, inside) for call in (recorder.poll, recorder.take))
            session.join(recorder)
            session.tick = _timed(session.tick, None, whole)
            for _ in itertools.islice(live_frames(session), Recording(tour(folder)).ticks):
                pass
        p99[recording] = [1e3 * np.percentile(times, 99) for times in (list(inside.values()), whole)]
    added = p99[True][1] - p99[False][1]
    print(f"A live tick at p99: {p99[False][1]:.3f} ms, and {p99[True][1]:.3f} ms while recording")
    return report("Of that in the recorder", f"{p99[True][0]:.3f} ms", "≤ 0.2", max(added, p99[True][0]) <= 0.2)


def _timed(call, session, times):
    def timed(*arguments):
        start = time.perf_counter()
        result = call(*arguments)
        if session:
            times[session.ticks - (call.__name__ == "take")] += time.perf_counter() - start
        else:
            times.append(time.perf_counter() - start)
        return result

    return timed


def hour(folder):
    sizes, writing, exporting = {}, {}, {}
    for minutes in (6, 60):
        path = folder / f"{minutes}.mcap"
        writing[minutes] = _apart(_write_looped, tour(folder), path, minutes)
        exporting[minutes] = _apart(_quietly, "export", path, "--to", "parquet", "--out", folder / f"{minutes}")
        sizes[minutes] = path.stat().st_size / 1e6
    print(f"Writing takes {writing[60][0] / 36:.1f}% of a core")
    met = report("An hour with one hand", f"{sizes[60]:.0f} MB", "< 600", sizes[60] < 600)
    met &= report("Export to Parquet", f"{3600 / exporting[60][0]:.0f}× real time", "≥ 200", exporting[60][0] <= 18)
    for name, runs in (("writer", writing), ("export", exporting)):
        figure = f"{runs[6][1]:.0f} MB for 6 minutes, {runs[60][1]:.0f} MB for 60"
        met &= report(f"The {name}'s peak memory", figure, "flat", runs[60][1] < 1.1 * runs[6][1])
    return met


def _write_looped(source, path, minutes):
    """Blocks are compressed one by one, so repeating the tour makes the file no smaller."""
    recording = Recording(source)
    writer = RecordingWriter(StartRecording(str(path)), recording.scene, "caging")
    for number, frame in zip(range(minutes * 60 * TICK_HZ), itertools.cycle(recording.frames())):
        writer.take(frame._replace(tick=number, time=number / TICK_HZ))
    writer.close()


def _apart(work, *arguments):
    """Processor seconds and peak megabytes, in a new process."""
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(_measured, work, *arguments).result()


def _measured(work, *arguments):
    work(*arguments)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return time.process_time(), int(peak.split()[1]) / 1e3


def _quietly(*arguments):
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        status = glovesim([str(argument) for argument in arguments])
    if status:
        raise RuntimeError(f"glovesim {arguments} failed")


def kills(folder):
    """The session and its recorder die together, at a random moment."""
    lost, source = [], tour(folder)
    for number, seconds in enumerate(np.random.default_rng(0).uniform(1, 4, KILLS)):
        path, ticks = folder / f"killed-{number}.mcap", SPAWN.RawValue("i", 0)
        victim = SPAWN.Process(target=_run_until_killed, args=(source, path, ticks))
        victim.start()
        while ticks.value < seconds * TICK_HZ and victim.is_alive():
            time.sleep(0.003)
        os.killpg(victim.pid, signal.SIGKILL)
        victim.join()
        lost.append(ticks.value / TICK_HZ - Recording(path).duration)
        _quietly("info", path)
        _quietly("replay", path)
        _quietly("export", path, "--to", "parquet", "--out", path.with_suffix(""))
        if (kind := SLOW_COMMANDS[number % len(SLOW_COMMANDS)]) == "render":
            _quietly("render", path, "--out", path.with_suffix(".png"), "--size", "64x48")
        elif kind != "heatmap" or any(frame.holds for frame in Recording(path).frames()):
            _quietly("export", path, "--to", kind, "--out", folder / f"killed-{number}-{kind}")
    return report(f"Most lost in {KILLS} kills", f"{max(lost):.2f} s", "≤ 1", max(lost) <= 1)


def _run_until_killed(source, path, ticks):
    os.setsid()
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    start = StartRecording(str(path))
    run_live(
        load_scene("paper"),
        [Played(source, 5 * TICK_HZ)],
        record=start,
        until=lambda f: setattr(ticks, "value", f.tick + 1),
    )


def clips(folder):
    """Every contact against its mesh, by trimesh's arithmetic on the faces that could be nearest."""
    if not (paths := sorted(CLIPS.glob("*.npz"))):
        print("The clips in ../shared/data are absent")
        return True
    points = defaultdict(list)
    for path in paths:
        file = folder / "clips" / f"{path.stem}.mcap"
        replay(path, record=StartRecording(str(file), participant=path.stem.split("-")[-3]))
        recording = Recording(file)
        points[recording.scene.objects[0].mesh].append((recording.scene.objects[0], recording.contacts()["point"]))
    gaps = np.concatenate(
        [_gaps(load_geometry(own[0][0]), np.concatenate([p for _, p in own])) for own in points.values()]
    )
    start = time.process_time()
    _quietly("export", folder / "clips", "--to", "heatmap", "--out", folder / "heat")
    megabytes = np.mean([file.stat().st_size for file in (folder / "clips").iterdir()]) / 1e6
    print(f"{len(paths)} clips of {megabytes:.2f} MB each; heat maps of {len(points)} objects", end=" ")
    print(f"in {time.process_time() - start:.0f} s")
    return report(
        f"Farthest of {len(gaps):,} contacts from its mesh", f"{1e3 * gaps.max():.3f} mm", "≤ 1", gaps.max() < 1e-3
    )


def _gaps(mesh, points):
    gaps = np.full(len(points), np.inf)
    for triangle in mesh.triangles:
        near = np.flatnonzero(((points > triangle.min(0) - 1e-3) & (points < triangle.max(0) + 1e-3)).all(axis=1))
        if len(near):
            nearest = trimesh.triangles.closest_point(np.tile(1e3 * triangle, (len(near), 1, 1)), 1e3 * points[near])
            gaps[near] = np.minimum(gaps[near], np.linalg.norm(nearest / 1e3 - points[near], axis=1))
    return gaps


def main():
    parts = {part.__name__: part for part in (tick, hour, kills, clips)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder in which to leave the files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [parts[name](arguments.keep or Path(folder)) for name in arguments.parts or parts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
