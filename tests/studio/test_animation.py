import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.apps.live_hands import LiveHands
from sim.cli import main
from sim.errors import InputError
from sim.frame import TICK_HZ, GraspEvent, Reset
from sim.hand.coupling import NATURAL
from sim.inputs.clip import ClipSource
from sim.inputs.glove.via import via_glove
from sim.inputs.reaches import reach_clip
from sim.rig.keyframes import minimum_jerk
from sim.runtime import plugins
from sim.session.session import Session
from sim.studio.animation import Animation, Hand, Key
from sim.studio.animation_file import animation_text, built_in_animations, load_animation, save_animation
from sim.studio.editor import Editor, KeyRecorder
from sim.studio.posture import JOINTS, UPRIGHT, WIDEST, HandPosture
from sim.world.scene_file import load_scene
from tests.window.desktop import wait_for

PIP = JOINTS.index("index_pip")


def typed(tmp_path, text):
    (tmp_path / "typed.toml").write_text(text, "utf-8", newline="")
    return load_animation(tmp_path / "typed.toml")


def any_posture(seed):
    dice = np.random.default_rng(seed)
    return HandPosture(dice.uniform(WIDEST[..., 0], WIDEST[..., 1]) * 0.95, dice.normal(size=3))


@pytest.mark.parametrize(("smooth", "share"), [(True, minimum_jerk(0.25)), (False, 0.25)])
def test_frames_lie_between_keys_at_the_rate_and_speed(smooth, share):
    bent = UPRIGHT.with_angle(PIP, 0, np.radians(80), NATURAL)._replace(position=np.array([0.4, 0, 0.3]))
    animation = Animation((Key(0, UPRIGHT), Key(2, bent)), speed=2, smooth=smooth)
    assert (animation.fps, animation.frame_count, animation.duration) == (20, 21, 1)
    assert np.degrees(animation.frame(5).posture.angles[PIP, 0]) == pytest.approx(80 * share)
    assert animation.frame(5).joints[0, 0] == pytest.approx(0.4 * share)
    assert animation.frame(20).posture is bent


def test_the_wrist_turns_through_its_range_and_not_round_the_back(tmp_path):
    keys = "[[key]]\ntime = 0\njoints.wrist = [30, 0, -100]\n[[key]]\ntime = 1\njoints.wrist = [-30, 0, 100]"
    assert np.degrees(typed(tmp_path, keys).posture_at(0.5).angles[1]) == pytest.approx([0, 0, 0], abs=2)


def test_the_palm_follows_the_arm_and_wrist_and_a_left_hand_is_the_mirror_image():
    posture = any_posture(0)._replace(position=np.zeros(3))
    (arm, (flexion, spread, twist)), right = posture.angles[:2], Hand().joints(posture)
    palm = Rotation.from_euler("z", np.pi / 2) * Rotation.from_euler("YZX", arm)
    palm = palm * Rotation.from_euler("XYZ", [twist, flexion, spread])
    assert Rotation.from_quat(right[0, 3:]).approx_equal(palm)
    assert Hand("left").joints(posture)[:, :3] == pytest.approx(right[:, :3] * (-1, 1, 1))


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_tracked_hand_gives_a_posture_that_gives_it_back(side):
    joints = Hand(side).joints(any_posture(1))
    assert Hand(side).joints(HandPosture.of_hand(side, joints))[:, :3] == pytest.approx(joints[:, :3])


def test_a_saved_animation_is_the_same_when_opened(tmp_path):
    keys = tuple(Key(n / 3, any_posture(n), 'a "b"\\ é\x7f', stop=n != 1) for n in range(3))
    animation = Animation((*keys, Key(2.0, UPRIGHT)), Hand("left", 0.16, 1.2), 30, 0.5)
    save_animation(animation, tmp_path / "a.toml")
    opened = load_animation(tmp_path / "a.toml")
    assert animation_text(opened) == animation_text(animation) and opened.keys[0].name == keys[0].name
    for number in range(0, animation.frame_count, 7):
        assert opened.frame(number).joints[:, :3] == pytest.approx(animation.frame(number).joints[:, :3], abs=2e-5)


