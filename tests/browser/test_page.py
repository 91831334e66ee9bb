"""The real page in Chromium, with Meta's emulated headset."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim.frame import Buttons, HandSample, HeadSample, Pulse, StartRecording, Status
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import skin_bones
from sim.inputs.reaches import plan
from sim.inputs.reaches.clips import paper_tour
from sim.record.reader import Recording
from sim.rig.skinning import skinned_vertices
from sim.session.replay_recording import replay_recording
from sim.world.scene_file import load_scene
from tests.browser import rig
from tests.browser.rig import Live, enter, eyes, in_xr, screenshot, visit, xr_joints
from tests.window.desktop import wait_for

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and rig.IWER.exists()), reason="`make test` installs Chromium and IWER"
)
BONE_NUMBERS, OBJECT_NUMBERS = 64 * 16, 12  # the sizes by which their buffers are known
HAS_HAND = f"() => emulator.noted.written[{BONE_NUMBERS}]"


@pytest.fixture(scope="module")
def browser():
    with rig.chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def mug():
    """Its scene, and a hand's poses up to the top of a lift."""
    scene = load_scene("paper")
    reach = paper_tour(scene)[0]
    motion = plan([reach], HandShape.typical("right"))
    first, last = (round(time * motion.fps) for time in (motion.phases[0].close - 0.5, motion.phases[0].carry + 0.8))
    return replace(scene, objects=(replace(reach.item, collision="hull"),)), motion.joints[first:last]


def pose(page, joints):
    page.evaluate(
        "(joints) => { emulator.poseHand('right', joints); return emulator.frames(3) }", xr_joints([joints])[0]
    )


def is_blue(picture):
    return (picture[..., 2] > picture[..., 0] + 70) & (picture[..., 1] > picture[..., 0] + 45)


def is_red(picture):
    return (picture[..., 0] > 130) & (picture[..., 0] > 2.2 * picture[..., 1])


def drawn_skin(page):
    """The right hand's vertices, by the bones that the page last gave to WebGL."""
    bones = np.reshape(page.evaluate(f"[...emulator.noted.written[{BONE_NUMBERS}]]"), (-1, 4, 4))[:, :3]
    skin = hand_skin("right")
    blended = np.einsum("vi,vijk->vjk", skin.weights, bones[skin.bones])
    return np.einsum("vjk,vk->vj", blended[..., :3], skin.vertices) + blended[..., 3]


def test_a_reach_lifts_the_mug_and_every_break_is_recovered_from(browser, mug, tmp_path):
    scene, reach = mug
    path = tmp_path / "lift.mcap"
    with Live(scene, record=StartRecording(str(path))) as live, visit(browser, live.url, headset=True) as page:
        enter(page, at=(0.1, -0.42, 0.3), down_degrees=35)
        page.evaluate("(poses) => emulator.playHand('right', poses)", xr_joints(reach))
        end = pytest.approx(reach[-1, :, :3], abs=0.001)
        lifted = live.until(lambda frame: frame.hands and frame.hands["right"].joints[:, :3] == end)
        assert lifted.holds and lifted.poses[0, 2] > 0.1
        page.wait_for_function(f"() => emulator.noted.sounds && emulator.noted.written[{OBJECT_NUMBERS}]?.[2] > 0.1")

        # With no link, the hand and the mug still follow the headset's pose, as one.
        page.evaluate("emulator.linkIsDown = true, emulator.frames(3)")
        skin, held = drawn_skin(page), page.evaluate(f"[...emulator.noted.written[{OBJECT_NUMBERS}]]")
        left, right = eyes(page)
        assert min(is_blue(left).sum(), is_blue(right).sum()) > 100 and min(is_red(left).sum(), is_red(right).sum()) > 5
        assert np.nonzero(is_blue(left))[1].mean() > np.nonzero(is_blue(right))[1].mean() + 5
        turn, shift = Rotation.from_rotvec((0.2, 0.3, 0.4)), np.array([0.05, -0.02, 0.06])
        turned = (turn * Rotation.from_quat(reach[-1, :, 3:])).as_quat()
        pose(page, np.c_[turn.apply(reach[-1, :, :3]) + shift, turned])
        assert np.abs(drawn_skin(page) - turn.apply(skin) - shift).max() < 0.001
        moved = page.evaluate(f"[...emulator.noted.written[{OBJECT_NUMBERS}]]")
        assert moved[:3] == pytest.approx(turn.apply(held[:3]) + shift, abs=0.001)

        def comes_back(after):
            live.until(lambda frame: not frame.hands)
            after()
            live.until(lambda frame: frame.hands and not frame.statuses["webxr"].interruption)

        def reload():
            page.reload()
            enter(page)
            pose(page, reach[0])

        comes_back(lambda: page.evaluate("emulator.linkIsDown = false"))
        page.evaluate("emulator.device.hands.right.connected = false")
        comes_back(lambda: pose(page, reach[0]))
        page.evaluate("emulator.device.updateVisibilityState('hidden')")
        live.until(lambda frame: frame.statuses["webxr"].interruption)
        comes_back(lambda: page.evaluate("emulator.device.updateVisibilityState('visible')"))
        page.goto(live.url)
        comes_back(reload)
    recording = Recording(path)
    assert recording.ticks == len(live.frames)
    playback = replay_recording(recording)
    assert playback.differs_from is None and "grasp" in [event.kind for event in playback.events]


