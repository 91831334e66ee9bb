"""The cameras' videos. They are drawn in pieces, so that several processes can share even one long episode."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from tqdm import tqdm

from sim.export.collection import Choices
from sim.export.folder import Folder
from sim.export.lerobot.runs import PIECE_FRAMES, Run, Seen, ticks_from
from sim.export.lerobot.writer import PixelCounts, video_path
from sim.files.whole_file import draft_in
from sim.learning.images import Images
from sim.learning.observations import FPS, IMAGES
from sim.record.reader import Recording
from sim.runtime.workers import in_workers, worker_processes
from sim.view.mp4 import join_mp4s, mp4_writer
from sim.world.scene import Scene

KEYFRAME_EVERY = 2  # as in LeRobot's own videos, since training reads single frames
SAMPLED_PIXELS = 251  # one in so many goes into the statistics
FRAMES_A_PROCESS = 120  # fewer are not worth starting one for


class _Piece(NamedTuple):
    recording: Path
    tick: int
    frames: int
    seen: Seen
    scene: Scene
    size: tuple[int, int]
    seed: int | None
    files: dict[str, Path]


def write_videos(runs: Sequence[Run], scenes: Sequence[Scene], choices: Choices, folder: Folder) -> list[PixelCounts]:
    """Each run has the cameras of its scene. The files are the same for any number of processes."""
    frames = sum(run.frames - 1 for run in runs)
    jobs = max(min(joblib.effective_n_jobs(choices.jobs), frames // FRAMES_A_PROCESS), 1)
    with ExitStack() as held:
        (unjoined := held.enter_context(draft_in(folder.draft))).mkdir()
        held.callback(_kept.close)
        pieces = [
            list(_pieces(number, *own, choices, unjoined)) for number, own in enumerate(zip(runs, scenes, strict=True))
        ]
        held.enter_context(worker_processes(jobs))
        drawn = held.enter_context(in_workers(_draw, zip(itertools.chain(*pieces))))
        bar = held.enter_context(tqdm(total=frames, unit="frame", disable=None, leave=False))
        return [_join(number, own, drawn, folder, bar) for number, own in enumerate(pieces)]


def _pieces(episode: int, run: Run, scene: Scene, choices: Choices, folder: Path) -> Iterator[_Piece]:
    """The last frame of a run only gives an action, so it has no picture."""
    seed = None if choices.seed is None else choices.seed + episode
    for first, seen in zip(range(0, run.frames - 1, PIECE_FRAMES), run.seen, strict=False):
        files = {IMAGES + own.name: folder / f"{episode}-{first}-{own.name}.mp4" for own in scene.cameras}
        tick, frames = run.first.tick + first * run.step, min(run.frames - 1 - first, PIECE_FRAMES)
        yield _Piece(run.entry.recording.path, tick, frames, seen, scene, choices.size, seed, files)


def _join(episode: int, pieces: list[_Piece], drawn: Iterator[PixelCounts], folder: Folder, bar: tqdm) -> PixelCounts:
    counts = {key: np.zeros((3, 256), int) for key in pieces[0].files}
    for piece, own in zip(pieces, drawn, strict=False):
        counts = {key: counts[key] + own[key] for key in counts}
        bar.update(piece.frames)
    for key in counts:
        join_mp4s(files := [piece.files[key] for piece in pieces], folder.file(video_path(key, episode)))
        for file in files:
            file.unlink()
    return counts


class _OpenRecording:
    """What a process keeps from one piece to the next, as it is slow to make."""

    def __init__(self) -> None:
        self._opened: tuple[Recording, Images] | None = None

    def open(self, piece: _Piece) -> tuple[Recording, Images]:
        if not self._opened or self._opened[0].path != piece.recording:
            self.close()  # it has the soft objects of another recording
            self._opened = Recording(piece.recording), Images(piece.size)
        return self._opened

    def close(self) -> None:
        if self._opened:
            self._opened[1].close()
        self._opened = None


_kept = _OpenRecording()


def _draw(piece: _Piece) -> PixelCounts:
    recording, images = _kept.open(piece)
    images.begin(piece.scene, piece.seed)
    counts, step = {key: np.zeros((3, 256), int) for key in piece.files}, recording.header.tick_hz // FPS
    with ExitStack() as videos:
        add_picture = {
            key: videos.enter_context(mp4_writer(file, piece.size, FPS, KEYFRAME_EVERY))
            for key, file in piece.files.items()
        }
        for frame in ticks_from(recording, piece.tick, piece.frames):
            if frame.tick == piece.tick:
                images.skip(
                    frame._replace(hands=piece.seen.hands, samples=[piece.seen.head] if piece.seen.head else [])
                )
            if (frame.tick - piece.tick) % step:
                images.skip(frame)
                continue
            for key, pixels in images.observe(frame).items():
                add_picture[key](pixels)
                counts[key] += [np.bincount(own, minlength=256) for own in pixels.reshape(-1, 3)[::SAMPLED_PIXELS].T]
    return counts