def test_a_key_may_name_a_users_own_pose_but_a_built_in_name_keeps_its_meaning(tmp_path):
    (own := tmp_path / "config" / "glovesim").mkdir(parents=True)
    poses = '[[pose]]\nname = "cafe\u0301"\njoints = {index_pip = 33}\n[[pose]]\nname = "fist"'
    (own / "hand-poses.toml").write_text(poses, "utf-8")
    (file := tmp_path / "a.toml").write_text('key = [{time = 0, pose = "CAFÉ"}, {time = 1, pose = "fist"}]', "utf-8")
    mine, fist = (np.degrees(key.posture.fingers[1, 1, 0]) for key in load_animation(file).keys)
    assert mine == pytest.approx(33) and fist > 80
    with pytest.raises(InputError, match="check the path"):
        load_animation("~no-such-user/a.toml")


def test_a_typed_key_starts_from_the_one_before(tmp_path):
    text = '\ufeffSide = "Left"\r\n[[Key]]\r\nTime = 1\r\njoints.Wrist = 20\r\n[[Key]]\r\ntime = 0\r\npose = "FIST"'
    first, second = typed(tmp_path, text).keys
    assert np.degrees(first.posture.angles[PIP, 0]) > 90
    assert np.degrees(second.posture.angles - first.posture.angles).sum() == pytest.approx(20)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fps = 20", "missing required field key"),
        ('[[key]]\ntime = 0\npose = "fits"', 'key 1: no pose "fits"; did you mean "fist"'),
        ("[[key]]\ntime = 0\njoints.index_pip = 200", "index_pip cannot reach a flexion of 200°"),
        ("[[key]]\ntime = 1\n[[key]]\ntime = 1.0", "key 2: another key is also at 1 s"),
        ("[[key]]\ntime = 1e9", "key 1 time"),
        ("length = 185\n[[key]]\ntime = 0", "length"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"typed.toml.*{cause}"):
        typed(tmp_path, text)


@pytest.mark.parametrize("name", built_in_animations())
def test_an_example_opens_and_moves(name):
    animation = load_animation(name)
    assert abs(animation.frame(animation.frame_count // 2).joints - animation.frame(0).joints).max() > 0.03


def test_the_example_picks_up_a_cylinder_and_a_reset_plays_it_again():
    scene = load_scene("cylinders")
    with Session(scene, [plugins.find("inputs", "animation")("pick-up")]) as session:
        frames = [session.tick() for _ in range(6 * TICK_HZ)]
        again = session.tick([Reset()])
    assert [e.kind for frame in frames for e in frame.events if isinstance(e, GraspEvent)] == ["grasp", "release"]
    assert max(frame.poses[0, 2] for frame in frames) > 0.14
    assert frames[-1].poses[0, :3] - frames[0].poses[0, :3] == pytest.approx([-0.11, 0, 0], abs=0.01)
    assert np.array_equal(again.hands["right"].joints, frames[0].hands["right"].joints)


def test_a_motion_is_captured_from_the_emulated_glove():
    clip, editor, frames = reach_clip("cylinder/lying"), Editor(Animation()), []
    with LiveHands([via_glove(clip)]) as live:
        wait_for(lambda: len(frames) > TICK_HZ, lambda: frames.extend(live.frames()))
    take, truth = KeyRecorder(editor), ClipSource(clip)
    for frame in frames:
        take.add(frame.time, HandPosture.of_hand("right", frame.hands["right"].joints))
    for seconds in (0.0, 0.5, 1.0):
        real, played = truth.joints_at(seconds), Hand().joints(editor.animation.posture_at(1 + seconds))
        assert np.linalg.norm((played - played[0] - real + real[0])[:, :3], axis=1).mean() < 0.006


def test_the_command_says_what_is_wrong_before_it_needs_a_window(tmp_path, capsys):
    assert [main(["studio", *words]) for words in (["wav"], ["--input", "mouse"], [])] == [1, 1, 1]
    wrong_name, mouse, no_display = capsys.readouterr().err.splitlines()
    assert 'did you mean "wave"' in wrong_name and "sliders" in mouse and "no display" in no_display
