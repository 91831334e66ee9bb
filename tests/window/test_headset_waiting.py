"""The headset's view, in its own process, while SteamVR is stopped, has no real headset, or cannot see it."""

import itertools

import numpy as np
from PIL import ImageGrab

from sim.inputs.mouse import MouseHand
from sim.inputs.steamvr import runtime as retries
from sim.inputs.steamvr.connection import NULL_SERIAL
from sim.session.live import run_live
from sim.view.headset.live import show
from tests.window.desktop import PATIENCE_S
from tests.window.emulated_headset import EmulatedHeadset
from tests.window.views import SEATED


def run_script(session, steamvr, script):
    """Take one step of a generator for each frame that the view asks for, and end the view after the last."""
    newest, retries.RETRY_S = session.newest, 0.0

    def step():
        frame = newest()
        if frame.tick >= 0 and next(script, "over") == "over":
            session.ended = True
        return frame

    session.newest = step
    show(session, steamvr)
    assert steamvr.application is None


def wait(condition):
    return itertools.takewhile(lambda _: not condition(), itertools.repeat(None))


def shows_the_table():
    red, _, blue = np.asarray(ImageGrab.grab(), int)[450:600, 400:800].mean(axis=(0, 1))
    return red > blue + 30


def starting_late(session):
    steamvr = EmulatedHeadset(lambda _: None, size=(36, 40))
    steamvr.running, headset = False, steamvr.devices[0]

    def script():
        yield from wait(shows_the_table)
        assert not steamvr.running
        headset.serial, steamvr.running = NULL_SERIAL, True
        yield from wait(lambda: steamvr.application is not None)
        yield from range(10)
        assert steamvr.application == steamvr.VRApplication_Background
        headset.serial = "HMD-1"
        yield from wait(lambda: "headset" in session.frame.statuses)
        yield from range(50)
        assert "not tracked" in session.frame.statuses["headset"].faults[0] and shows_the_table()
        headset.motion, steamvr.dashboard_open = lambda _: SEATED, True
        yield from wait(lambda: steamvr.pictures and session.frame.statuses["headset"].interruption)

    run_script(session, steamvr, script())


def with_the_mouse(session):
    steamvr = EmulatedHeadset(lambda _: SEATED)
    steamvr.running = False
    run_script(session, steamvr, wait(shows_the_table))
    assert not steamvr.running


def with_an_old_compositor(session):
    steamvr = EmulatedHeadset(lambda _: SEATED)
    steamvr.compositor_up_to_date = False
    run_script(session, steamvr, wait(lambda: shows_the_table() and "headset" in session.frame.statuses))


def run_view(view, scene, sources=()):
    last = run_live(
        scene,
        sources,
        f"{__name__}:{view.__name__}",
        until=lambda frame: frame.time > PATIENCE_S or "view" in frame.statuses,
    )
    assert last.time < PATIENCE_S and "view" not in last.statuses
    return last


def test_the_window_shows_the_scene_until_a_real_headset_is_tracked(xdotool, mug):
    assert "dashboard" in run_view(starting_late, mug).statuses["headset"].interruption


def test_a_mouse_session_does_not_start_steamvr(xdotool, mug, capfd):
    run_view(with_the_mouse, mug, [MouseHand()])
    assert "No headset (SteamVR is not running" in capfd.readouterr().err


def test_an_old_compositor_is_a_fault_in_the_window(xdotool, mug):
    assert "out of date" in run_view(with_an_old_compositor, mug).statuses["headset"].faults[0]
