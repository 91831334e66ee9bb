"""The live processes: ticks and pulses beside views that are slow or stuck, and Python's share of a headset frame.

`python -m benchmarks.live [SECONDS]` runs each case for this long (default: 10). Run it on an idle machine.
"""

import io
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout

import numpy as np
from msgspec.structs import replace

from sim.frame import TICK_HZ, Frame, Pulse, Sample, Status, Steering
from sim.inputs.mouse import MouseHand
from sim.session.live import run_live
from sim.session.live.remote import RemoteSession
from sim.world.scene import Scene
from sim.world.scene_file import load_scene

SLOW_FRAME_S = 0.25
CYCLE_S = 3.0  # to pick the mug up and put it down
TICK_GOAL_MS, SHARE_GOAL_MS = 1000 / TICK_HZ, 2.0


def quick(session: RemoteSession) -> None:
    while not session.ended:
        session.newest()
        time.sleep(1 / 90)


def slow(session: RemoteSession) -> None:
    while not session.ended:
        session.newest()
        end = time.perf_counter() + SLOW_FRAME_S
        while time.perf_counter() < end:
            pass


def stuck(session: RemoteSession) -> None:
    session.newest()
    time.sleep(3600)


def headset(session: RemoteSession) -> None:
    """All that the wearer's frame takes, with the calls in which a software driver would draw given nothing to do."""
    from benchmarks.empty_drawing import empty_drawing
    from sim.inputs.steamvr.connection import open_steamvr
    from sim.view.headset.view import HeadsetView
    from sim.view.image import offscreen_context
    from tests.window.emulated_headset import EmulatedHeadset

    runtime = EmulatedHeadset(lambda _: np.array([0.0, -0.6, 0.45, 0.5, 0.0, 0.0, 0.75**0.5]), size=(16, 16))
    runtime.keeps_pictures, times, context = False, [], offscreen_context()
    with open_steamvr("scene", runtime) as steamvr, empty_drawing(context):
        wearer = HeadsetView(steamvr, context, session)
        while not session.ended:
            start = time.thread_time()
            wearer.draw()
            times.append(1000 * (time.thread_time() - start))
            if len(times) % 45 == 0:
                session.send(Status("share", "{} {}".format(*np.percentile(times[10:], (50, 99)))))
            time.sleep(1 / 90)


class Clicking(MouseHand):
    """Picks the mug up and drops it again and again, and notes how long after they were due ticks and pulses came."""

    def __init__(self) -> None:
        super().__init__()
        self.began: list[float] = []
        self.felt: list[tuple[int, float]] = []

    def poll(self, session_time: float) -> Sequence[Sample]:
        self.began.append(time.perf_counter())
        return super().poll(session_time)

    def feel(self, pulses: Sequence[Pulse]) -> None:
        self.felt.append((len(self.began) - 1, time.perf_counter()))

    def take(self, frame: Frame) -> None:
        super().take(frame)
        if frame.tick % (CYCLE_S * TICK_HZ / 2) == 0:
            ray = (frame.poses[0, :3] + np.array([0.0, 0.0, 1.0]), np.array([0.0, 0.0, -1.0]))
            self.steering = Steering(ray, ray, 1 + (self.steering.presses if self.steering else 0))


def measure(scene: Scene, view: str, seconds: float) -> tuple[float, Frame]:
    hand = Clicking()
    with redirect_stdout(io.StringIO()):
        last = run_live(scene, [hand], f"benchmarks.live:{view}", until=lambda frame: frame.time >= seconds)
    first = TICK_HZ // 4  # once the start's loading has been made up for
    behind = np.array(hand.began) - np.arange(len(hand.began)) / TICK_HZ
    due = behind[first:].min()
    late = 1000 * (behind[first:] - due)
    pulses = [1000 * (when - tick / TICK_HZ - due) for tick, when in hand.felt if tick >= first]
    print(
        f"{view:>7} view: {(len(late) - 1) / (hand.began[-1] - hand.began[first]):.1f} Hz; ticks late by a median "
        f"{np.median(late):.2f} ms, p99 {np.percentile(late, 99):.2f} ms (goal < {TICK_GOAL_MS:.1f}); "
        f"{len(pulses)} pulses, a median {np.median(pulses):.2f} ms after their tick was due, worst {max(pulses):.2f}"
    )
    return float(np.percentile(late, 99)), last


def main(seconds: float = 10.0) -> int:
    scene = load_scene("paper")
    scene = replace(scene, objects=tuple(replace(item, collision="hull") for item in scene.objects))
    lates, lasts = zip(*(measure(scene, view, seconds) for view in ("quick", "slow", "stuck", "headset")), strict=True)
    median, high = map(float, lasts[-1].statuses["share"].health.split())
    print(f"CPU time of a headset frame: median {median:.2f} ms, p99 {high:.2f} ms (goal ≤ {SHARE_GOAL_MS:g} ms)")
    return int(max(lates) >= TICK_GOAL_MS or median > SHARE_GOAL_MS)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
