import re

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.frame import TICK_HZ, Recentre, Reset, RobotFile, RobotSample, UseRobot, UseScene
from sim.hand.shape import region_of
from sim.participant import Mailbox
from sim.robot.kinematics import with_mimics
from sim.robot.model import load_robot
from sim.session.session import Session
from sim.world.scene import Joint, Scene
from tests.puppet import FLAT, Puppet, box, events, path, placed, track
from tests.robot.driving import HELD_S, block_scene, follow, lifting, run, use


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return block_scene(tmp_path_factory.mktemp("block"))


@pytest.fixture(scope="module")
def lift(scene):
    return follow(scene, 2.0)


def lowest(state):
    return min(
        (Rotation.from_quat(pose[3:]).apply(np.array(piece.vertices)) + pose[:3])[:, 2].min()
        for link, pose in zip(load_robot(state.file.urdf).links, state.links, strict=True)
        for piece in link.colliders
    )


def test_it_lifts_and_lets_go(lift):
    assert track(lift)[round(HELD_S * TICK_HZ)] == pytest.approx([0.05, 0, 0.185], abs=0.03)
    assert track(lift)[-1, 2] < 0.05
    grasped, released = events(lift, "grasp", "release")
    assert grasped.side == "right" and "thumb" in grasped.regions
    assert grasped.time < 0.55 and 1.4 < released.time < 1.8
    assert {"thumb", "index"} <= {region for pulse in events(lift, "pulse") for region in pulse.regions}


def test_its_contacts_bear_the_weight_on_the_surface_and_add_up_to_the_fingers_forces(lift):
    frame = lift[round(HELD_S * TICK_HZ)]
    contacts = frame.contacts
    assert contacts["force"].sum(axis=0) == pytest.approx([0, 0, 0.2 * 9.81], abs=0.1)
    assert (abs(contacts["point_in_object"]) / [0.025, 0.03, 0.035]).max(axis=1) == pytest.approx(1, abs=0.06)
    assert (np.sum(contacts["force"] * contacts["normal"], axis=1) <= 0).all()
    for finger, force in enumerate(frame.robot.forces):
        own = [region_of(part) == finger + 1 for part in contacts["part"].tolist()]
        assert contacts["force"][own].sum(axis=0) == pytest.approx(force, abs=1e-4)


def test_a_mimic_joint_follows_its_leader_whatever_it_is_told():
    robot, mailbox = load_robot("box_hand"), Mailbox()
    targets = np.zeros(len(robot.neutral))
    targets[robot.driven] = ((robot.lower + robot.upper) / 2)[robot.driven]
    with Session(Scene(), [mailbox]) as session:
        session.tick([use()])
        mailbox.send(RobotSample(0.0, np.r_[0, 0, 0.4, 0, 0, 0, 1], targets))
        angles = run(session, 0.6)[-1].robot.angles
    assert angles == pytest.approx(with_mimics(robot.tree, targets), abs=0.01)
    assert angles != pytest.approx(targets, abs=0.1)


def test_nothing_but_friction_holds(scene):
    frames = follow(Scene(objects=(replace(scene.objects[0], friction=0.0),)), HELD_S)
    assert track(frames)[-1, 2] < 0.05


def test_a_robot_with_no_masses_and_hundreds_of_sensors_lifts_too(scene, tmp_path):
    sensor = '<link name="s{0}"/><joint name="s{0}" type="fixed"><parent link="palm"/><child link="s{0}"/></joint>'
    text = re.sub("<inertial>.*?</inertial>", "", load_robot("box_hand").path.read_text())
    (urdf := tmp_path / "a.urdf").write_text(
        text.replace("</robot>", "".join(map(sensor.format, range(200))) + "</robot>")
    )
    assert track(follow(scene, 1.1, robot=urdf))[-1, 2] > 0.15


def test_the_other_hand_touches_nothing(scene):
    with Session(scene, [Puppet(lambda time: placed(FLAT, [time - 0.1, 0, 0.03], side="left"), "left")]) as session:
        frames = run(session, 0.3, use())
    assert not any(frame.robot or len(frame.near) for frame in frames)
    assert np.array_equal(frames[-1].poses, frames[0].poses)


def test_an_object_that_would_topple_waits_until_it_is_touched(tmp_path):
    frames = follow(block_scene(tmp_path, rotation=(0, 10, 0), asleep=True), 0.8, lambda t: lifting(max(t - 0.2, 0)))
    touch = next(frame.tick for frame in frames if frame.contacts["force"].any())
    assert touch > 30
    assert frames[touch - 2].poses == pytest.approx(frames[0].poses, abs=1e-9)
    assert frames[-1].poses != pytest.approx(frames[0].poses, abs=1e-4)


def test_a_waiting_object_beside_it_is_moved_by_another(tmp_path):
    beside = box(tmp_path, (0.04, 0.04, 0.1), rotation=(0, 10, 0), asleep=True)
    falling = box(tmp_path, (0.02, 0.02, 0.02), position=(0.0, 0.0, 0.13))
    frames = follow(Scene(objects=(beside, falling)), 0.5, lambda time: placed(FLAT, [0.03, 0.11, 0.05]))
    assert not any(len(frame.contacts) for frame in frames)
    assert frames[-1].poses[0] != pytest.approx(frames[0].poses[0], abs=0.01)


