"""Voltages on simavr's ADC pins, the firmware's binary, a pseudo-terminal, calibration, the hand, a dent."""

import time

import numpy as np
import pytest

from sim.frame import TICK_HZ, AddObject, Calibrate
from sim.hand.kinematics import angles_of
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.scene import Scene
from tests.sculpt.poking import TOP, as_mesh, slab

FLAT_KOHM, CURLED_KOHM = np.array([9, 10, 12, 9, 11, 10]), np.array([40, 55, 60, 50, 70, 45])
FLAT_MV, CURLED_MV = (5000 * kohm / (47 + kohm) for kohm in (FLAT_KOHM, CURLED_KOHM))
POKE = np.array([0, 0, 0, 1.3, 0.5, 0])  # of the way from flat to curled: the index finger ends up pointing down
DEPTH = 0.008


def test_voltages_become_a_dent(board, opened, profiles, tmp_path):
    glove = opened("flex", board.port)
    glove.pace = 0.15

    def tick(*commands):
        time.sleep(1 / TICK_HZ)
        return session.tick(commands)

    def bend(shares):
        """The frame in which the glove reads it."""
        millivolts, deadline = FLAT_MV + shares * (CURLED_MV - FLAT_MV), time.monotonic() + 30
        board.set_millivolts(millivolts)
        while True:
            frame = tick()
            if glove.link.raw is not None and np.abs(glove.link.raw - millivolts * 1024 / 5000).max() < 2.5:
                return frame
            assert time.monotonic() < deadline, frame.statuses

    with Session(Scene(), [glove]) as session:
        bend(0)
        frame = tick(Calibrate())
        while prompt := frame.statuses["right flex glove"].prompt:
            frame = bend(0 if "flat" in prompt else 1)
        assert not frame.statuses["right flex glove"].faults and (profiles / "default/flex.right.json").exists()

        curled = bend(1).hands["right"].joints
        assert np.linalg.norm(curled[4, :3] - curled[8, :3]) < 0.003
        poking = bend(POKE).hands["right"].joints
        expected = angles_of("right", curled)[1, :, 0] * POKE[3:]
        assert angles_of("right", poking)[1, :, 0] == pytest.approx(expected, abs=0.02)

        bend(0)
        clay_at = poking[8, :3] + [0, 0, DEPTH - TOP]
        tick(AddObject(slab(tmp_path, position=tuple(clay_at.tolist()))))
        assert bend(0).dents.total == 0
        for share in [*np.linspace(0.4, 1, 40), 1, 1, 1, 0]:
            bend(share * POKE)
        mesh = as_mesh(session.stage(SculptingStage).sculptor.soft[0].clay)

    top = mesh.vertices[(mesh.vertices[:, 2] > 0) & (np.abs(mesh.vertices[:, :2]).max(axis=1) < 0.07)]
    deepest = top[top[:, 2].argmin()]
    assert TOP - deepest[2] == pytest.approx(DEPTH, abs=0.001)
    assert np.linalg.norm(deepest[:2]) < 0.01 and mesh.is_watertight
