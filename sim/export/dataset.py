"""The tables with their meshes, checksums and a data card."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sim.export.collection import LEFT_OUT, Collection, Entry
from sim.export.folder import Folder
from sim.export.meshes import built_in_name, write_mesh
from sim.export.parquet import write_tables
from sim.export.table import TableWriter
from sim.record.block import Block
from sim.record.tracks import touches
from sim.record.writer import SOFTWARE
from sim.sculpt.sculptures import Sculptures
from sim.view.soft_model import SoftLook

FRAMES = """\
Metres, seconds and kilograms. The world is right-handed with Z up; its origin is the middle of the table's top, and
the person faces +Y. Quaternions are x, y, z, w, and take the joint's or object's frame to the world. A joint's axes
are OpenXR's: -Z runs along the bone towards the fingertip, and +Y leaves the back of the hand. Meshes and contacts are
in their object's frame, so a contact is at `q * point + position` in the world, with the pose in `objects` that has
the same `recording`, `tick` and `body`. Each mesh is a PLY file, and a GLB file with its colours and textures. A GLB's
vertices are in the object's frame too, and its root node turns them to glTF's Y up.

The objects are virtual: a contact is where the tracked hand meets the mesh, and nothing stopped the real finger there.
Each point has been projected onto the mesh; for a soft object, onto its shape at that tick, of which `meshes/dented`
has the last in each episode. `inferred` marks a part whose sensor was lost, and every part of a lost hand.