def test_the_table_stops_it():
    height = path((0, 0.1), (0.3, -0.08))
    frames = follow(Scene(), 0.5, lambda time: placed(FLAT, [0, 0, height(time)]))
    assert -0.004 < lowest(frames[-1].robot) < 0.002


def test_it_appears_above_what_it_would_be_inside(scene):
    (frame,) = follow(scene, 1 / TICK_HZ, lambda time: placed(FLAT, [0, 0, 0.03]))
    assert frame.robot.base[2] > 0.07 > frame.robot.target_base[2]
    assert not len(frame.contacts)


def test_it_keeps_its_hold_while_the_hand_is_lost(scene):
    frames = follow(scene, 2.6, lambda time: lifting(time) if time < 1.2 else None)
    assert not frames[-1].hands and frames[-1].holds
    assert track(frames)[-1] == pytest.approx(track(frames)[150], abs=0.01)


def test_it_sweeps_nothing_away_when_the_hand_comes_back_elsewhere(scene):
    frames = follow(scene, 1.4, lambda t: None if 0.05 < t < 1.2 else placed(FLAT, [0, -0.3 + 0.6 * (t > 1), 0.04]))
    assert frames[-1].robot.base[:3] == pytest.approx(frames[-1].robot.target_base[:3], abs=0.002)
    assert np.array_equal(frames[-1].poses, frames[0].poses)


def test_it_comes_out_from_under_the_table():
    height = path((0, -0.4), (0.2, 0.1))
    frames = follow(Scene(), 0.7, lambda time: placed(FLAT, [0, 0, height(time)]))
    assert frames[0].robot.base[2] < -0.3 and frames[-1].robot.base[2] > 0.05


def test_it_pulls_a_drawer(tmp_path):
    slider = Joint("slider", "drawer", (1, 0, 0), limits=(0, 0.2), friction=2)
    scene = block_scene(tmp_path, position=(0.0, 0.0, 0.04), joints=(slider,))
    at = path((0.55, 0.0), (1.0, 0.1))
    frames = follow(scene, 1.2, lambda time: lifting(min(time, 0.5)) + np.r_[at(time), [0] * 6])
    assert frames[-1].joints["drawer"] == pytest.approx(0.1, abs=0.02)


def test_its_commands_as_samples_repeat_the_run_exactly_after_a_reset(scene, lift):
    mailbox = Mailbox()
    with Session(scene, [mailbox]) as session:
        for commands in ([use()], [Reset()]):
            for earlier in lift[:90]:
                mailbox.send(RobotSample(0.0, earlier.robot.target_base, earlier.robot.targets))
                frame = session.tick(() if earlier.tick else commands)
                assert np.array_equal(frame.robot.links, earlier.robot.links)
                assert np.array_equal(frame.poses, earlier.poses)
        assert frame.holds


def test_a_wild_sample_keeps_to_the_limits_of_range_and_speed():
    robot, mailbox = load_robot("box_hand"), Mailbox()
    with Session(Scene(), [mailbox]) as session:
        mailbox.send(RobotSample(0.0, np.array([0, 0, 0.3, 0, 0, 0, 2.0]), robot.neutral))
        session.tick([use()])
        states = []
        for base, seconds in (([0, 0, 0.3, 0, 0, 0, 1.0], 0.1), ([0, 0, -50, 1, 0, 0, 0.0], 0.3)):
            mailbox.send(RobotSample(0.0, np.array(base), np.full(len(robot.neutral), 99.0)))
            states += [frame.robot for frame in run(session, seconds)]
    assert (states[-1].targets[robot.driven] <= robot.upper[robot.driven] + 1e-6).all()
    assert abs(np.diff([state.base[2] for state in states])).max() * TICK_HZ < 2.6
    assert (states[10].angles - robot.neutral <= robot.speed * 12 / TICK_HZ).all()
    assert states[-1].base[2] > -0.01


@pytest.mark.parametrize("base, joints", [(np.ones(7), 3), (np.full(7, np.nan), None), (np.zeros(7), None)])
def test_a_sample_that_is_no_pose_is_refused(base, joints):
    mailbox = Mailbox()
    mailbox.send(RobotSample(0.0, base, load_robot("box_hand").neutral[:joints]))
    with Session(Scene(), [mailbox]) as session, pytest.raises(InputError, match="RobotSample"):
        session.tick([use()])


@pytest.mark.parametrize("command", [UseRobot(None), Recentre((0, 0, 0, 0, 0, 0, 1))])
def test_it_lets_go_when_it_is_taken_away(scene, command):
    with Session(scene, [Puppet(lambda time: lifting(time) if time < 0.8 else None)]) as session:
        assert run(session, 0.8, use())[-1].holds
        frame = session.tick([command])
    assert frame.robot is None and "release" in [event.kind for event in frame.events]


def test_it_stays_for_a_new_scene(scene):
    with Session(Scene(), [Puppet(lifting)]) as session:
        session.tick([use()])
        assert track(run(session, 1.1, UseScene(scene)))[-1, 2] > 0.15


def test_a_missing_robot_changes_nothing(tmp_path):
    with Session(Scene(objects=(box(tmp_path, (0.1,) * 3),)), []) as session:
        with pytest.raises(InputError, match="no such URDF"):
            session.tick([UseRobot(RobotFile(str(tmp_path / "none.urdf")))])
        assert session.tick().state.robot is None