def test_free_fingers_controllers_and_passthrough(browser, mug):
    shape, palm = HandShape.typical("right"), np.array([0.3, -0.3, 0.3, 0, 0, 0, 1.0])
    flat, curled = (pose_hand(shape, np.tile([bend, 0, 0], (5, 3, 1)), palm) for bend in (0.1, 0.6))
    with Live(mug[0]) as live, visit(browser, live.url, headset=True) as page:
        enter(page, "Passthrough", at=(0.0, -0.7, 0.4), down_degrees=10)
        pose(page, flat)
        page.wait_for_function(HAS_HAND)
        alpha = eyes(page)[0][..., 3]
        assert (alpha[:10, 40:] == 0).all() and (alpha[-35:-25, 60] == 255).all()  # the real room, and the table

        def after_a_pulse(strength, expression):
            """A page that is behind gets no pulse, so callers try again."""
            live.source.feel([Pulse(live.frames[-1].time + 1, "right", ("index",), strength, 0.04, "touch")])
            return page.evaluate(f"emulator.frames(2).then(() => {expression})")

        lit = f"emulator.noted.written[{BONE_NUMBERS}].filter((firmness, n) => n % 16 == 15 && firmness > 1).length"
        wait_for(lambda: after_a_pulse(1.0, f"emulator.noted.sounds && {lit} == 6"))  # three bones and their knuckles

        # Curled between two updates, the fingers are drawn as the server would draw them.
        page.evaluate("emulator.frames(10).then(() => emulator.noted.written = {})")
        page.wait_for_function(f"() => emulator.linkIsDown = Boolean(({HAS_HAND})())")
        pose(page, curled)
        errors = np.linalg.norm(
            drawn_skin(page) - skinned_vertices(hand_skin("right"), skin_bones("right", curled)), axis=1
        )
        assert errors.max() < 0.006 and errors.mean() < 0.001

        page.reload()
        enter(page, at=(0.0, -0.7, 0.4))
        grip = np.array([0.2, -0.3, 0.25])
        page.evaluate(
            """(grip) => {
                const { device } = emulator;
                device.primaryInputMode = "controller";
                device.controllers.right.position.set(...grip);
                device.controllers.right.updateButtonValue("trigger", 1);
            }""",
            in_xr(grip).tolist(),
        )
        frame = live.until(lambda frame: "right" in frame.hands and frame.hands["right"].trigger == 1)
        hand = live.until(lambda later: later.time > frame.time + 0.2 and later.hands).hands["right"]
        assert np.linalg.norm(hand.joints[5:, :3].mean(axis=0) - grip) < 0.07
        assert Buttons(0, "right", ("trigger",))[1:] in [
            s[1:] for f in live.frames for s in f.samples if type(s) is Buttons
        ]
        motor = "emulator.device.controllers.right.inputSource.gamepad.hapticActuators[0]"
        wait_for(lambda: after_a_pulse(0.5, f"{motor}[IWER.P_GAMEPAD].lastPulse?.value") == 0.5)
        assert page.evaluate("emulator.noted.sounds") == 0


