import numpy as np
import pytest
import trimesh
from mcap.reader import make_reader
from msgspec.structs import replace

from sim.frame import TICK_HZ, MoveObject, Reset, StartRecording, UseGraspRule
from sim.record.layout import SHAPES
from sim.record.reader import Recording
from sim.session.replay_clip import play as play_source
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.world import motor_hand
from sim.world.bullet import pybullet
from sim.world.scene import Scene
from tests.puppet import FLAT, Puppet, box, events, path, pinching, placed, play, solid, track

CUBE = (0.04, 0.06, 0.04)
WIDTH = path((0, 0.075), (0.4, 0.03), (1.5, 0.03), (1.7, 0.09))
AT = path((0.5, [0, 0, 0.025]), (1.2, [0.1, 0, 0.225]))


def lifting(time, side="right"):
    return pinching(WIDTH(time), AT(time), side=side)


def run(session, seconds, *commands):
    return [session.tick(commands if tick == 0 else ()) for tick in range(round(seconds * TICK_HZ))]


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_pinch_lifts_and_an_opening_hand_lets_go(tmp_path, side):
    frames = play([box(tmp_path, CUBE)], 2.5, **{side: lambda time: lifting(time, side)}, grasp="friction")
    assert track(frames)[170] == pytest.approx([0.1, 0, 0.22], abs=0.015)
    assert track(frames)[-1, 2] < 0.035
    grasped, released = events(frames, "grasp", "release")
    assert (grasped.side, released.kind) == (side, "release")
    assert "thumb" in grasped.regions
    assert grasped.time < 0.5 < 1.5 < released.time < 1.85


def test_nothing_but_friction_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(motor_hand, "MOTOR_HAND_FRICTION", 0.0)
    frames = play([box(tmp_path, CUBE)], 1.4, lifting, grasp="friction")
    assert track(frames)[-1, 2] < 0.035
    assert not frames[-1].holds


def test_a_push_moves_a_thing_and_is_no_grasp(tmp_path):
    at = path((0, [0, -0.1, 0.045]), (1, [0, 0.05, 0.045]))
    frames = play(
        [box(tmp_path, (0.1, 0.1, 0.06))], 1, lambda time: placed(FLAT, at(time), (90, 0, 0)), grasp="friction"
    )
    assert track(frames)[-1, 1] > 0.08
    assert not events(frames, "grasp")


def test_a_hand_that_is_lost_drops_what_it_held_and_comes_back_elsewhere(tmp_path):
    def hand(time):
        return lifting(time) if time < 1.3 else None if time < 3 else placed(FLAT, [0.5, 0, 0.3])

    frames = play([box(tmp_path, CUBE)], 3.2, hand, grasp="friction")
    assert track(frames)[260, 2] > 0.2 > 0.035 > track(frames)[-1, 2]
    assert [event.kind for event in events(frames, "grasp", "release")] == ["grasp", "release"]


def test_the_motor_hand_is_gone_after_a_reset(tmp_path):
    def constraints():
        return sum(pybullet.getNumConstraints(client) for client in range(64) if pybullet.isConnected(client))

    hand, before = Puppet(lifting), constraints()
    with Session(Scene(objects=(box(tmp_path, CUBE),)), [hand], grasp="friction") as session:
        assert run(session, 1.3)[-1].holds and constraints() > before
        frames = run(session, 0.15, Reset())
        assert constraints() == before
    assert [event.kind for event in events(frames, "grasp", "release")] == ["release"]
    assert track(frames)[-1, 2] < 0.2


@pytest.mark.parametrize("rules", [("caging", "friction"), ("friction", "caging"), ("attach", "caging")])
def test_a_new_rule_waits_until_the_hand_lets_go(tmp_path, rules):
    scene = Scene(objects=(box(tmp_path, CUBE),))
    with Session(scene, [Puppet(lambda time: lifting(time % 2.5))], grasp=rules[0]) as session:
        run(session, 0.9)
        run(session, 0.2, UseGraspRule(rules[1]))
        first = run(session, 0.3, StartRecording())[-1]  # which goes on from a snapshot
        run(session, 1.0)
        session.tick([MoveObject(0, (0.0, 0.0))])
        second = run(session, 1.5)[-1]
    for frame, rule in zip((first, second), rules, strict=True):
        assert frame.poses[0, 2] > 0.19
        assert [hold.grasp_type == "friction" for hold in frame.holds] == [rule == "friction"]


def test_a_finger_goes_into_a_hollow_that_the_hull_would_close(tmp_path):
    ring = solid(tmp_path, trimesh.creation.annulus(0.08, 0.1, 0.04, sections=6), position=(0.005, 0))
    height = path((0, 0.1), (0.5, 0.005))
    with Session(Scene(objects=(ring,)), [], grasp="friction") as session:
        assert session.tick().objects[0].item == replace(ring, collision="parts")
        assert len(session.world.shapes[0].parts) > 1
    frames = play([ring], 0.7, lambda time: placed(FLAT, [0, 0, height(time)], (0, 90, 0), about=12), grasp="friction")
    assert np.ptp(track(frames), axis=0).max() < 0.002


def test_a_recording_keeps_the_parts_and_replays_exactly(tmp_path):
    scene, file = Scene(objects=(box(tmp_path, CUBE),)), tmp_path / "lift.mcap"
    play_source(scene, [Puppet(lifting)], np.array([2.0]), "friction", record=StartRecording(str(file)))
    recording = Recording(file)
    with file.open("rb") as stream:
        assert sum(each.name.startswith(SHAPES) for each in make_reader(stream).iter_attachments()) == 2  # hull, parts
    again = replay_recording(recording)
    assert again.differs_from is None
    assert again.poses[:, 0, 2].max() > 0.2
