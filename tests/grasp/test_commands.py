"""Commands that come while something is held."""

import pytest

from sim.frame import DeleteObject, MoveObject, StartRecording
from sim.grasp.rule import object_to_palm
from sim.session.session import Session
from sim.world.holding import Hold
from sim.world.scene import Scene
from tests.puppet import Puppet, box, events, path, pinching


def both_lifting(folder, grasp):
    width, height = path((0, 0.07), (0.4, 0.034)), path((0.5, 0.025), (1, 0.125))
    places = {"left": 0.2, "right": -0.2}
    items = tuple(box(folder, (0.04, 0.06, 0.04), position=(0, y)) for y in places.values())
    hands = [Puppet(lambda t, s=s: pinching(width(t), [0, places[s], height(t)], side=s), s) for s in places]
    return Session(Scene(objects=items), hands, grasp=grasp)


@pytest.mark.parametrize("grasp", ["caging", "attach", "centroid", "friction"])
@pytest.mark.parametrize("edit", [DeleteObject(0), MoveObject(0, (0.4, 0.2))], ids=["delete", "move"])
def test_an_edit_of_one_held_object_leaves_the_other_in_its_hand(tmp_path, grasp, edit):
    with both_lifting(tmp_path, grasp) as session:
        before = [session.tick() for _ in range(130)][-1]
        after = [session.tick([edit] * (tick == 0)) for tick in range(40)]
    assert [(event.kind, event.side) for event in events(after, "grasp", "release")] == [("release", "left")]
    assert after[-1].poses[1, :3] == pytest.approx(before.poses[1, :3], abs=0.005)


class TakesOnce:
    """A user's rule with no `state`. It takes only what still lies on the table."""

    def __init__(self):
        self.held = []

    def holds(self, hands, world):
        if not self.held and world.poses[1, 2] < 0.03 and (world.near["depth"] > 0).any():
            self.held = [Hold("right", 1, object_to_palm(hands["right"], world.poses[1]))]
        return self.held


def test_a_users_rule_keeps_its_hold_when_a_recording_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runtime.plugins.find", lambda *_: TakesOnce)
    with both_lifting(tmp_path, "mine") as session:
        frames = [session.tick([StartRecording()] * (tick == 130)) for tick in range(170)]
    assert frames[-1].holds and frames[-1].poses[1, 2] > 0.1
