"""The tracker's process. It has the only full-size pictures, and the only copy of MediaPipe."""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.inputs.webcam.hand_fit import warm_up
from sim.inputs.webcam.hand_tracker import HandTracker
from sim.inputs.webcam.landmarks import HandFinder, in_pixels, load_mediapipe
from sim.inputs.webcam.messages import CameraSetup, Detection
from sim.inputs.webcam.model import hand_model

PREVIEW_PIXELS = 320
REOPEN_S = 1.0


def watch(pipe: Connection, place: int | Path, setup: CameraSetup) -> None:
    """Say that it is ready, wait for the word to begin, and then send a `Detection` of each picture."""
    _silence_libraries()
    load_mediapipe()
    from sim.inputs.webcam.pictures import Video, Webcam, light_fault, shrunk

    device = Webcam(place) if isinstance(place, int) else Video(place)
    tracker = HandTracker(setup)

    def detections(pictures: Iterable[tuple[float, np.ndarray]]) -> Iterator[Detection]:
        for taken, picture in pictures:
            found = tracker.identify(taken, finder.find(taken, picture))
            preview = shrunk(picture, PREVIEW_PIXELS)
            pixels = tuple(in_pixels(hand, preview) for hand in found.values())
            yield Detection(taken, tracker.fit(taken, found), "" if found else light_fault(preview), preview, pixels)

    with closing(HandFinder(hand_model())) as finder:
        warm_up()
        pipe.send(True)
        pipe.recv()
        while True:
            for detection in detections(device.in_real_time()):
                pipe.send(detection)
            if not isinstance(place, int):
                return
            try:
                time.sleep(REOPEN_S)
                device = Webcam(place)
            except InputError as error:
                pipe.send(Detection(time.perf_counter(), {}, str(error)))


def track(pipe: Connection, path: Path, setup: CameraSetup) -> None:
    """Send the video's frame rate, and a list of the `Detection`s of all its pictures."""
    _silence_libraries()
    load_mediapipe()
    from tqdm import tqdm

    from sim.inputs.webcam.pictures import Video, light_fault

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which Python warns of when this process is killed
    video, tracker, seen = Video(path), HandTracker(setup), []
    with closing(HandFinder(hand_model())) as finder:
        for taken, picture in tqdm(video, total=video.count, unit="frame", disable=None, leave=False):
            found = finder.find(taken, picture)
            seen.append((taken, found, "" if found else light_fault(picture)))
    if loss := video.loss(seen[-1][0]):
        print(loss, file=sys.stderr)
    hands = tracker.whole_video([(taken, found) for taken, found, _ in seen])
    pipe.send((video.fps, [Detection(taken, own, fault) for (taken, _, fault), own in zip(seen, hands, strict=True)]))


def _silence_libraries() -> None:
    """MediaPipe, OpenCV and FFmpeg write pages of notes straight to the standard error. Python keeps a way to it."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
