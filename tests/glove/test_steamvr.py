import operator
import sys
import threading

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.steamvr_faults import KINDS, run_faults
from sim.errors import InputError
from sim.frame import Recentre
from sim.inputs.steamvr import errors
from sim.inputs.steamvr.connection import CONTROLLER, entries, open_steamvr
from sim.inputs.steamvr.emulator import EmulatedDevice, EmulatedSteamVr
from sim.inputs.steamvr.trackers import Trackers
from tests.window.emulated_headset import EmulatedHeadset


def test_a_headset_facing_forward_looks_along_y_with_z_up():
    with open_steamvr(openvr=EmulatedSteamVr({})) as steamvr:
        tracked = steamvr.openvr.TrackedDevicePose_t(bPoseIsValid=True, eTrackingResult=200)
        for row, values in enumerate([(1, 0, 0, 0.1), (0, 1, 0, 1.75), (0, 0, 1, -0.2)]):
            tracked.mDeviceToAbsoluteTracking.m[row][:] = values
        head = steamvr.in_world(tracked)
        np.testing.assert_allclose(head[:3], [0.1, -0.4, 1.0], atol=1e-6)
        axes = Rotation.from_quat(head[3:]).apply([[0, 0, -1], [0, 1, 0]])
        np.testing.assert_allclose(axes, [[0, 1, 0], [0, 0, 1]], atol=1e-6)
        steamvr.apply(Recentre((1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)))
        np.testing.assert_allclose(steamvr.in_world(tracked)[:3], [0.9, -0.2, 1.75], atol=1e-6)
        entries(tracked.mDeviceToAbsoluteTracking)[0, 3] = np.nan
        assert steamvr.in_world(tracked) is None


def test_an_emulated_pose_comes_back_and_a_hidden_one_does_not():
    turn = Rotation.random(rng=1)
    devices = {3: EmulatedDevice("a", lambda time: np.r_[time, 2, 3, turn.as_quat()]), 4: EmulatedDevice("b", {}.get)}
    with open_steamvr(openvr=EmulatedSteamVr(devices, lambda: 1.0)) as steamvr:
        seen, hidden, absent = map(steamvr.in_world, steamvr.poses()[3:6])
    np.testing.assert_allclose(seen[:3], [1, 2, 3], atol=1e-6)
    assert Rotation.from_quat(seen[3:]).approx_equal(turn, 1e-6)
    assert hidden is None and absent is None


def still(time):
    return np.array([0, 0, 0, 0, 0, 0, 1.0])


def with_tracker(**fields):
    emulated = EmulatedSteamVr({3: EmulatedDevice("LHR-1", still)})
    vars(emulated).update(fields)
    return emulated


def test_the_last_user_shuts_it_down():
    emulated = EmulatedSteamVr({})
    first, second = open_steamvr(openvr=emulated), open_steamvr(openvr=emulated)
    first.close()
    first.close()
    assert second.connected and emulated.application == emulated.VRApplication_Background
    second.close()
    assert emulated.application is None


def test_every_user_hears_of_quitting_and_follows_again_after_a_restart():
    emulated = with_tracker()
    both = [Trackers(open_steamvr(openvr=emulated, run=operator.call)) for _ in range(2)]
    emulated.quit()
    for time in range(5):
        assert [(trackers.poll(time), trackers.fault) for trackers in both] == [({}, errors.HAS_QUIT)] * 2
    assert emulated.quit_acknowledged and not emulated.running
    emulated.running = True
    assert [list(trackers.poll(8.0)) for trackers in both] == [["LHR-1"]] * 2


@pytest.mark.parametrize(
    ("field", "broken", "words"),
    [("running", False, "not running"), ("requires_headset", True, "requireHmd"), ("up_to_date", False, "out of date")],
)
def test_a_steamvr_that_is_not_ready_is_named_left_alone_and_joined_later(field, broken, words):
    emulated = with_tracker(**{field: broken})
    trackers = Trackers(open_steamvr(openvr=emulated, run=operator.call))
    assert not any(trackers.poll(time) for time in range(5))
    assert words in trackers.fault and getattr(emulated, field) == broken
    setattr(emulated, field, not broken)
    assert list(trackers.poll(6.0)) == ["LHR-1"] and not trackers.fault


def test_a_try_that_hangs_holds_up_neither_a_tick_nor_closing():
    emulated, begun, released, threads = with_tracker(running=False), threading.Event(), threading.Event(), []
    trackers, init = Trackers(open_steamvr(openvr=emulated)), emulated.init

    def hang(application_type):
        threads.append(threading.current_thread())
        begun.set()
        released.wait()
        return init(application_type)

    emulated.init, emulated.running = hang, True
    assert not any(trackers.poll(time) for time in range(20))
    assert begun.wait(30)
    trackers.close()
    released.set()
    (thread,) = threads
    thread.join()
    assert emulated.application is None


def test_a_tracker_whose_driver_names_no_role_is_followed():
    devices = {3: EmulatedDevice("a", still, role="")}
    with open_steamvr(openvr=EmulatedSteamVr(devices)) as steamvr:
        assert list(Trackers(steamvr).poll(0.0)) == ["a"]


def test_a_tracker_is_followed_in_any_class_and_its_turned_frame_has_another_role():
    emulated = with_tracker()
    emulated.devices[4] = EmulatedDevice("LHR-2", still, CONTROLLER, "vive_tracker")
    emulated.devices[5] = EmulatedDevice("LHR-3", still, CONTROLLER, "vive_controller")
    trackers = Trackers(open_steamvr(openvr=emulated))
    before = trackers.poll(0.0)
    assert list(before) == ["LHR-1", "LHR-2"]
    emulated.devices[3].kind = CONTROLLER
    after = trackers.poll(0.01)["LHR-1"]
    assert after.role != before["LHR-1"].role
    assert not np.allclose(after.tracker_to_room, before["LHR-1"].tracker_to_room)
    emulated.devices[3].role = "vive_controller"
    assert list(trackers.poll(1.0, wanted=["lhr-3", None])) == ["LHR-1", "LHR-2", "LHR-3"]


@pytest.mark.parametrize(("code", "words"), [(126, "no headset"), (102, "damaged"), (306, "306, Init"), (9999, "9999")])
def test_other_errors_are_named_and_so_is_one_that_is_newer_than_the_library(code, words):
    emulated = with_tracker()
    emulated.init = lambda _: emulated.error_code.InitError.check_error_value(code)
    with open_steamvr(openvr=emulated) as steamvr:
        assert words in steamvr.fault


def test_a_missing_library_or_installation_or_an_old_compositor_is_one_line(monkeypatch):
    with pytest.raises(InputError, match="not installed"):
        open_steamvr(openvr=with_tracker(installed=False))
    headset = EmulatedHeadset(still)
    headset.compositor_up_to_date = False
    with pytest.raises(InputError, match="out of date"):
        open_steamvr("scene", headset)
    monkeypatch.setitem(sys.modules, "openvr", None)
    with pytest.raises(InputError, match="does not load"):
        open_steamvr()


def test_every_kind_of_fault_is_named_and_recovered_from():
    outcome = run_faults(120, seed=1, hertz=20)
    assert set(outcome.faults) == set(KINDS) and outcome.failures == []
