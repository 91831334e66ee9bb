"""The whole way, through MediaPipe itself."""

import re
import select
import socket
import subprocess
import sys
from contextlib import closing

import av
import numpy as np
import pytest

from sim.cli import main
from sim.errors import InputError
from sim.frame import StartRecording
from sim.inputs.clip_file import load_clip
from sim.inputs.webcam.landmarks import load_mediapipe
from sim.inputs.webcam.messages import CameraSetup
from sim.inputs.webcam.model import MODEL_VARIABLE
from sim.inputs.webcam.source import WebcamSource
from sim.record.reader import Recording
from sim.runtime.link import Link
from sim.session.live import run_live
from sim.view.mp4 import write_mp4
from sim.world.scene import Scene
from tests.webcam.filming import FPS, pictures, posing_take
from tests.window.desktop import PATIENCE_S

FRAMES, SIZE = 24, (640, 360)


def written(path, frames):
    with path.open("wb") as stream:
        write_mp4(stream, frames, len(frames), SIZE, FPS)
    return path


@pytest.fixture(scope="module")
def take():
    """A right hand, in the left half of the picture."""
    own = posing_take(0)._replace(size=SIZE, field_of_view=67.0, eye=np.array([0, 0.55, 0.2]))
    joints = own.joints[0] + np.r_[np.subtract((0.16, 0, 0.12), own.joints[0, 0, :3]), 0, 0, 0, 0]
    return own._replace(joints=np.array([joints] * FRAMES))


@pytest.fixture(scope="module")
def video(take, tmp_path_factory):
    """Its mirror image comes in as a left hand after a few frames."""
    folder = tmp_path_factory.mktemp("video")
    frames = list(pictures(take, folder))
    for frame in frames[4:]:
        frame[:, SIZE[0] // 2 :] = frame[:, SIZE[0] // 2 - 1 :: -1]
    return written(folder / "two hånds, 100%d.mp4", frames)


def test_a_video_of_two_hands_becomes_a_clip_and_nothing_is_sent(model, take, video, tmp_path, monkeypatch, capfd):
    with socket.create_server(("127.0.0.1", 0)) as proxy:  # where MediaPipe's reports would go
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "localhost")
        assert main(["track", str(video), "--out", str(tmp_path / "clip.npz")]) == 0
        assert not select.select([proxy], [], [], 0)[0]
    assert "INFO" not in capfd.readouterr().err
    clip = load_clip(tmp_path / "clip.npz")
    assert (clip.side, clip.fps, len(clip.keypoints)) == ("right", FPS, FRAMES) and not clip.scene.objects
    errors = clip.keypoints - take.joints[..., :3]
    assert np.linalg.norm(errors - errors.mean(axis=(0, 1)), axis=2)[:, 4::4].mean() < 0.02
    np.testing.assert_allclose(clip.keypoints[-1, 0] - clip.other[-1, 0], (0.32, 0, 0), atol=0.05)
    assert main(["track", str(video), "--out", str(tmp_path / "clip.npz")]) == 1
    assert "already exists" in capfd.readouterr().err


def test_a_camera_that_is_unplugged_comes_back_and_no_picture_is_recorded(model, video, tmp_path):
    link = Link("tests.webcam.camera:watch", 0, CameraSetup(), video, [3, *[0] * 40, 10**6], crash="crashed")
    assert link.answered.wait(PATIENCE_S) and link.inbox.pop() is True
    source, path = WebcamSource(link, CameraSetup()), tmp_path / "session.mcap"
    run_live(
        Scene(), [source], until=lambda frame: frame.hands or frame.time > PATIENCE_S, record=StartRecording(str(path))
    )
    frames = list(Recording(path).frames())
    assert list(frames[-1].hands) == ["right"] and source.preview.picture.shape == (180, 320, 3)
    assert any(
        "plug it in" in fault for frame in frames for status in frame.statuses.values() for fault in status.faults
    )
    assert {type(sample).__name__ for frame in frames for sample in frame.samples} == {"Status", "HandSample"}


def test_no_camera_is_one_line(video):
    link = Link("tests.webcam.camera:watch", 0, CameraSetup(), video, [0], crash="crashed")
    with closing(link), pytest.raises(InputError, match=r"^camera 0 gives no picture; plug it in.*webcam:1$"):
        link.result()


@pytest.mark.parametrize("fault", ["too dark", "not a video", "not a MediaPipe hand model"])
def test_a_fault_is_one_line_and_leaves_no_clip(model, fault, tmp_path, monkeypatch, capfd):
    path = written(tmp_path / "dark.mp4", [np.full((*SIZE[::-1], 3), 10, np.uint8)] * 2)
    if fault == "not a video":
        path.write_bytes(path.read_bytes()[:200])
    elif fault != "too dark":
        monkeypatch.setenv(MODEL_VARIABLE, str(path))
    assert main(["track", str(path), "--out", str(tmp_path / "clip.npz")]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert fault in line and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("damage", ["some pictures are damaged", "it ends at 0.5 s of its 1.0 s"])
def test_a_damaged_video_gives_what_can_be_read_and_one_line(model, take, tmp_path, damage):
    with av.open(path := tmp_path / "hand.avi", "w") as container:
        stream = container.add_stream("mjpeg", FPS, width=SIZE[0], height=SIZE[1], pix_fmt="yuvj420p")
        picture, *_ = pictures(take._replace(joints=take.joints[:1]), tmp_path)
        for _ in range(FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
    data = path.read_bytes()
    middle = [found.start() for found in re.finditer(b"00dc....\xff\xd8", data, re.DOTALL)][FPS // 2]
    is_cut = "ends" in damage
    path.write_bytes(data[:middle] if is_cut else data[: middle + 8] + bytes(1000) + data[middle + 1008 :])
    command = [sys.executable, "-m", "sim", "track", path, "--out", tmp_path / "clip.npz"]
    (line,) = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert damage in line and len(load_clip(tmp_path / "clip.npz").keypoints) == (FPS // 2 if is_cut else FPS)


def test_without_the_extra_the_line_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(InputError, match=r'pip install -e "\.\[webcam\]"'):
        load_mediapipe()
