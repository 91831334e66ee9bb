"""The glove's figures, all on emulated chips with the default sensor model. Name parts to run only those.

The motion is real: one person's DexYCB grasps (Chao et al. 2021), played there and back, one after another. In the
long runs a Gaussian of one frame takes out the cameras' jitter, which no finger makes. A joint's error is the whole
angle between its solved rotation and its true one at the sample's time. Sweeps a second are in `benchmarks.bus`.
"""

import contextlib
import dataclasses
import gc
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from benchmarks.scoring import SHARED, report
from glove_pi.chip_calibration import POSE_S, POSES, calibrate_chips
from glove_pi.chip_offsets import ChipOffsets, load_offsets
from glove_pi.clock import SimulatedClock
from glove_pi.emulator.board import EmulatedBoard
from glove_pi.emulator.faults import Fault, random_faults
from glove_pi.emulator.motion import FlatHand, pose_turn
from glove_pi.emulator.simulation import SimulatedGlove
from glove_pi.protocol import IMUS, MOTORS
from glove_pi.wiring import load_wiring
from sim.frame import TICK_HZ, GloveSweep, HandSample, Pulse, Status
from sim.hand.imus import KEYPOINT, PARENT, imu_angles
from sim.hand.interpolation import blend_hands
from sim.hand.kinematics import angles_of, pose_hand, shape_of
from sim.hand.shape import HandShape
from sim.inputs.calibration.profile import Profile
from sim.inputs.clip_file import Clip, load_clip
from sim.inputs.glove.emulated import emulated_glove
from sim.inputs.glove.performance import GloveMotion, chain, lie_flat, play_clip
from sim.inputs.glove.sensor_model import Sensors
from sim.inputs.glove.solver import Solving
from sim.inputs.glove.terminal import jig_flexion
from sim.inputs.glove.via import SimulatedSource, calibrated, via_glove, zeroed
from sim.inputs.steamvr.emulator import HELD_ROLE
from sim.session.live.clock import live_frames
from sim.session.live.warm_up import warm_up
from sim.session.session import Session
from sim.session.stages.haptics import HapticsStage
from sim.session.stages.stage import Tick, TickStage
from tests.puppet import within_limits

CLIPS = SHARED / "data" / "grasps"
WEARERS = ("p01-right", "p02-left", "p03-right")
BETWEEN_CLIPS_S = 1.0
TICKS_A_SWEEP = 3  # with sparser samples, a minute's figure hangs on whether one of them meets a brief error
GUIDED = Solving()
PAPER = Solving(drift="ignored")
# What the session's status must say about a fault that comes alone. Of the last three it must say nothing.
NAMES = {
    **dict.fromkeys(("no-ack", "unplug", "wifi-gap", "agent-restart", "agent-freeze"), "does not answer"),
    **dict.fromkeys(("stuck-sda", "stuck-scl"), "stays low"),
    **dict.fromkeys(("freeze", "system-error"), "has frozen"),
    "no-pull-up": "missing pull-up",
    "dead-mux": "multiplexer",
    "self-test": "failed its self-test",
    "reset-hang": "no crystal",
    "new-chip": "no stored offsets",
    **dict.fromkeys(("zero-reads", "sign-flip", "recalibrate"), ""),
}
ALONE_EVERY_S, ALONE_FOR_S, QUIET_BEFORE_S = 100, 6.0, 25.0


def steadied(clip: Clip) -> Clip:
    seen = clip.keypoints[np.isfinite(clip.keypoints).all(axis=(1, 2))]
    return dataclasses.replace(clip, keypoints=gaussian_filter1d(seen, 1.0, axis=0, mode="nearest"))


def grasping(wearer: str, seconds: float, jitter: bool = False) -> tuple[GloveMotion, HandShape]:
    loaded = map(load_clip, sorted(CLIPS.glob(f"*-{wearer}-*.npz")))
    clips = [play_clip(clip if jitter else steadied(clip)) for clip in loaded]
    side, parts, start, dice = clips[0][1].side, [], 0.0, random.Random(0)
    while start < seconds:
        played = dice.choice(clips)[0]
        joints = np.concatenate([played.joints[played.seen], played.joints[played.seen][::-1]])
        parts.append(GloveMotion(side, start + np.arange(len(joints)) / 30, joints, np.ones(len(joints), bool)))
        start = parts[-1].times[-1] + BETWEEN_CLIPS_S
    return chain(parts), clips[0][1]


