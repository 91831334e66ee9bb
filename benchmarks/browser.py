"""The page's figures, with an emulated headset. Name parts to run only those; `scores:N` takes every Nth clip."""

import itertools
import json
import sys
import threading
import time
import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from benchmarks.scoring import REPLAY, clip_files, report, score
from sim.frame import TICK_HZ
from sim.hand.shape import HandShape
from sim.inputs.clip import ClipSource
from sim.inputs.clip_file import load_clip
from sim.inputs.optical import head_for
from sim.inputs.reaches import plan
from sim.inputs.reaches.clips import paper_tour
from sim.inputs.webxr.via import HEADSET_HZ, ClipOverWebXr, report_of
from sim.session.replay_clip import play
from sim.view.browser.messages import encode
from sim.world.scene import SceneObject
from sim.world.scene_file import load_scene, locate
from tests.browser import headset_glove, rig
from tests.browser.wifi import POOR_WIFI, ClipOverNetwork

HAND = HandShape.typical("right")


def over_poor_wifi(path, clip):
    """Each file meets the stalls at a moment of its own."""
    seed = zlib.crc32(Path(path).name.encode())
    return ClipOverNetwork(clip, POOR_WIFI._replace(first_stall_s=seed / 2**32 * POOR_WIFI.stall_every_s), seed)


def frame_times(clip):
    return np.arange(len(clip.keypoints)) / clip.fps


def replay_over_poor_wifi(paths):
    """As `glovesim replay --json`, for the scorer."""
    for path in paths:
        clip = load_clip(path)
        positions = play(clip.scene, [over_poor_wifi(path, clip)], frame_times(clip)).object_position
        print(json.dumps({"clip": path, "object_position": positions.tolist()}))


def scores(every="3", only=""):
    options = ["--every", every, *(["--trials", only] if only else [])]
    commands = (REPLAY, [*REPLAY, "--via", "webxr"], [sys.executable, "-m", "benchmarks.browser", "--replay"])
    direct, *others = (score(command, *options)[0] for command in commands)
    trials = [trial for trial in direct if trial not in ("clips", "times_real_time")]
    report("Clips", str(direct["clips"]))
    return min(
        [
            report(
                f"{trial}, {name}",
                f"{own[trial]} beside {direct[trial]}",
                f"within {most}",
                abs(own[trial] - direct[trial]) <= most,
            )
            for name, most, own in zip(("loopback", "poor Wi-Fi"), (2, 5), others, strict=True)
            for trial in trials
        ]
    )


class Slips:
    """How far a lifted object is, in each frame, from where its hold has it in the palm. The page keeps that gap."""

    def __init__(self):
        self.millimetres, self._start = [], None

    def take(self, frame):
        self._start = frame.poses[0, 2] if self._start is None else self._start
        for hold in frame.holds if frame.poses[0, 2] > self._start + 0.02 else ():
            palm = frame.hands[hold.side].joints[0]
            wanted = palm[:3] + Rotation.from_quat(palm[3:]).apply(hold.object_to_palm[:3].copy())
            self.millimetres.append(1000 * np.linalg.norm(frame.poses[hold.body, :3] - wanted))


def held(every="5"):
    sources = {"direct": lambda _, clip: ClipSource(clip), "loopback": lambda _, clip: ClipOverWebXr(clip)}
    sources["poor Wi-Fi"] = over_poor_wifi
    gaps = {name: [] for name in sources}
    for path, name in itertools.product(clip_files()[:: int(every)], gaps):
        clip, slips = load_clip(path), Slips()
        source = sources[name](path, clip)
        play(clip.scene, [source], frame_times(clip), sinks=[slips])
        gaps[name] += slips.millimetres
    for name, own in gaps.items():
        figure = f"{np.percentile(own, 99):.1f} mm, at most {max(own):.1f}"
        met = report(
            f"Held object from the drawn hand, {name}, 99th percentile", figure, "≤ 5 mm", np.percentile(own, 99) <= 5
        )
    return met


