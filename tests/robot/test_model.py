import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.robot.follower import SQUEEZE_M, Follower
from sim.robot.model import load_robot
from tests.puppet import pinching

BOX_HAND = load_robot("box_hand").path.read_text()


def saved(folder, urdf=BOX_HAND, settings=None):
    (folder / "hand.urdf").write_text(urdf)
    if settings:
        (folder / "hand.toml").write_text(settings)
    return load_robot(folder / "hand.urdf")


def last_links(robot):
    return [robot.links[finger.tip_link].name for finger in robot.fingers]


def fingertips(robot, base, angles):
    poses = robot.link_poses(base, angles)[[finger.tip_link for finger in robot.fingers]]
    return poses[:, :3] + Rotation.from_quat(poses[:, 3:]).apply([finger.tip for finger in robot.fingers])


def test_fingers_are_found_whatever_their_names_and_order(tmp_path):
    root = ElementTree.fromstring(BOX_HAND.replace("thumb", "c").replace("index", "a").replace("ring", "thumb"))
    root[:] = root[::-1]
    robot = saved(tmp_path, ElementTree.tostring(root, "unicode"))
    assert last_links(robot) == ["c_3_link", "a_3_link", "middle_3_link", "thumb_3_link"]
    assert (robot.side, len(robot.joint_names), len(robot.driven)) == ("right", 17, 13)


@pytest.mark.parametrize(
    ("name", "side", "index"),
    [
        ("allegro_hand/allegro_hand_right", "right", "link_3.0"),
        ("allegro_hand/allegro_hand_left", "left", "link_11.0"),
        ("leap_hand/leap_hand_right", "right", "fingertip"),
    ],
)
def test_real_hands(data, name, side, index):
    robot = load_robot(data / "robots" / f"{name}.urdf")
    assert (robot.side, last_links(robot)[1], len(robot.fingers)) == (side, index, 4)


def test_a_wrist_is_locked(tmp_path):
    wrist = '<link name="arm"/><joint name="wrist" type="continuous"><parent link="arm"/><child link="palm"/></joint>'
    robot = saved(tmp_path, BOX_HAND.replace("</robot>", f"{wrist}</robot>"))
    assert robot.joint_names == load_robot("box_hand").joint_names


def test_settings_overrule_what_is_found(tmp_path):
    settings = 'side = "left"\nthumb = "thumb_3_link"\nindex = "ring_3_link"\nmiddle = "index_3_link"\ntorque = 2\n'
    robot = saved(tmp_path, settings=settings + '[[mimic]]\njoint = "index_3"\nfollows = ""')
    assert last_links(robot) == ["thumb_3_link", "ring_3_link", "index_3_link"]
    assert (robot.side, len(robot.driven), set(robot.effort)) == ("left", 14, {2})


@pytest.mark.parametrize(
    ("urdf", "settings", "cause"),
    [
        (BOX_HAND, 'thumb = "thumb_3_lnk"', 'did you mean "thumb_3_link"'),
        (BOX_HAND.replace('mimic joint="ring_2"', 'mimic joint="ring_3"'), None, "cannot mimic"),
        (re.sub('type="revolute"', 'type="fixed"', BOX_HAND), None, "0 joints that move"),
    ],
    ids=["link", "mimic", "rigid"],
)
def test_what_is_no_hand_is_refused(tmp_path, urdf, settings, cause):
    with pytest.raises(InputError, match=f"hand.urdf: .*{cause}"):
        saved(tmp_path, urdf, settings)


def test_a_follower_puts_its_fingertips_at_the_persons_within_its_limits():
    robot = load_robot("box_hand")
    follower = Follower(robot)
    for share in np.linspace(0, 1, 30):
        hand = pinching(0.09 - 0.06 * share, [0.3 * share, 0, 0.2], turn=(60 * share, 0, 90 * share))[:, :3]
        base, angles = follower.follow(hand)
        assert np.linalg.norm(fingertips(robot, base, angles) - hand[4:17:4], axis=1).max() < 0.008
        assert np.allclose(angles, robot.within_limits(angles))
    apertures = [np.linalg.norm(np.subtract(*fingertips(robot, *follower.follow(hand, own))[:2])) for own in (0, 1)]
    assert apertures[0] - apertures[1] == pytest.approx(2 * SQUEEZE_M, abs=0.004)