def chip_offsets(shape: HandShape, seed: int) -> ChipOffsets:
    """What `glove-pi calibrate` stores for that glove, from chips that begin with nothing."""
    poses = [pose_hand(shape, np.zeros((5, 3, 3)), np.r_[0, 0, 0, pose_turn(pose)]) for pose in POSES]
    times = POSE_S * (np.arange(len(POSES))[:, None] + [0.4, 1]).ravel()
    turning = GloveMotion(shape.side, times, np.repeat(poses, 2, axis=0), np.ones(len(times), bool))
    wiring, clock = load_wiring(), SimulatedClock()
    with tempfile.TemporaryDirectory() as folder:
        board = EmulatedBoard(wiring, Sensors(turning, seed), clock)
        if faults := [each for each in calibrate_chips(wiring, board, clock, Path(folder), {}) if each.is_fault]:
            raise RuntimeError(faults[0])
        return load_offsets(Path(folder))


def truth(performance: GloveMotion, time: float) -> np.ndarray:
    times, joints = performance.times, performance.joints
    after = min(int(times.searchsorted(time)), len(times) - 1)
    if after == 0 or time >= times[after]:
        return joints[after]
    return blend_hands(joints[after - 1], joints[after], (time - times[after - 1]) / (times[after] - times[after - 1]))


def hands(source: SimulatedSource, seconds: float) -> Iterator[tuple[float, HandSample]]:
    with contextlib.closing(source):
        for tick in range(round(seconds * TICK_HZ)):
            for sample in source.poll(tick / TICK_HZ):
                if type(sample) is HandSample:
                    yield tick / TICK_HZ, sample


def errors(solved: np.ndarray, true: np.ndarray, shape: HandShape) -> tuple[np.ndarray, np.ndarray]:
    """Degrees at each of the 12 finger joints, and millimetres at each fingertip with the palms laid together."""
    turns = [
        Rotation.from_quat(j[:, KEYPOINT[PARENT[3:]], 3:]).inv() * Rotation.from_quat(j[:, KEYPOINT[3:], 3:])
        for j in (solved, true)
    ]
    tips = [np.array([pose_hand(shape, angles_of(shape.side, hand))[4::4, :3] for hand in j]) for j in (solved, true)]
    return np.degrees((turns[0].inv() * turns[1]).magnitude()), 1000 * np.linalg.norm(tips[0] - tips[1], axis=2)


