import pytest

from sim.cli import main
from sim.errors import InputError
from sim.inputs.mouse import MouseHand
from sim.record.reader import Recording
from sim.robot.model import load_robot
from sim.session.live.robot import LiveRobot
from sim.session.session import Session
from sim.world.scene import Scene
from tests.puppet import FLAT, Puppet, placed
from tests.robot.driving import run


def test_the_run_command_drives_a_robot_and_records_its_joints(tmp_path):
    (scene := tmp_path / "empty.toml").write_text("[table]\nheight = 0.7")
    words = ["--headless", "--input", "animation:wave", "--seconds", "0.3", "--record", str(tmp_path / "a.mcap")]
    assert main(["run", str(scene), "--robot", "box_hand", *words]) == 0
    track = Recording(tmp_path / "a.mcap").robot()
    assert len(track.time) > 30
    assert track.angles[-1] == pytest.approx(track.targets[-1], abs=0.3)


def test_it_asks_for_the_hand_of_its_side():
    left = Puppet(lambda time: placed(FLAT, [0, 0, 0.2], side="left"), "left")
    with Session(Scene(), [left], [LiveRobot(load_robot("box_hand"))]) as session:
        assert run(session, 0.05)[-1].statuses["robot"].prompt == "The robot follows your right hand"
        session.join(Puppet(lambda time: placed(FLAT, [0, 0, 0.2])))
        assert run(session, 0.05)[-1].statuses["robot"].prompt == ""


def test_a_left_robot_is_refused_for_the_mouse(tmp_path):
    (urdf := tmp_path / "left.urdf").write_bytes(load_robot("box_hand").path.read_bytes())
    urdf.with_suffix(".toml").write_text('side = "left"')
    with pytest.raises(InputError, match="left hand, and the mouse"):
        LiveRobot(load_robot(urdf)).get_ready([MouseHand("")])
