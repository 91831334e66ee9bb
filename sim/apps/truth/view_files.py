"""The files that `truth` and `cameras` both write: three pictures and a line for each view, and a manifest."""

import os
import zlib
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from sim.export.folder import Folder

VIEWS = "views.jsonl"
PICTURES = ("image", "depth", "mask")  # a folder each
_ENCODERS = min(os.cpu_count() or 1, 8)


class ViewFiles:
    """It compresses on other threads while the caller draws. Only a few views are ever held in memory."""

    def __init__(self, folder: Folder, manifest: str, depth_unit_m: float, held: ExitStack) -> None:
        for name in (manifest, *PICTURES):
            folder.check_free(name)
        self._folder, self._manifest, self._depth_unit_m = folder, manifest, depth_unit_m
        self._lines = held.enter_context(folder.file(VIEWS).open("wb"))
        self._encoders = held.enter_context(ThreadPoolExecutor(_ENCODERS))
        self._saving: deque[Future[None]] = deque()
        self._cameras: dict[str, None] = {}

    def add(
        self, frame: int, time: float, camera: str, pictures: Sequence[np.ndarray], more: Mapping[str, Any]
    ) -> None:
        """`pictures` are those of `PICTURES`, with depth in metres. `more` goes into the view's line."""
        files = {kind: f"{kind}/{camera}/{frame:06}.png" for kind in PICTURES}
        paths = [self._folder.file(file) for file in files.values()]
        self._saving.append(self._encoders.submit(self._save, paths, *pictures))
        self.wait(_ENCODERS)
        self._lines.write(json_line({"frame": frame, "time": time, "camera": camera, **files, **more}))
        self._cameras[camera] = None

    def finish(self, manifest: Mapping[str, Any]) -> None:
        self.wait()
        shared = {"cameras": list(self._cameras), "depth_unit_m": self._depth_unit_m, "depth_along": "optical axis"}
        self._folder.file(self._manifest).write_bytes(msgspec.json.format(json_line({**manifest, **shared})) + b"\n")

    def wait(self, waiting: int = 0) -> None:
        """Until only so many views are still being saved."""
        while len(self._saving) > waiting:
            self._saving.popleft().result()

    def _save(self, paths: list[Path], image: np.ndarray, depth: np.ndarray, mask: np.ndarray) -> None:
        """A depth that 16 bits cannot hold becomes 0, as a real depth camera's does beyond its range."""
        units = np.rint(depth / self._depth_unit_m)
        for path, pixels in zip(paths, (image, np.where(units < 2**16, units, 0).astype(np.uint16), mask), strict=True):
            Image.fromarray(pixels).save(path, compress_level=1, compress_type=zlib.Z_RLE)


def json_line(values: Mapping[str, Any]) -> bytes:
    return msgspec.json.encode(values, enc_hook=lambda array: array.tolist()) + b"\n"
