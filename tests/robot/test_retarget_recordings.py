"""Recordings with more in them than one lift."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace

from sim.errors import InputError
from sim.frame import TICK_HZ, AddObject, MoveObject, Reset, StartRecording
from sim.record.writer import RecordingWriter
from sim.retarget.assembly import Marks, Timed
from sim.retarget.carry_path import CarryPath
from sim.retarget.clearance import Solver, obstacles_of
from sim.retarget.free_path import over_obstacles
from sim.retarget.retargeter import retarget
from sim.retarget.takes import Carry, Take, TakeCollector
from sim.retarget.verification import judge
from sim.retarget.waypoints import FASTEST_M_S, waypoints
from sim.robot.model import load_robot
from sim.session.session import Session
from sim.world.fields import field_shape
from sim.world.scene import Scene
from tests.puppet import Puppet, box, path, pinching
from tests.robot.driving import BLOCK

UPRIGHT, ON_ITS_SIDE = [0, 0, 0, 1], [0.5**0.5, 0, 0, 0.5**0.5]


def moving(start, end, side="right"):
    """A hand that carries a block from one place to another, and is clear of it after 2 s."""
    start, end, up = np.array([*start, 0.05]), np.array([*end, 0.05]), np.array([0, 0, 0.12])
    width = path((0.3, 0.11), (0.6, 0.035), (1.5, 0.035), (1.7, 0.11))
    at = path((0, start + up), (0.3, start), (0.6, start), (0.9, start + up), (1.2, end + up), (1.5, end))
    away = path((1.7, 0 * up), (2, up))
    return lambda time: pinching(width(time), at(time) + away(time), side=side)


def record(folder, objects, seconds, hands, commands=None):
    scene, file = Scene(objects=objects), folder / "session.mcap"
    with Session(scene, hands, [RecordingWriter(StartRecording(str(file)), scene, "caging")]) as session:
        for tick in range(round(seconds * TICK_HZ)):
            session.tick((commands or {}).get(tick, ()))
    return file


def test_the_robot_goes_on_through_edits_and_what_the_other_hand_moves_is_not_verified(tmp_path):
    blocks = box(tmp_path, BLOCK), box(tmp_path, BLOCK, position=(-0.3, 0))
    hands = [Puppet(moving((0, 0), (0.2, 0))), Puppet(moving((-0.3, 0), (-0.3, -0.2), "left"), "left")]
    edits = {120: [AddObject(replace(blocks[0], name="new", position=(0.5, 0.3)))], 130: [MoveObject(2, (0.5, -0.3))]}
    motion = retarget(record(tmp_path, blocks, 2.1, hands, edits | {1: [Reset()]}), "box_hand")
    assert motion.source_time[0] > 0  # the moment before the reset is left out
    assert motion.carry_verified.tolist() == [False, True] and not motion.verified
    assert np.linalg.norm(np.diff(motion.base[:, :3], axis=0), axis=1).max() * motion.fps <= FASTEST_M_S + 1e-6


def test_across_a_gap_in_the_tracking_the_robot_goes_over_a_wall(tmp_path):
    def hand(time):
        return None if 0.1 < time < 0.6 else pinching(0.1, np.array([-0.6 if time < 0.3 else 0.6, 0, 0.1]))

    wall = box(tmp_path, (0.02, 0.8, 0.3), fixed=True)
    motion, robot = retarget(record(tmp_path, (wall,), 0.9, [Puppet(hand)]), "box_hand"), load_robot("box_hand")
    links = np.concatenate([robot.link_poses(*state) for state in zip(motion.base, motion.targets, strict=True)])
    at_wall = links[np.abs(links[:, 0]) < 0.02]
    assert len(at_wall) and at_wall[:, 2].min() > 0.3


def test_a_recording_with_no_hand_says_so(tmp_path):
    with pytest.raises(InputError, match="no person's hand"):
        retarget(record(tmp_path, (), 0.1, []), "box_hand")


def standing(x, lift=0.0, turn=UPRIGHT):
    return [x, 0, 0.075 + lift, *turn]


LIFTS = 0.04 * np.sin(np.linspace(0, np.pi, 40))
TOPPLED = [0.3, 0, 0.06, *ON_ITS_SIDE]


@pytest.mark.parametrize(
    ("lifts", "ends", "is_verified"),
    [
        (0.9 * LIFTS, [standing(0.01), standing(0.3)], True),
        (0 * LIFTS, [standing(0), standing(0.3)], False),
        (LIFTS, [[0, *TOPPLED[1:]], standing(0.3)], False),
        (LIFTS, [standing(0), TOPPLED], False),
    ],
    ids=["alike", "never lifted", "left on its side", "neighbour toppled"],
)
def test_a_lift_that_ends_where_it_began_is_verified_only_if_all_went_alike(tmp_path, lifts, ends, is_verified):
    start, item = np.array([standing(0), standing(0.3)]), box(tmp_path, (0.12, 0.12, 0.15))
    carry = Carry(0, 0, np.array([standing(0, lift) for lift in LIFTS]), start[0], start)
    take = Take(np.arange(50) / 30, np.zeros((50, 21, 3)), (item, item), [carry], start, {0: start, 49: start}, {})
    poses = np.array([*([standing(0, lift), standing(0.3)] for lift in lifts), ends])
    assert judge(take, Timed(poses, take.times, [Marks(0, 0, 39)]), poses) == ([is_verified], [])


def test_threads_get_the_same_motion_as_in_a_dask_worker(tmp_path):
    file = record(tmp_path, (box(tmp_path, BLOCK),), 0.9, [Puppet(moving((0, 0), (0.2, 0)))])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(retarget, [file] * 2, [load_robot("box_hand")] * 2)
    assert first.verified and np.array_equal(first.base, second.base)


def test_a_hand_that_does_not_fit_where_the_carry_ends_lets_go_from_higher(tmp_path):
    solver, block = Solver(load_robot("box_hand")), box(tmp_path, (0.6, 0.6, 0.1))
    obstacles = obstacles_of([field_shape(block)], np.array([0, 0, 0.05, *UPRIGHT]))
    down = waypoints(np.array([[0, 0, z, *UPRIGHT, *solver.robot.neutral] for z in np.linspace(0.5, 0.08, 30)]), 0.1, 0)
    still = waypoints(down.states[:4], 0.1, 0)
    raised = over_obstacles(solver, CarryPath(still, still, down, down.reversed()), obstacles)
    gaps = [solver.gap(state, obstacles, 0.1) for state in (*raised.carrying.states, *raised.way_out.states)]
    assert solver.gap(down.states[-1], obstacles, 0.1) < 0 < min(gaps) < 0.02
    assert np.array_equal(raised.carrying.states[0], down.states[0])


def test_the_robot_keeps_what_is_handed_over(tmp_path):
    collector, block = TakeCollector("right"), box(tmp_path, BLOCK)
    with Session(Scene(objects=(block,)), [Puppet(moving((0, 0), (0.2, 0)))]) as session:
        for frame in (session.tick() for _ in range(2 * TICK_HZ)):
            holds = [hold._replace(side="left") if frame.time > 0.9 else hold for hold in frame.holds]
            collector.take(frame._replace(holds=holds))
    (take,) = collector.finish()
    assert len(take.carries) == 1 and np.allclose(take.carries[0].path[-1, :3], (0.2, 0, BLOCK[2] / 2), atol=0.01)
