"""The participant that puts a robot hand into a live session."""

from collections.abc import Sequence

from sim.errors import InputError
from sim.frame import Frame, RobotFile, Status, UseRobot
from sim.inputs.mouse import MouseHand
from sim.participant import Mailbox, Participant, StatusFilter
from sim.robot.model import Robot
from sim.session.live.warm_up import warm_up_robot
from sim.world.scene import Scene

NAME = "robot"  # of its `Status`


class LiveRobot(Mailbox):
    """It asks for the hand of the robot's side while only the other one is seen."""

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._robot, self._file, self._told = robot, RobotFile(str(robot.path)), StatusFilter(Status(NAME))
        self.send(UseRobot(self._file))

    def enter_scene(self, scene: Scene) -> None:
        self._scene = scene

    def get_ready(self, sources: Sequence[Participant]) -> None:
        if self._robot.side == "left" and sources and all(isinstance(source, MouseHand) for source in sources):
            raise InputError(
                f"{self._robot.path}: it is a left hand, and the mouse is a right one; give another --input"
            )
        warm_up_robot(self._scene, self._file, self._robot.side)

    def take(self, frame: Frame) -> None:
        side = self._robot.side
        prompt = f"The robot follows your {side} hand" if frame.hands and side not in frame.hands else ""
        for changed in self._told.changes(Status(NAME, prompt=prompt)):
            self.send(changed)
