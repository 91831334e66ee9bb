"""The demo: generated motion through the emulated glove, and what came of it."""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sim.frame import Frame, StartRecording
from sim.hand.shape import HandShape
from sim.inputs.glove.emulated import EmulatedGlove, emulated_glove
from sim.inputs.reaches import Reach, plan, save_clip
from sim.inputs.reaches.clips import paper_tour
from sim.participant import Participant
from sim.runtime.scratch import scratch_folder
from sim.session.live.recorder import Recorder
from sim.session.live.run import opened_view, run_live
from sim.session.live.warm_up import warm_up
from sim.world.meshes.shape import load_shape
from sim.world.scene_file import load_scene

NEAR_ENOUGH_M = 0.05  # to where the hand was taking it; under half of the shortest move


class Outcome(NamedTuple):
    name: str
    grasps: int
    moved: float  # metres
    missed_by: float

    @property
    def succeeded(self) -> bool:
        return self.grasps > 0 and self.missed_by < NEAR_ENOUGH_M


class _Witness(Participant):
    """Prints what the motors did, and keeps count."""

    def __init__(self, glove: EmulatedGlove) -> None:
        self.glove, self.pulses, self.grasps = glove, 0, Counter[int]()
        self.first: Frame | None = None

    def take(self, frame: Frame) -> None:
        self.first = self.first or frame
        self.grasps.update(event.body for event in frame.events if event.kind == "grasp")
        for pulse in self.glove.take_pulses():
            self.pulses += 1
            felt = f"{pulse.motor} motor ran {pulse.duration * 1000:.0f} ms, reaching {pulse.speed:.0%} of full speed"
            sys.stdout.write(f"{pulse.start:7.2f} s  pins: {felt}\n")  # one write, as the terminal's thread prints too

    def outcome(self, reach: Reach, last: Frame) -> Outcome:
        assert self.first
        body = [item for item, _ in last.objects].index(reach.item)
        move = last.poses[body, :3] - self.first.poses[body, :3]
        moved, missed_by = np.linalg.norm([move, move - reach.move], axis=1).tolist()
        return Outcome(reach.item.name, self.grasps[body], moved, missed_by)


def run_demo(grasp: str, view: str | None = None, record: StartRecording | None = None) -> tuple[list[Outcome], int]:
    """What became of each object, unless the view was closed, and how many pulses were read back from the pins."""
    scene = load_scene("paper")
    tour = paper_tour(scene)
    motion = plan(tour, HandShape.typical("right"))
    for item in scene.objects:  # the glove's motion runs on the wall clock, so all that is slow comes first
        load_shape(item)
    warm_up(scene, grasp)
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder, closing(Recorder(scene, grasp)) as recorder:
        if record:
            recorder.start(record)
        path = Path(folder, "demo.npz")
        save_clip(motion.clip(replace(scene, objects=scene.objects[:1])), path)  # the glove reads only the hand
        with opened_view(view, scene, grasp) as link, emulated_glove(path) as glove:
            witness, seconds = _Witness(glove), len(motion.joints) / motion.fps
            last = run_live(
                scene,
                [glove.source],
                link,
                sinks=[recorder, witness],
                grasp=grasp,
                until=lambda _: glove.clip_time() >= seconds,
            )
    cut_short = link and link.closed and glove.clip_time() < seconds
    return [witness.outcome(reach, last) for reach in tour if not cut_short], witness.pulses
