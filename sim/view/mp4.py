"""Pictures as an H.264 video. They are bytes of sRGB, with an even width and height."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm


@contextmanager
def mp4_writer(
    path: str | Path, size: tuple[int, int], fps: int, keyframe_every: int = 250
) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that adds a picture. With frequent key frames, any one picture can be read quickly."""
    import av

    # By name, since FFmpeg garbles a full disk or a Ctrl-C that it meets while calling Python to write.
    with av.open(f"file:{path}", "w", "mp4") as container:
        # With no B-frames, each picture is decoded at its own time, so videos can be joined without a gap.
        options = {"crf": "20", "preset": "veryfast", "g": str(keyframe_every), "bf": "0"}
        video = container.add_stream("libx264", fps, options)
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
        codec.colorspace = 6  # BT.601, by which frames are converted; players would guess from the size
        yield lambda pixels: container.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(video.encode())


def join_mp4s(pieces: Sequence[Path], path: Path) -> None:
    """One video from some that `mp4_writer` wrote alike, without encoding them again."""
    import av

    with av.open(f"file:{path}", "w", "mp4") as container:
        start, joined = 0, None
        for piece in pieces:
            with av.open(f"file:{piece}") as source:
                (own,) = source.streams.video
                joined = joined or container.add_stream_from_template(own)
                for packet in source.demux(own):
                    if packet.pts is not None and packet.dts is not None:  # the last is empty
                        packet.pts, packet.dts = packet.pts + start, packet.dts + start
                        packet.stream = joined
                        container.mux(packet)
                start += own.duration or 0


def write_mp4(stream: BinaryIO, pictures: Iterable[np.ndarray], count: int, size: tuple[int, int], fps: int) -> None:
    """`count` is for the progress bar."""
    with mp4_writer(stream.name, size, fps) as add:
        for pixels in tqdm(pictures, total=count, unit="frame", disable=None, leave=False):
            add(pixels)
