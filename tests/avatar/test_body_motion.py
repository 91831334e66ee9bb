import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from sim.apps.avatar.performer import Performer
from sim.avatar.body import body_bones, body_skin
from sim.avatar.motions import Motion, MotionLibrary, MotionStep
from sim.avatar.performance import FEET, Performance, standing
from sim.avatar.poses import body_poses, joint_rotations
from sim.avatar.skeleton import JOINT
from sim.errors import InputError
from sim.gestures.strokes import NAMES
from sim.rig.skinning import skinned_vertices

POSES, MOTIONS = body_poses(), MotionLibrary()


def performed(name, start="stand", end="stand", fps=30):
    return Performance(POSES, start, [MOTIONS[name]], end).frames(fps).joints()


def heights(joints):
    return np.array([skinned_vertices(body_skin(), body_bones(one))[:, 2].min() for one in joints])


@pytest.mark.parametrize("name", NAMES)
def test_each_gesture_goes_from_start_to_end_on_the_floor_without_a_jump(name):
    joints = performed(name, "kneel", "sit", fps=240)
    for frame, pose in ((0, "kneel"), (-1, "sit")):
        assert joints[frame, :, :3] == pytest.approx(standing(POSES[pose]).joints()[0, :, :3], abs=1e-5)
    gaps = heights(joints[::24])
    assert gaps.min() > -1e-4 and (gaps.max() > 0.25 if name == "lift" else gaps.max() < 1e-4)
    assert np.linalg.norm(np.diff(joints[..., :3], axis=0), axis=2).max() * 240 < 15


@pytest.mark.parametrize("name", ["wave", "chop", "punch"])
def test_feet_that_are_down_stay_where_they_are(name):
    assert np.ptp(performed(name)[:, FEET, :3], axis=0).max() < 0.012


@pytest.mark.parametrize("name", ["circle", "lift", "twist"])
def test_the_ball_of_a_foot_hardly_slides_while_it_is_on_the_floor(name):
    ankles = performed(name, fps=120)[:, FEET].reshape(-1, 7)
    balls = (ankles[:, :3] + Rotation.from_quat(ankles[:, 3:]).apply((0, 0.1235, -0.075))).reshape(-1, 2, 3)
    down = np.maximum(balls[1:, :, 2], balls[:-1, :, 2]) < 0.008
    assert down.mean() > 0.5
    assert (np.linalg.norm(np.diff(balls[..., :2], axis=0), axis=2) * down).sum(axis=0).max() < 0.035


def test_the_motions_do_what_they_are_said_to():
    wave, bow, punch, dance = map(performed, ("wave", "chop", "punch", "twist"))
    assert wave[:, JOINT["right_wrist"], 2].max() > wave[0, JOINT["head"], 2]
    assert bow[:, JOINT["head"], 2].min() < 1.35
    assert punch[:, [JOINT["left_wrist"], JOINT["right_wrist"]], 1].max(axis=0).min() > 0.6
    assert dance[:, JOINT["right_ankle"], 2].max() > 0.9
    facing = Rotation.from_quat(performed("circle")[:, 0, 3:]).apply((0, 1, 0))
    assert np.unwrap(np.arctan2(-facing[:, 0], facing[:, 1]))[-1] == pytest.approx(2 * np.pi)


def test_half_way_is_half_the_slerp_and_half_the_lerp(tmp_path):
    (file := tmp_path / "p.toml").write_text(
        '[[pose]]\nname = "far"\nposition = [1, 2, 0.9]\njoints = {head = [30, 0, 70]}'
    )
    poses = body_poses(file)
    middle = Performance(poses, "leap", [], "far").at(np.array([0.5]))
    ends = [poses["leap"], poses["far"]]
    assert middle.positions == pytest.approx(np.mean([standing(pose).positions for pose in ends], axis=0))
    for joint, turn in enumerate(middle.rotations[0]):
        expected = Slerp([0, 1], Rotation.from_quat([joint_rotations(pose.angles)[joint] for pose in ends]))(0.5)
        assert (expected.inv() * Rotation.from_quat(turn)).magnitude() < 1e-9


def test_a_gesture_in_the_middle_of_another_takes_over_smoothly():
    performer = Performer(POSES, MOTIONS, "stand", "cheer")
    performer.perform([MOTIONS["lift"]])
    before = performer.advance(1.0)
    performer.perform([MOTIONS["chop"]])
    assert before[0, 2] > 1.3 and np.abs(performer.advance(0.01) - before)[:, :3].max() < 0.01
    assert performer.playing == ["chop"]
    assert performer.advance(9.0)[:, :3] == pytest.approx(standing(POSES["cheer"]).joints()[0, :, :3], abs=1e-5)
    assert not performer.playing


def test_a_saved_motion_joins_the_typed_ones(tmp_path):
    typed = '\ufeff# mine\r\n[[Motion]]\r\nName = "Wave"\r\n[[Motion.Steps]]\r\nPose = "CHEER"\r\nseconds = 1'
    (file := tmp_path / "m.toml").write_bytes(typed.encode())
    own = Motion('a "quoted" 7', (MotionStep("kick", 0.25, False, True, -90.0), MotionStep("bow")), 1.5)
    MotionLibrary(file).save(own)
    again = MotionLibrary(file)
    assert (
        again[own.name] == own and again["wave"].steps == (MotionStep("CHEER", 1.0),) and "# mine" in file.read_text()
    )
    with pytest.raises(InputError, match="already a motion"):
        again.save(Motion("WAVE", own.steps))
    with pytest.raises(InputError, match="cannot be saved"):
        again.save(Motion("empty", ()))
    again.delete("wave")
    assert list(MotionLibrary(file)) == [*MOTIONS, own]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version = 2", "newer"),
        ('[[motion]]\nname = "a"\nsteps = []', "motion 1 steps"),
        ('[[motion]]\nname = "a"\nsteps = [{pose = "bow", seconds = 0}]', "steps 1 seconds"),
        ('[[motion]]\nname = "a"\nsteps = [{pose = "bow", turn = nan}]', "steps 1 turn"),
        ('[[motion]]\nname = "a"\nsteps = [{pose = "bow", second = 1}]', 'did you mean "seconds"'),
        ('[[motion]]\nname = "a"\nsteps = [{pose = "bwo"}]', "motion 'a': no pose \"bwo\""),
        ('[[motion]]\nname = "a"\nsteps = [' + '{pose = "bow", seconds = 30},' * 21 + "]", "the limit is 600"),
    ],
)
def test_a_bad_motion_is_refused_with_its_cause(tmp_path, text, words):
    (file := tmp_path / "m.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        Performance(POSES, "stand", [MotionLibrary(file)["a"]], "stand")
