"""Views that misbehave, or that have a stand-in headset, for the tests to run in a view's process."""

import os
import time
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.frame import Reset, Status, UseGraspRule

SEATED = np.array([0.0, -0.6, 0.45, 0.5, 0.0, 0.0, 0.75**0.5])  # facing the table, and looking 30° down


def slow(session):
    """Tells the session of all that it has been given."""
    session.send(Reset())
    times, ticks, resets = [], set(), 0
    while not session.ended:
        frame = session.newest()
        times += [event.time for event in frame.events]
        ticks.add(frame.tick)
        resets += len(frame.commands)
        session.send(Status("slow", repr((times, len(ticks), resets))))
        time.sleep(0.2)


def changing_rule(session):
    session.send(UseGraspRule("glue"))
    while "view" not in session.newest().statuses:
        time.sleep(0.01)
    session.send(UseGraspRule("centroid"))
    while session.newest().statuses["view"].faults or session.frame.state.grasp != "centroid":
        time.sleep(0.01)


def taking_up_friction(session):
    session.send(UseGraspRule("friction"))
    session.send(Reset())
    watching(session)


def watching(session):
    while not session.ended:
        session.newest()
        time.sleep(0.01)


def stuck(session):
    session.newest()
    time.sleep(600)


def crashing(session):
    session.newest()
    os._exit(9)


def refusing(session):
    raise InputError("no OpenGL here")


def closing(session):
    while session.newest().tick < 10:
        time.sleep(0.01)


def headset(session):
    """SteamVR quits once the session has heard that the headset is drawn."""
    from sim.inputs.steamvr import table_place
    from sim.view.headset.live import show
    from tests.window.emulated_headset import EmulatedHeadset

    def head(_):
        if "headset" in session.frame.statuses:
            runtime.events.append(runtime.VREvent_Quit)
        return SEATED

    runtime = EmulatedHeadset(head, size=(90, 100))
    table_place.place_path = lambda: Path(__file__).with_name("no-table.toml")
    show(session, runtime)
    assert runtime.quit_acknowledged and not runtime.running and len(runtime.pictures) == 2