def latency(seconds="20"):
    """From sending a pose to having the update that shows it, as a page would."""
    scene = load_scene("paper")
    clip, sent, waits = plan(paper_tour(scene), HAND).clip(scene), {}, []
    with rig.Live(scene) as live, rig.join(live.link.address) as socket:
        live.until(lambda frame: frame.time > 1)

        def send():
            start = time.perf_counter()
            for moment in np.arange(0, float(seconds) + 1, 1 / HEADSET_HZ).tolist():
                message = encode(report_of(clip, moment))
                time.sleep(max(0, start + moment - time.perf_counter()))
                sent[moment] = time.perf_counter()
                socket.send(message)

        (sender := threading.Thread(target=send)).start()
        for update, _ in rig.updates(socket):
            shown = max((hand["anchor"][1] for hand in update.get("hands", ())), default=-1)
            for moment in [moment for moment in list(sent) if moment <= shown]:
                waits += [time.perf_counter() - sent.pop(moment)] * (moment > 1)
            if shown > float(seconds):
                break
        sender.join()
    median, late = np.percentile(waits, (50, 99)) * TICK_HZ
    return report("Pose to its frame, 99th percentile", f"{late:.2f} ticks; median {median:.2f}", "≤ 2", late <= 2)


def page():
    """Processor time of all the page's scripts, updates included. WebGL is given every call, but no triangles."""
    scene = load_scene("paper")
    places = itertools.product(np.linspace(-0.7, 0.7, 16).tolist(), (0.2, 0.3, 0.4))
    blocks = [
        locate(SceneObject("block", scale=1 + n / 100, position=at, collision="hull")) for n, at in enumerate(places)
    ]
    poses = rig.xr_joints(plan(paper_tour(scene)[:2], HAND).joints)
    scene = replace(scene, objects=(*scene.objects, *blocks)[:50])
    with (
        rig.Live(scene) as live,
        rig.chromium() as browser,
        rig.visit(browser, f"{live.url}?detail=full", headset=True) as tab,
    ):
        live.until(lambda frame: True)
        rig.enter(tab)
        tab.evaluate("(poses) => emulator.playHand('right', poses)", poses[:120])
        tab.evaluate("(poses) => { window.poses = poses }", poses[120:])
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent():
            metrics = {own["name"]: own["value"] for own in tools.send("Performance.getMetrics")["metrics"]}
            return np.array([metrics["ScriptDuration"], tab.evaluate("emulator.noted.frames")])

        before = spent()
        tab.evaluate("emulator.playHand('right', poses)")
        seconds, frames = spent() - before
    each = 1000 * seconds / frames
    return report("The page's and the emulator's work a frame, 50 meshes", f"{each:.2f} ms", "< 3 ms", each < 3)


def glove(minutes="5"):
    """Mean fingertip errors, in the world and with the palms laid together."""
    from benchmarks.glove import WEARERS, grasping

    def errors(performances, start, stop, hertz):
        rows = [
            {name: headset_glove.tip_errors(joints, true) for name, joints in hands.items()}
            for seed, (performance, shape, head) in enumerate(performances)
            for now, true, hands in itertools.islice(
                headset_glove.three_ways(performance, shape, head, stop, seed, hertz=hertz), 0, None, 5
            )
            if now > start
        ]
        return {name: np.mean([row[name] for row in rows], axis=(0, 2)) for name in ("glove", "cameras", "both")}

    grasps = [grasping(wearer, 60) for wearer in WEARERS]
    grasps = [(own, shape, head_for(own.joints[0], own.joints[:, 9, :3].mean(axis=0))) for own, shape in grasps]
    still, end = [(headset_glove.handshake(HAND), HAND, headset_glove.SEATED_HEAD)] * 3, 60 * float(minutes)
    met = True
    for motion, own in (
        ("grasping", errors(grasps, 0, 60, TICK_HZ)),
        (f"handshake, minute {minutes}", errors(still, end - 60, end, 30)),
    ):
        for name, label in (("glove", "glove and Vive tracker"), ("cameras", "cameras"), ("both", "glove and cameras")):
            report(f"Fingertips, {motion}: {label}", "{:.1f} mm; {:.2f} in the palm".format(*own[name]))
        met &= own["both"][0] < own["cameras"][0] and own["both"][1] < own["cameras"][1]
    return met


PARTS = {part.__name__: part for part in (scores, held, latency, page, glove)}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--replay"]:
        sys.exit(replay_over_poor_wifi(sys.argv[2:]))
    chosen = [word.split(":") for word in sys.argv[1:] or PARTS]
    met = [PARTS[name](*options) for name, *options in chosen]
    sys.exit(not all(met))
