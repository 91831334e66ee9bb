"""The memory of a GLB export, for a short recording and a long one."""

import sys
import tempfile
from pathlib import Path

from benchmarks.scoring import cost_of, report
from sim import Session
from sim.frame import TICK_HZ, HandSample, StartRecording
from sim.inputs.clip import ClipSource
from sim.inputs.reaches import reach_clip
from sim.inputs.source import Source
from sim.record.writer import RecordingWriter


class BackAndForth(Source):
    """A clip's hand, played forwards and backwards without end."""

    def __init__(self, clip):
        source, ticks = ClipSource(clip), round(len(clip.keypoints) / clip.fps * TICK_HZ)
        self._joints = [source.joints_at(tick / TICK_HZ) for tick in range(ticks)]
        self._joints += self._joints[::-1]

    def poll(self, time):
        return [HandSample(time, "right", self._joints[round(time * TICK_HZ) % len(self._joints)])]


def glb_megabytes(folder, minutes):
    """The export's peak memory, and the size of its file."""
    clip, path, out = reach_clip("mug/body"), folder / f"{minutes}.mcap", folder / str(minutes)
    with Session(
        clip.scene, [BackAndForth(clip)], [RecordingWriter(StartRecording(str(path)), clip.scene, "caging")]
    ) as session:
        for _ in range(round(minutes * 60 * TICK_HZ)):
            session.tick()
    peak = cost_of([sys.executable, "-m", "sim", "export", path, "--to", "glb", "--out", out])[2]
    return peak, sum(file.stat().st_size for file in out.iterdir()) / 2**20


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        _, short, long = (glb_megabytes(Path(name), minutes) for minutes in (0.1, 1, 10))  # the first fills the caches
    report("GLB export of 1 minute: peak memory, and the file", "{:.0f} MB, {:.0f} MB".format(*short))
    is_met = long[0] - short[0] <= 1.5 * (long[1] - short[1])
    sys.exit(not report("  of 10 minutes", "{:.0f} MB, {:.0f} MB".format(*long), "grows like the file", is_met))
