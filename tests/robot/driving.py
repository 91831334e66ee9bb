"""A scripted person who lifts a block, and sessions in which a robot follows them."""

from sim.frame import TICK_HZ, RobotFile, UseRobot
from sim.robot.model import load_robot
from sim.session.session import Session
from sim.world.scene import Scene
from tests.puppet import Puppet, box, path, pinching

BLOCK = (0.05, 0.06, 0.07)
WIDTH = path((0.1, 0.11), (0.5, 0.02), (1.4, 0.02), (1.6, 0.11))
AT = path((0.55, [0, 0, 0.05]), (1.05, [0.05, 0, 0.2]))
HELD_S = 1.3  # when the block is in the air, and still


def lifting(time):
    return pinching(WIDTH(time), AT(time))


def use(robot="box_hand"):
    return UseRobot(RobotFile(str(load_robot(robot).path)))


def block_scene(folder, **fields):
    return Scene(objects=(box(folder, BLOCK, **fields),))


def run(session, seconds, *commands):
    return [session.tick(commands if tick == 0 else ()) for tick in range(round(seconds * TICK_HZ))]


def follow(scene, seconds, hand=lifting, robot="box_hand", sinks=()):
    with Session(scene, [Puppet(hand)], sinks) as session:
        return run(session, seconds, use(robot))