Forces are modelled by the grasp rule, from how the hand closes and what the object weighs. No sensor measured them."""
NO_LICENCE = "None has been chosen (`--licence`), so all rights are reserved."
BUILT_IN, USERS_OWN = "glovesim's own, MIT", "supplied by the dataset's authors; see the credits"


def export(collection: Collection, folder: Folder) -> None:
    card, sums = folder.file("README.md"), folder.file("SHA256SUMS")
    contacts: Counter[str] = Counter()
    inferred: Counter[str] = Counter()

    def count(entry: Entry, block: Block, episodes: np.ndarray) -> None:
        own = touches(block, entry.recording.header)
        own = own[episodes[own["tick"] - (block.tick - entry.recording.header.first_tick)] != LEFT_OUT]
        contacts[entry.participant] += len(own)
        inferred[entry.participant] += int(own["inferred"].sum())

    tables, meshes = write_tables(collection, folder, count)
    licences = []
    for source, stem in meshes.stems.items():
        licences.append((f"`meshes/{stem}.*`", BUILT_IN if built_in_name(Path(source.mesh)) else USERS_OWN))
    for entry in collection.entries:
        licences += [(f"`{name}.*`", "As the mesh that was dented") for name in _write_dented(entry, folder)]
    people = [
        (_text(person), f"{contacts[person]:,}", f"{inferred[person] / max(contacts[person], 1):.1%}", calibrations)
        for person, calibrations in _calibrations(collection.entries).items()
    ]
    card.write_text(_card(collection, tables, people, licences), encoding="utf-8", newline="\n")
    written = sorted(path for path in folder.draft.rglob("*") if path.is_file())
    lines = [f"{_checksum(path)}  {path.relative_to(folder.draft).as_posix()}\n" for path in written]
    sums.write_text("".join(lines), encoding="utf-8", newline="\n")


def _write_dented(entry: Entry, folder: Folder) -> Iterator[str]:
    """Each dented object as it is at the end of each episode."""
    recording, sculptures = entry.recording, Sculptures()
    for episode in entry.episodes:
        frame = recording.frame_at((episode.stop - 1) / recording.header.tick_hz)
        if frame.dents.total:
            sculptures.follow(frame)
        for number, body in sculptures.bodies.items():
            if body.changes:
                name = f"meshes/dented/{entry.name}-episode-{episode.number}-object-{number}"
                write_mesh(folder.file(f"{name}.ply"), body.clay.points, body.clay.faces, SoftLook(body).whole())
                yield name


def _card(collection: Collection, tables: dict[str, TableWriter], people: list[Any], licences: list[Any]) -> str:
    choices, entries, public = collection.choices, collection.entries, collection.texts.public
    episodes = [(own, entry.recording.header.tick_hz) for entry in entries for own in entry.episodes]
    minutes = sum((own.stop - own.start) / tick_hz for own, tick_hz in episodes) / 60
    tasks = defaultdict(list)
    for own, _ in episodes:
        tasks[_text(public("task", own.task)) or "(none given)"].append(own.success)
    licence = _text(public("licence", choices.licence))
    credits = [_text(public("credit", credit)) for credit in choices.credits]
    privacy = "Names, notes, file names and dates are included."
    if not choices.identify:
        privacy = (
            "People have pseudonyms. Notes, file names and dates are left out. "
            "A label that begins with `hidden-` stands for a text that may name somebody."
        )
    sections = [
        "# Hand and object contacts",
        _table(
            ("Recordings", "Episodes", "People", "Minutes", "Ticks a second", "Exported by"),
            [(len(entries), len(episodes), len(people), f"{minutes:.1f}", episodes[0][1], SOFTWARE)],
        ),
        f"{privacy} Check the files with `sha256sum -c SHA256SUMS`.",
        "## Tasks",
        _table(
            ("Task", "Episodes", "Succeeded", "Failed", "Not judged"),
            [(task, len(own), *map(own.count, (True, False, None))) for task, own in tasks.items()],
        ),
        "## Frames and units",
        FRAMES,
        "## People and calibration",
        "A calibration's error is the RMS gap that it left between the thumb's tip and each fingertip that touched it. "
        "It is no comparison with motion capture, and leaves out later drift.",
        _table(("Person", "Contacts", "Of them inferred", "Calibration"), people),
        "## Licences",
        f"The tables: {licence or NO_LICENCE}",
        _table(("Mesh", "Licence"), licences),
        "## Credits",
        "\n".join(f"- {credit}" for credit in credits) or "None were given (`--credit`).",
        "## Tables",
    ]
    for name, table in tables.items():
        columns: dict[tuple[bytes, bytes], list[str]] = {}
        for field in table.schema:
            columns.setdefault((field.metadata.get(b"unit", b""), field.metadata[b"description"]), []).append(
                field.name
            )
        rows = [(f"`{'`, `'.join(names)}`", unit.decode(), words.decode()) for (unit, words), names in columns.items()]
        sections += [
            f"### {name}.parquet ({table.rows:,} row{'s' * (table.rows != 1)})",
            _table(("Column", "Unit", "Meaning"), rows),
        ]
    return "\n\n".join(sections) + "\n"


def _calibrations(entries: Sequence[Entry]) -> dict[str, str]:
    """For each person, the calibrations that their recordings used."""
    people: dict[str, dict[str, None]] = {}
    for entry in entries:
        sources = [source for _, sources in entry.recording.settings for source in sources.values()]
        profiles = [profile for source in sources for profile in source.get("profiles", {}).values() if profile]
        used = [_calibration(profile) for profile in profiles] or ["no glove profile, so the error is not known"]
        people.setdefault(entry.participant, {}).update(dict.fromkeys(used))
    return {person: "; ".join(used) for person, used in sorted(people.items())}


def _calibration(profile: dict[str, Any]) -> str:
    if profile.get("bone_to_sensor") is None:
        return f"{_text(profile['side'])} glove not calibrated"
    error = "not known" if profile.get("pinch_error") is None else f"{1000 * profile['pinch_error']:.1f} mm"
    return f"{_text(profile['side'])} glove calibrated, error {error}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heads, ["---"] * len(heads), *rows))


def _text(words: str) -> str:
    """A user's words as one line of Markdown that shows just those words."""
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", " ".join(words.split()))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
