"""Reading pictures from a camera or a video, as (height, width, 3) bytes of RGB."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2
import numpy as np

from sim.errors import InputError
from sim.inputs.clip_file import LONGEST_S

CAMERA_SIZE, CAMERA_FPS = (1280, 720), 30
LONGEST_SIDE = 1280  # MediaPipe shrinks the hand to 224 pixels, and does not smooth it first
MOST_UNREADABLE = 1000  # reads in a row; OpenCV does not tell a damaged picture from the end of the file
WHOLE_SHARE = 0.95  # of the length that a file states, which may be that of its sound
DARK, BRIGHT = 40, 235  # mean levels, of 255


class Video:
    """A file's pictures, turned upright, each with its time. Damaged ones are passed over."""

    def __init__(self, path: Path) -> None:
        if not os.path.isfile(path):  # noqa: PTH113  (pathlib's raises for too long a name)
            raise InputError(f"{path}: no such file; give the path of a video")
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, (cv2.CAP_PROP_N_THREADS, 1))
        self._path, self._is_damaged = path, False
        self._first = self._next_picture()
        if self._first is None:
            raise InputError(f"{path}: not a video that can be read; give a whole MP4, MOV, WebM or AVI file")
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps if 1 <= fps < 1000 else float(CAMERA_FPS)  # a browser's WebM has no rate, or that of its clock
        self.count = max(round(self._capture.get(cv2.CAP_PROP_FRAME_COUNT) * self.fps / max(fps, 1)), 0)  # roughly
        if self.count / self.fps > LONGEST_S:
            raise InputError(f"{path}: it lasts over {LONGEST_S // 3600} hours; split it into shorter videos")

    def __iter__(self) -> Iterator[tuple[float, np.ndarray]]:
        picture, seconds, start = self._first, 0.0, self._capture.get(cv2.CAP_PROP_POS_MSEC)
        while picture is not None and seconds <= LONGEST_S:
            yield seconds, _prepared(picture)
            picture = self._next_picture()
            stamp = (self._capture.get(cv2.CAP_PROP_POS_MSEC) - start) / 1000
            seconds = stamp if stamp > seconds else seconds + 1 / self.fps

    def in_real_time(self) -> Iterator[tuple[float, np.ndarray]]:
        """As a camera would give them: none early, and none that is late. The times are `time.perf_counter`'s."""
        start = shown = time.perf_counter()
        for seconds, picture in self:
            time.sleep(max(0.0, start + seconds - time.perf_counter()))
            now = time.perf_counter()
            if now - start - seconds < 1 / self.fps or now - shown > 3 / CAMERA_FPS:  # reading alone may be too slow
                yield start + seconds, picture
                shown = time.perf_counter()

    def loss(self, last_s: float) -> str:
        """Given the time of its last picture: what could not be read, if anything."""
        if last_s + 2 / self.fps < WHOLE_SHARE * (length := self.count / self.fps):
            return f"{self._path}: it ends at {last_s:.1f} s of its {length:.1f} s; if it was cut short, copy it again"
        return f"{self._path}: some pictures are damaged, and are left out; copy it again" if self._is_damaged else ""

    def _next_picture(self) -> np.ndarray | None:
        for failures in range(MOST_UNREADABLE):
            if (picture := self._capture.read()[1]) is not None:
                self._is_damaged |= failures > 0
                return picture
        return None


class Webcam:
    def __init__(self, number: int) -> None:
        self._capture = cv2.VideoCapture(number)
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 is too slow for raw pictures
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIZE[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIZE[1])
        self._capture.set(cv2.CAP_PROP_FPS, CAMERA_FPS)
        if self._capture.read()[1] is None:
            self._capture.release()
            raise InputError(
                f"camera {number} gives no picture; plug it in, close other programs that use it, allow its use in "
                f"the system's privacy settings, or try --input webcam:{0 if number else 1}"
            )

    def in_real_time(self) -> Iterator[tuple[float, np.ndarray]]:
        """The newest picture each time, until the camera fails. The times are `time.perf_counter`'s.

        A thread reads the camera, since its driver would hand over old pictures whenever the tracker is slow.
        """
        pictures = SimpleQueue[tuple[float, np.ndarray] | None]()

        def read() -> None:
            try:
                while (picture := self._capture.read()[1]) is not None:
                    with suppress(Empty):
                        pictures.get_nowait()
                    pictures.put((time.perf_counter(), picture))
            finally:
                self._capture.release()
                pictures.put(None)

        threading.Thread(target=read, daemon=True).start()
        while newest := pictures.get():
            yield newest[0], _prepared(newest[1])


def light_fault(picture: np.ndarray) -> str:
    """What is wrong with the light, if anything, and its remedy."""
    level = picture[::8, ::8].mean()
    if level < DARK:
        return "the picture is too dark; light the hand from the camera's side, and uncover the lens"
    if level > BRIGHT:
        return "the picture is too bright; turn the camera away from windows and lamps"
    return ""


def shrunk(picture: np.ndarray, longest_side: int) -> np.ndarray:
    scale = longest_side / max(picture.shape)
    size = math.ceil(scale * picture.shape[1]), math.ceil(scale * picture.shape[0])
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if scale < 1 else picture


def _prepared(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(shrunk(picture, LONGEST_SIDE), cv2.COLOR_BGR2RGB)
