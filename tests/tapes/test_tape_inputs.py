"""The emulator, files and the stream as inputs, and what is drawn and exported of them."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import trimesh
import zmq

from sim.avatar.emulated_tapes import Wearer
from sim.avatar.limbs.samples import limb_of
from sim.avatar.skeleton import JOINTS
from sim.avatar.tape import mend
from sim.cli import main
from sim.errors import InputError
from sim.frame import LimbFit, StartRecording, TapeSample
from sim.inputs.tapes import listener
from sim.inputs.tapes.live_limb import LiveLimb
from sim.inputs.tapes.sequence import raw_tape
from sim.inputs.tapes.source import PlayedTapes, emulated_tracks, open_tapes
from sim.record.reader import Recording
from sim.record.writer import RecordingWriter
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.view.camera import Camera, look_at, perspective
from sim.view.camera_rig import CameraRig
from sim.view.image import Photographer
from sim.view.labels import label_names
from sim.world.scene import Scene, SceneCamera
from tests.puppet import FLAT, Puppet, placed
from tests.tapes.test_avatar_command import save, table

STRAIGHT = [0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]
IN_MM = np.r_[[1000] * 3, [1] * 9]


def message(time=0.0, **changes):
    return json.dumps({"version": 1, "limb": "right_arm", "points": (table(time) * IN_MM).tolist()} | changes).encode()


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """A right arm, whose hand is tracked from 1 s on, and a left leg."""
    start = StartRecording(str(tmp_path_factory.mktemp("take") / "take.mcap"))
    tapes = PlayedTapes(emulated_tracks("bones", ["right_arm", "left_leg"]), Wearer.PERIOD_S)
    hand = Puppet(lambda time: placed(FLAT, (0.2, -0.1, 0.3), turn=(0, 0, 90)) if time >= 1 else None)
    with Session(Scene(), [tapes, hand], [RecordingWriter(start, Scene(), "caging")]) as session:
        return start.path, [session.tick() for _ in range(240)]


def test_the_ticks_joints_are_the_emulators(take):
    floor = np.array([0, -0.66, -0.75])  # under somebody who stands at the table
    for frame in take[1][::10]:
        arm, leg = frame.limbs
        for limb, index in [(leg, 2)] if frame.hands else [(arm, 1), (leg, 2)]:
            truth = Wearer().read_limb(index, frame.time).joints_in_torso + floor
            assert np.linalg.norm(limb.axis[::3] - truth, axis=1).max() < 0.02


def test_limbs_are_exported_under_the_skeletons_names(take, tmp_path):
    path, frames = take
    assert replay_recording(Recording(path)).differs_from is None
    for kind in ("parquet", "glb"):
        assert main(["export", path, "--to", kind, "--out", str(tmp_path / kind)]) == 0
    rows = pd.read_parquet(tmp_path / "parquet/limbs.parquet")
    names = {"right_shoulder", "right_elbow", "right_wrist", "left_hip", "left_knee", "left_ankle"}
    assert set(rows.joint) == names < set(JOINTS) and len(rows) == 6 * len(frames)
    wrist = rows[rows.joint == "right_wrist"].iloc[-1][["x_m", "y_m", "z_m"]].to_numpy(float)
    assert wrist == pytest.approx(frames[-1].hands["right"].joints[0, :3], abs=1e-6)
    scene = trimesh.load(next((tmp_path / "glb").glob("*.glb")))
    x, y, z = frames[0].limbs[1].axis[3]
    assert names < set(scene.graph.nodes) and scene.graph["left_knee"][0][:3, 3] == pytest.approx((x, z, -y), abs=0.005)


def test_a_silent_tapes_limb_is_exported_as_inferred(take, tmp_path):
    writer = RecordingWriter(StartRecording(str(tmp_path / "a.mcap")), Scene(), "caging")
    heard = []
    for frame in take[1]:
        silent = "left_leg" if 20 < frame.tick < 70 else None
        samples = [own for own in frame.samples if type(own) is not TapeSample or own.limb != silent]
        heard += [frame.tick for own in samples if type(own) is TapeSample and own.limb == "left_leg"]
        writer.take(frame._replace(samples=samples))
    writer.close()
    assert main(["export", str(tmp_path / "a.mcap"), "--to", "parquet", "--out", str(tmp_path)]) == 0
    rows = pd.read_parquet(tmp_path / "limbs.parquet").query("inferred")
    last = np.diff(heard).argmax()
    assert set(rows.limb) == {"left_leg"} and set(rows.tick) == set(range(heard[last] + 1, heard[last + 1]))


def test_the_arm_is_drawn_and_meets_the_hand(take):
    frame = take[1][-1]
    wrist, knuckle = frame.hands["right"].joints[[0, 9], :3]
    elbow = frame.limbs[0].axis[3]
    camera = Camera(look_at(np.add(wrist, (0.9, 0, 0)), wrist), perspective(0.7, 1))
    with Photographer(Scene(), (200, 200), quick=True) as photographer:
        shown = photographer.picture(frame, camera).astype(int)
        empty = photographer.picture(frame._replace(limbs=(), hands={}), camera)
        limbs = photographer.renderer.limbs
        limbs.hurried = True
        photographer.picture(take[1][0], camera)
        for _ in range(len(frame.limbs) + 1):  # they may take turns
            hurried = photographer.picture(frame, camera)
    assert np.array_equal(hurried, shown) and not limbs.behind
    line = np.r_[np.linspace(elbow, wrist), np.linspace(wrist, knuckle)]
    clip = np.c_[line, np.ones(len(line))] @ (camera.projection @ camera.world_to_eye).T
    columns, rows = (100 + (100, -100) * clip[:, :2] / clip[:, 3:]).astype(int).T
    assert np.abs(shown - empty)[rows, columns].sum(axis=1).min() > 20
    same = SceneCamera("same", tuple(np.add(wrist, (0.9, 0, 0))), tuple(wrist), fov=np.degrees(0.7))
    with CameraRig(Scene(cameras=(same,)), ["same"], (200, 200), quick=True) as rig:
        names = [label_names(frame)[label] for label in rig.shoot(frame)["same"].mask[rows, columns]]
    assert names[0] == "limbs" and names[-1].startswith("right_hand/")


def test_a_files_arm_hangs_from_the_shoulder_and_bends_forward(tmp_path):
    times = np.arange(5) / 2
    turn = trimesh.transformations.euler_matrix(0.9, 2.1, -0.7)[:3, :3]
    path = save(tmp_path / "arm.txt", [(table(t).reshape(-1, 3) @ turn).reshape(-1, 12) for t in times], times)
    with Session(Scene(), [open_tapes(f"Right-Arm={path}, method=exoskeleton")]) as session:
        frames = [session.tick() for _ in range(400)]
    (shoulder, elbow, _), wrist = frames[0].limbs[0].axis[::3], frames[-1].limbs[0].axis[-1]
    assert shoulder == pytest.approx((0.18, -0.66, 0.3), abs=0.005)
    assert elbow - shoulder == pytest.approx((0, 0, -0.29), abs=0.01) and wrist[1] - shoulder[1] > 0.3


@pytest.mark.parametrize("text", ["arm.txt", "port=example.org:80", "port=0", "method=clay", "emulator,port=5", "port"])
def test_a_mistaken_option_is_refused(text):
    with pytest.raises(InputError, match="--input tapes: "):
        open_tapes(text)


def test_a_stream_shows_a_limb_and_says_what_it_refuses():
    with zmq.Context() as context, context.socket(zmq.PUB) as sender:
        sender.linger = 0
        with Session(Scene(), [open_tapes(f"port={sender.bind_to_random_port('tcp://127.0.0.1')}")]) as session:

            def until(sent, condition):
                for _ in range(3000):
                    sender.send(sent)
                    time.sleep(0.01)
                    if condition(frame := session.tick()):
                        return frame
                pytest.fail("it never came")

            frame = until(message(), lambda frame: frame.limbs)
            assert np.linalg.norm(np.diff(frame.limbs[0].axis, axis=0), axis=1).sum() == pytest.approx(0.54, rel=0.03)
            until(message(version=2), lambda frame: "version 2" in str(frame.statuses["tapes"].faults))
            assert LimbFit in map(type, session.tick([StartRecording()]).samples)


def test_a_live_limb_is_measured_again_once_it_has_bent():
    with ThreadPoolExecutor(1) as fitter:
        limb, fits = LiveLimb("right_arm", "exoskeleton", fitter), []
        for now in np.arange(-2, 8, 0.1):
            values = table(now) if now > -1 else np.c_[np.arange(81) * 0.02, np.tile(STRAIGHT, (81, 1))]
            fits += [sample for sample in limb.take(now + 2, values) if type(sample) is LimbFit]
            fitter.submit(int).result()
            assert now > -1 or now < -1.95 or "lies flat" in limb.fault
    assert [len(fit.tapes) for fit in fits] == [1, 2] and not limb.measuring
    assert limb.take(10.0, np.zeros((81, 12))) == [] and "right_arm: only 0" in limb.fault
    assert limb.take(10.1, table(0)) and not limb.fault


def test_a_live_limb_that_bends_late_gets_its_joint_then():
    with ThreadPoolExecutor(1) as fitter:
        limb, fits = LiveLimb("right_arm", "exoskeleton", fitter), []
        for now in np.arange(0, 10, 0.1):
            fits += [own for own in limb.take(now, table(np.clip(now - 7, 0, 2))) if type(own) is LimbFit]
            fitter.submit(int).result()
    assert [limb_of(fit).joint_seen for fit in fits] == [False, False, True]
    assert limb_of(fits[-1]).bone_lengths == pytest.approx((0.29, 0.25), rel=0.03)


@pytest.mark.parametrize("end", [0, -1])
def test_the_loose_end_of_a_long_tape_is_no_part_of_the_limb(end, tmp_path, capsys):
    values = table(0)
    wound = np.array(mend(raw_tape(values)).axes).reshape(-1, 9)
    values = np.c_[values[:, :3], wound]
    loose = values[end] + np.outer(np.arange(1, 16) * (-0.02, 0.02)[end], np.r_[wound[end, :3], np.zeros(9)])
    values = np.r_[values, loose] if end else np.r_[loose[::-1], values]
    values[:, :3] -= values[0, :3].copy()
    assert main(["avatar", str(save(tmp_path / "arm.txt", [values])), "--out", str(tmp_path / "a.ply"), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert sum(said["bone_lengths_m"]) == pytest.approx(0.54, rel=0.03) and "hang loose" in said["notes"][0]
    with ThreadPoolExecutor(1) as fitter:
        limb = LiveLimb("right_arm", "exoskeleton", fitter)
        limb.take(0.0, values)
        fitter.submit(int).result()
        assert len(limb.take(0.01, values)[-1].sensors) == pytest.approx(81, abs=1)


def test_no_message_does_worse_than_be_refused():
    dice, whole, refused = random.Random(1), message(), 0
    odd = [None, 3, "x", [], {}, [[]], [[1] * 12] * 600, [[10**400] * 12], [["a"] * 12], [None] * 9, [[1] * 12, [1]]]
    messages = [b"", b"[" * 10**5, b"\xff\xfe", b"3", *(message(**{key: v}) for key in ("points", "limb") for v in odd)]
    for _ in range(200):
        at = dice.randrange(len(whole))
        messages.append(
            whole[:at] + dice.choice([b"", b"e999", b"],[", b"null", b"NaN"]) + whole[at + dice.randrange(9) :]
        )
    for sent in messages:
        try:
            assert not np.isinf(listener.decode(sent)[1]).any()
        except InputError:
            refused += 1
    assert 50 < refused < len(messages)
