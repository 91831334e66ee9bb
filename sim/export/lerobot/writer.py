"""The tables and the metadata of a LeRobot v3 dataset."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sim.export.folder import Folder
from sim.export.lerobot.statistics import flatten_noise, picture_statistics, safe_to_divide_by, statistics
from sim.learning.observations import ACTION, FPS, IMAGES, MAIN_OBJECT, OBJECTS, STATE, FeatureLayout

FRAMES_A_FILE, FILES_A_CHUNK = 100_000, 1000  # about 100 MB
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
# LeRobot reads the tasks through pandas, and wants their text as the index.
_TASK_AS_INDEX = {
    "index_columns": ["task"],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": stored, "metadata": None}
        for name, kind, stored in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}

# For each feature, a row for every frame of an episode and one for the frame after its last. `ACTION` has the action
# that led to each frame.
EpisodeColumns = dict[str, np.ndarray]
PixelCounts = dict[str, np.ndarray]  # for each camera, (3, 256): how often each channel has each value


class DatasetWriter:
    """Each episode has videos of its own. All else is kept until `finish`, since quantiles need every frame."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._info = folder, folder.file("meta/info.json")
        self.episodes: list[dict[str, Any]] = []
        self.columns: list[EpisodeColumns] = []
        self._successes: list[np.ndarray] = []
        self._pixels: list[PixelCounts] = []
        self._tasks: dict[str, int] = {}
        self._frames = 0

    def add(self, columns: EpisodeColumns, successes: np.ndarray, task: str, source: dict[str, Any]) -> None:
        count = len(successes)
        self._tasks.setdefault(task, len(self._tasks))
        self.columns.append(columns)
        self._successes.append(successes)
        self.episodes.append(
            {"episode_index": len(self.episodes), "tasks": [task], "length": count, **source}
            | {"dataset_from_index": self._frames, "dataset_to_index": self._frames + count}
            | {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0}
        )
        self._frames += count

    def add_videos(self, pixels: list[PixelCounts]) -> None:
        """One for each episode, whose files are at `video_path`."""
        self._pixels = pixels
        for episode, cameras in zip(self.episodes, pixels, strict=True):
            (chunk, file), seconds = divmod(episode["episode_index"], FILES_A_CHUNK), episode["length"] / FPS
            video = {"chunk_index": chunk, "file_index": file, "from_timestamp": 0.0, "to_timestamp": seconds}
            episode |= {f"videos/{key}/{name}": own for key in cameras for name, own in video.items()}

    def flatten_noise(self) -> None:
        for key in self.columns[0].keys() & {STATE, ACTION, MAIN_OBJECT, OBJECTS}:
            flatten_noise([own[key] for own in self.columns])

    def finish(self, names: dict[str, list[str]], layout: FeatureLayout, robot_type: str) -> None:
        """`names` has those of the numbers in each observation and in the action."""
        tables, stats = list(map(self._table, self.episodes)), {}
        cameras = [IMAGES + name for name in layout.cameras]
        for key in tables[0]:
            own = statistics(np.concatenate([table[key] for table in tables]))
            stats[key] = safe_to_divide_by(own) if key in names else own
        stats |= {key: picture_statistics(np.sum([own[key] for own in self._pixels], axis=0)) for key in cameras}
        self._folder.file("meta/stats.json").write_text(json.dumps(stats, indent=1, default=np.ndarray.tolist))
        self._write_data(tables)
        for number, (episode, table) in enumerate(zip(self.episodes, tables, strict=True)):
            stats = {key: statistics(column) for key, column in table.items()}
            stats |= {key: picture_statistics(self._pixels[number][key]) for key in cameras}
            episode |= {f"stats/{key}/{name}": own.tolist() for key in stats for name, own in stats[key].items()}
        pq.write_table(
            pa.Table.from_pylist(self.episodes), self._folder.file("meta/episodes/chunk-000/file-000.parquet")
        )
        tasks = {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
        pq.write_table(
            pa.table(tasks, metadata={"pandas": json.dumps(_TASK_AS_INDEX)}), self._folder.file("meta/tasks.parquet")
        )
        features = {
            key: {"dtype": column.dtype.name, "shape": [column.shape[1]], "names": names.get(key)}
            for key, column in tables[0].items()
        }
        info = {
            "codebase_version": "v3.0",
            "robot_type": robot_type,
            "total_episodes": len(self.episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": FILES_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": FPS,
            "splits": {"train": f"0:{len(self.episodes)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH if cameras else None,
            "features": features | dict.fromkeys(cameras, _video_feature(*layout.size)),
        }
        self._info.write_text(json.dumps(info, indent=1))

    def _table(self, episode: dict[str, Any]) -> dict[str, np.ndarray]:
        """An episode's rows, in which each observation has the action that follows it."""
        columns, successes = self.columns[episode["episode_index"]], self._successes[episode["episode_index"]]
        frames = np.arange(episode["length"], dtype="i8")
        single = {
            "next.reward": np.diff(successes, prepend=False).astype("f4"),
            "next.success": successes,
            "next.done": frames == frames[-1],
            "timestamp": (frames / FPS).astype("f4"),
            "frame_index": frames,
            "episode_index": np.full_like(frames, episode["episode_index"]),
            "index": frames + episode["dataset_from_index"],
            "task_index": np.full_like(frames, self._tasks[episode["tasks"][0]]),
        }
        table = {key: own[1:] if key == ACTION else own[:-1] for key, own in columns.items()}
        return table | {key: own[:, None] for key, own in single.items()}

    def _write_data(self, tables: list[dict[str, np.ndarray]]) -> None:
        """Whole episodes in each file, and each episode is told its file."""
        waiting, files = [], 0
        for episode, table in zip(self.episodes, tables, strict=True):
            chunk, file = divmod(files, FILES_A_CHUNK)
            episode |= {"data/chunk_index": chunk, "data/file_index": file}
            waiting.append(pa.table({key: _arrow(column) for key, column in table.items()}))
            if sum(map(len, waiting)) >= FRAMES_A_FILE or episode is self.episodes[-1]:
                path = self._folder.file(DATA_PATH.format(chunk_index=chunk, file_index=file))
                pq.write_table(pa.concat_tables(waiting), path)
                waiting, files = [], files + 1


def video_path(key: str, episode: int) -> str:
    chunk, file = divmod(episode, FILES_A_CHUNK)
    return VIDEO_PATH.format(video_key=key, chunk_index=chunk, file_index=file)


def _video_feature(width: int, height: int) -> dict[str, Any]:
    stream = {"height": height, "width": width, "codec": "h264", "pix_fmt": "yuv420p", "fps": FPS, "channels": 3}
    info = {f"video.{name}": value for name, value in stream.items()} | {"is_depth_map": False, "has_audio": False}
    return {"dtype": "video", "shape": [height, width, 3], "names": ["height", "width", "channels"], "info": info}


def _arrow(column: np.ndarray) -> pa.Array:
    flat = pa.array(column.ravel())
    return flat if column.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, column.shape[1])