def test_a_real_quests_capture_plays_into_a_recording(browser, data, tmp_path):
    path, capture = tmp_path / "quest.mcap", json.loads((data / "own_hand/quest.json").read_text())
    with command("run", "--browser", "--headless", "--record", path) as url, visit(browser, url, headset=True) as page:
        page.get_by_text("Open the page in the headset").wait_for()
        enter(page)
        page.evaluate("(text) => emulator.playCapture(JSON.parse(text), 100)", json.dumps(capture))
    samples = [sample for frame in Recording(path).frames() for sample in frame.samples]
    truth = np.load(data / "own_hand/quest.npz")
    heads = [sample.head_to_world[:3] for sample in samples if type(sample) is HeadSample]
    assert np.median(nearest(in_xr(np.array(heads)), truth["head"][:, :3])) < 0.002
    for side in ("left", "right"):
        hands = [sample for sample in samples if type(sample) is HandSample and sample.side == side]
        tips = np.array([hand.joints[8, :3] for hand in hands if hand.trigger is None])
        assert len(tips) > 20 and any(hand.trigger is not None for hand in hands)
        real = truth[side][:, list(truth["joint_names"]).index("index-finger-tip"), :3]
        # The jitter buffer fills in between the few frames that are played, by more on a busy machine.
        assert np.percentile(nearest(in_xr(tips), real), 10) < 0.004 and np.median(nearest(in_xr(tips), real)) < 0.03

    with command("play", path, "--browser", "--time", "0.5") as url, visit(browser, url, (320, 240)) as page:
        page.get_by_text("0.50 of").wait_for()
        page.get_by_role("button", name="Play").click()
        page.get_by_text("0.50 of").wait_for(state="detached")
        page.get_by_label("Time").fill("0.25")
        page.get_by_text("0.25 of").wait_for()
        assert page.title() == "glovesim: quest.mcap"


def nearest(points, among):
    return np.nanmin(np.linalg.norm(points[:, None] - among, axis=2), axis=1)


@contextmanager
def command(*arguments):
    """The address that it prints. It has no display, and is stopped as by Ctrl-C."""
    words = [sys.executable, "-m", "sim", *map(str, arguments), "--port", "0"]
    quiet = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=quiet) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()
            process.communicate(timeout=rig.PATIENCE_S)


def test_a_phone_on_the_network_gives_the_code_once_and_watches(browser, mug):
    phone = {"size": (200, 320), "has_touch": True, "is_mobile": True}
    with Live(mug[0], lan=True) as live, visit(browser, live.url, **phone) as page:
        page.get_by_label("Code").fill("wrong")
        page.get_by_role("button", name="Join").click()
        page.get_by_text("That is not the code").wait_for()
        assert screenshot(page)[200:240].max() < 40
        page.get_by_label("Code").fill(live.link.address.code)
        page.get_by_role("button", name="Join").click()
        page.get_by_text("Open the page in the headset").wait_for()
        page.reload()
        live.send(Status("webxr", prompt="<img src=x> & <b>Bø</b>"))
        page.get_by_text("<img src=x> & <b>Bø</b>").wait_for()
        before = np.argwhere(is_blue(screenshot(page)[:230])).mean(axis=0)
        page.mouse.move(150, 150)
        page.mouse.down()
        page.mouse.move(50, 150)
        after = np.argwhere(is_blue(screenshot(page)[:230])).mean(axis=0)
        assert before[1] > 120 and after[1] < 100  # the mug, from the other side