def follow(
    source: SimulatedSource, performance: GloveMotion, shape: HandShape, minutes: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Joint and fingertip RMS in each minute, and when it first asked for a re-zero."""
    by_minute, asked = [], math.inf
    for _, minute in itertools.groupby(hands(source, 60 * minutes), lambda each: each[0] // 60):
        pairs = []
        for time, hand in itertools.islice(minute, 0, None, TICKS_A_SWEEP):
            pairs.append((hand.joints, truth(performance, hand.time)))
            if len(pairs) % 10 == 0 and source.glove.solver and source.glove.solver.prompt():
                asked = min(asked, time)
        by_minute.append([rms(each) for each in errors(*np.array(pairs).transpose(1, 0, 2, 3), shape)])
    joints, tips = np.transpose(by_minute)
    return joints, tips, asked


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def drift() -> bool:
    def half_hour(wearer: str, flat_only: bool = False, jitter: bool = False, stored: bool = True) -> tuple[float, str]:
        (performance, shape), seed = grasping(wearer, 1800, jitter), WEARERS.index(wearer)
        if flat_only:
            source = zeroed(performance, Profile.uncalibrated(shape), seed, solving=PAPER)
        else:
            source = calibrated(
                performance, shape, seed, solving=GUIDED, offsets=chip_offsets(shape, seed) if stored else {}
            )
        joints, tips, asked = follow(source, performance, shape, 30)
        asking = f"; asked to re-zero at {asked:.0f} s" * (asked < math.inf)
        worst = f"worst minute {joints.max():.2f}°, fingertips {rms(tips):.1f} mm{asking}"
        return rms(joints), f"{rms(joints):.2f}° RMS; {worst}"

    met = True
    for wearer in WEARERS:
        error, figure = half_hour(wearer)
        met &= report(f"30 min of grasping, {wearer}: joints", figure, "≤ 2°", error <= 2)
    report("  the last, without `glove-pi calibrate`", half_hour(WEARERS[-1], stored=False)[1])
    report("  the last, with the paper's flat-hand calibration alone", half_hour(WEARERS[-1], flat_only=True)[1])
    report("  the last, with the cameras' jitter left in", half_hour(WEARERS[-1], jitter=True)[1])
    return met


def handshake() -> bool:
    """The hinge axes are vertical and the hand is still, so drift cannot be told from flexion."""
    shape, angles = HandShape.typical("right"), np.zeros((5, 3, 3))
    angles[1:, :, 0] = np.radians([25, 30, 15])
    joints = pose_hand(shape, angles, np.r_[0, 0, 0.2, Rotation.from_euler("x", 90, degrees=True).as_quat()])
    still = GloveMotion("right", np.zeros(1), joints[None], np.ones(1, bool))
    for name, lead_s in (("straight after calibrating", 0), ("after 5 min of grasping", 300)):
        performance = (
            chain([grasping(WEARERS[0], lead_s - 10)[0], still._replace(times=np.array([lead_s]))]) if lead_s else still
        )
        by_minute, tips, asked = follow(
            calibrated(performance, shape, solving=GUIDED), performance, shape, lead_s // 60 + 5
        )
        figure = (
            f"{by_minute[-1]:.2f}° RMS, fingertips {tips[-1]:.1f} mm; asked to re-zero after {asked - lead_s:.0f} s"
        )
        report(f"handshake pose {name}: fifth minute", figure)
    return True


def jig() -> bool:
    """Twenty gloves, with the index finger's middle joint held at each angle for two seconds."""
    shape, angles, misses = HandShape.typical("right"), (0, 45, 90, 135), []
    poses = np.repeat(lie_flat(shape).joints[:1], 2 * len(angles), axis=0)
    for index, angle in enumerate(np.repeat(angles, 2)):
        poses[index, 6:9, 3:] = (
            Rotation.from_quat(poses[index, 5, 3:]) * Rotation.from_euler("y", angle, degrees=True)
        ).as_quat()
    performance = GloveMotion("right", np.array([0, 2, 3, 5, 6, 8, 9, 11.0]), poses, np.ones(8, bool))
    for seed in range(20):
        source = calibrated(performance, shape, seed, solving=GUIDED)
        assert source.glove.solver
        read = np.array([jig_flexion(source.glove.solver) for _ in hands(source, 12)]).reshape(4, -1)
        misses.append(np.degrees(read[:, TICK_HZ // 2 : 2 * TICK_HZ].mean(axis=1)) - angles)
    worst = np.abs(misses).max(axis=0)
    return report(
        "jig at 0°, 45°, 90°, 135°: worst of 20 gloves",
        " ".join(f"{miss:.2f}°" for miss in worst),
        "≤ 1°",
        worst.max() <= 1,
    )


def real_poses() -> bool:
    """OpenBottle (Edmonds et al. 2017). Plausible: within limits, and each finger points where its IMUs say."""
    shape, good, turned = HandShape.typical("right"), 0, []
    poses = np.load(SHARED / "data" / "imu_glove" / "poses.npz")["quaternion_xyzw"].astype(float)
    # That glove's thumb frames lie level in the flat hand, where ours lie on their side.
    thumbs = Rotation.from_quat(poses[:, 1:3]) * Rotation.from_euler("x", -60, degrees=True)
    poses[:, 1:3] = thumbs.as_quat()
    for bones in poses / np.linalg.norm(poses, axis=2, keepdims=True):
        joints = pose_hand(shape, imu_angles("right", bones))
        good += bool(np.isfinite(joints).all() and within_limits(angles_of("right", joints)))
        pointing = [Rotation.from_quat(turns).apply([1, 0, 0]) for turns in (joints[KEYPOINT, 3:], bones)]
        turned.append(np.degrees(np.arccos(np.clip((pointing[0] * pointing[1]).sum(axis=1), -1, 1))))
    shares = [f"{100 * np.mean(np.array(turned)[:, imus] > 5):.1f}%" for imus in (slice(3, None), slice(1, 3))]
    report("real poses: bones that the limits turn by over 5°", f"fingers {shares[0]}, thumb {shares[1]}")
    return report("real poses within joint limits", f"{good} of {len(poses)}", "all", good == len(poses))


def fingertips() -> bool:
    """As drawn, against where the finger is at that tick, so the glove's delay counts."""
    distances = []
    for path in sorted(CLIPS.glob("*.npz"))[::6]:
        performance = play_clip(clip := load_clip(path))[0]
        for time, hand in hands(via_glove(clip), performance.times[-1]):
            shape, angles = shape_of(hand.side, hand.joints), angles_of(hand.side, hand.joints)
            drawn = pose_hand(shape, angles, np.array(hand.newest_palm))
            distances.append(np.linalg.norm((drawn - truth(performance, time))[4::4, :3], axis=1))
    for name, tips in (("thumb", np.array(distances)[:, 0]), ("fingers", np.array(distances)[:, 1:])):
        median, high = 1000 * np.percentile(tips, [50, 95])
        report(f"--via glove, tips of the {name}", f"median {median:.1f} mm, 95th percentile {high:.1f} mm")
    return True


def scores() -> bool:
    """Every third clip, as each takes its own calibration."""
    scorer = [sys.executable, str(SHARED / "tools" / "score_replay.py"), "--every", "3", "--"]
    replay = [str(Path(sys.executable).with_name("glovesim")), "replay", "--json", "--jobs", "2", "--via"]
    direct, glove = (json.loads(subprocess.check_output([*scorer, *replay, via])) for via in ("direct", "glove"))
    report("--via glove, speed with 2 jobs", f"{glove.pop('times_real_time')}× real time on {glove.pop('clips')} clips")
    met = [
        report(
            f"--via glove, {trial}",
            f"{score} beside {direct[trial]} direct",
            "within 3",
            abs(score - direct[trial]) <= 3,
        )
        for trial, score in glove.items()
    ]
    return all(met)


def latency() -> bool:
    """A stage beside the haptics buzzes in answer to a sweep, in a live session with a real agent process."""
    path, asked = next(CLIPS.glob("*.npz")), []
    scene = load_clip(path).scene
    warm_up(scene, "caging")
    with emulated_glove(path) as glove, Session(scene, [glove.source]) as session:
        client = glove.source.gloves[0].client

        class Probe(TickStage):
            def run(self, tick: Tick) -> None:
                sweeps = [sample.readings for sample in tick.samples if type(sample) is GloveSweep]
                if sweeps and tick.time > 5 and glove.clip_time() > (asked[-1][1] if asked else 0) + 0.06:
                    last_of_bus = [client.latest[imu].time - glove.origin for imu in (7, 14) if imu in sweeps[0][:, 0]]
                    asked.append((MOTORS[len(asked) % 6], min(last_of_bus)))
                    glove.source.feel([Pulse(tick.time, client.side, asked[-1][:1], 1.0, 0.01, "touch")])  # type: ignore[arg-type]

        session.stages.insert([type(stage) for stage in session.stages].index(HapticsStage), Probe())
        next(frame for frame in live_frames(session) if frame.time > 45)
    pulses = glove.take_pulses()
    delays = [
        min((p.start - at for p in pulses if p.motor == motor and p.start > at), default=1) for motor, at in asked[:-2]
    ]
    median, p99 = 1000 * np.percentile(delays, [50, 99])
    goal = 1000 / TICK_HZ + 3
    figure = f"p99 {p99:.1f} ms, median {median:.1f} ms, of {len(delays)}"
    return report("last IMU byte to motor pin", figure, f"p99 ≤ {goal:.1f} ms", p99 <= goal)


def lone_faults(dice: random.Random) -> list[Fault]:
    """Each kind in turn, to be named."""
    faults = []
    for start, kind in zip(range(50, 3600, ALONE_EVERY_S), itertools.cycle(NAMES)):
        targets = "ab" if kind in ("no-pull-up", "dead-mux") else [""] if kind.startswith(("wifi", "agent")) else IMUS
        faults.append(Fault(kind, start, ALONE_FOR_S, dice.choice(targets)))
    return faults


def is_named(fault: Fault, statuses: list[tuple[float, Status]]) -> bool:
    """The status gives its cause and its IMU, and blames no other IMU unless a whole bus has failed."""
    said = {line for time, status in statuses if fault.start < time < fault.end for line in status.faults}
    of_imus = {line for line in said if line.startswith("IMU ")}
    if not NAMES[fault.kind]:
        return not of_imus
    if fault.target in IMUS:
        said = {line for line in of_imus if line.startswith(f"IMU {fault.target} ")}
        if said != of_imus:
            return False
    return any(NAMES[fault.kind] in line for line in said)


def longest_direct_pulse(dice: random.Random) -> float:
    """The `four-bus` wiring's motors, through five minutes in which the agent freezes or dies every few seconds."""
    wiring, longest = load_wiring("four-bus"), 0.0
    faults = random_faults(wiring, 300, seed=0, mean_gap_s=3, kinds=["agent-freeze", "agent-restart"])
    glove = SimulatedGlove(FlatHand(), wiring, faults)
    for tick in range(305 * 20):
        glove.poll(tick / 20)
        if tick % 5 == 0:
            glove.client.buzz([dice.random() for _ in MOTORS], [0.12] * len(MOTORS))
            longest = max([longest, *(pulse.duration for pulse in glove.take_pulses())])
    return longest


def hour() -> bool:
    """A fault of the glove about each ten seconds, and one of the tracker about each minute."""
    (performance, shape), dice = grasping(WEARERS[0], 3600), random.Random(0)
    alone = lone_faults(dice)
    faults = alone + [
        fault
        for fault in random_faults(load_wiring(), 3570, seed=0, mean_gap_s=7)
        if not any(-QUIET_BEFORE_S < fault.start - lone.start < ALONE_FOR_S for lone in alone)
    ]
    for start in np.cumsum([dice.expovariate(1 / 90) for _ in range(40)]):
        performance.seen[(performance.times > start) & (performance.times < start + dice.uniform(0.1, 3))] = False
    source = calibrated(performance, shape, solving=GUIDED, faults=faults)
    measured: list[bool] = []
    devices, statuses, unnamed = source.steamvr.devices, [], list[Fault]()
    pairs, longest, blocks, seen = np.zeros((2, 3600, 21, 7)), 0.0, [], 0
    for tick in range(3600 * TICK_HZ):
        time = tick / TICK_HZ
        for hand in source.poll(time):
            if type(hand) is HandSample and tick % TICK_HZ == 0:
                pairs[:, seen], seen = (hand.joints, truth(performance, hand.time)), seen + 1
                measured.append(not hand.inferred)
            elif type(hand) is Status and hand.faults:
                statuses.append((time, hand))
        if tick % 60 == 0 and time < 3595:
            source.feel([Pulse(time, shape.side, tuple(dice.sample(MOTORS, 3)), 1.0, 0.12, "grasp")])
            longest = max([longest, *(pulse.duration for pulse in source.chain.take_pulses())])
        if dice.random() < 1 / 180 / TICK_HZ:
            tracker = devices[dice.randrange(1, 64)] = devices.popitem()[1]
            tracker.role = dice.choice(["vive_tracker", HELD_ROLE])
        if tick % (600 * TICK_HZ) == 590 * TICK_HZ:
            unnamed += [fault for fault in alone if time - 600 < fault.start < time and not is_named(fault, statuses)]
            statuses.clear()
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    source.chain.take_pulses()
    running = sum(motor.conducting for motor in source.chain.board.motors.values())
    joints, tips = errors(*pairs[:, :seen], shape)
    figure = f"{rms(joints):.2f}° RMS ({rms(joints[measured]):.2f}° with nothing inferred), tips {rms(tips):.1f} mm"
    report(f"an hour with {len(faults)} faults: a hand {seen / 36:.1f}% of the time", figure)
    growth = blocks[-1] - blocks[0]
    flat = report("  Python's memory blocks, minute 10 to 60", f"{growth:+d} of {blocks[0]}", "flat", growth < 1000)
    figure = f"{len(alone) - len(unnamed)} of {len(alone)}" + "".join(f"; not {fault}" for fault in unnamed)
    named = report("  lone faults that the status names rightly", figure, "all", not unnamed)
    direct = longest_direct_pulse(dice)
    figure = (
        f"{running} at the end; a 120 ms pulse ran at most {1000 * longest:.0f} ms, {1000 * direct:.0f} with four-bus"
    )
    return report("  motors left on", figure, "none", not running and max(longest, direct) < 0.3) and flat and named


PARTS: dict[str, Callable[[], bool]] = {
    part.__name__: part for part in (fingertips, scores, drift, handshake, jig, real_poses, latency, hour)
}


def main() -> int:
    if not CLIPS.is_dir():
        print("skipped: the recordings in ../shared/data are absent")
        return 0
    return 0 if all([PARTS[name]() for name in sys.argv[1:] or PARTS]) else 1  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
