"""Pictures of a study's typical failures."""

import base64
import io
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sim.errors import InputError
from sim.frame import TICK_HZ, Frame
from sim.record.reader import Recording
from sim.runtime.workers import in_workers
from sim.study.cases import Case, SimulatedCondition
from sim.study.journal import Journal, Result
from sim.study.simulated import frames
from sim.world.scene import Scene

SIZE = (480, 330)
MOST = 6


class Picture(NamedTuple):
    result: Result
    alike: int  # trials of this condition that failed for this reason
    jpeg: str = ""  # in Base64
    missing: str = ""  # why there is none


def typical_failures(journal: Journal) -> list[Picture]:
    """One of each condition's commonest kind of failure, on the object where it is commonest; then the next kinds."""
    kinds: dict[str, dict[str, list[Result]]] = {name: defaultdict(list) for name in journal.design.conditions}
    for result in journal.scored():
        if result.outcome == "failure":
            kinds[result.trial.condition][result.reason].append(result)
    ranked = []
    for own in kinds.values():
        for rank, alike in enumerate(sorted(own.values(), key=len, reverse=True)):
            objects = [result.trial.object for result in alike]
            ranked.append((rank, Picture(alike[objects.index(max(objects, key=objects.count))], len(alike))))
    return [picture for _, picture in sorted(ranked, key=lambda pair: pair[0])][: max(MOST, len(kinds))]


def of_simulated(
    journal: Journal, cases: Sequence[Case], conditions: Mapping[str, SimulatedCondition]
) -> list[Picture]:
    """Each is played again, which gives the same frames."""
    by_trial = {case.trial(name): (case, condition) for case in cases for name, condition in conditions.items()}
    failures = [(each, _replayed, *by_trial[each.result.trial]) for each in typical_failures(journal)]
    with in_workers(_drawn, failures) as pictures:
        return list(pictures)


def of_recordings(journal: Journal) -> list[Picture]:
    return [_drawn(each, _recorded, journal.folder / each.result.recording) for each in typical_failures(journal)]


def _replayed(seconds: float, case: Case, condition: SimulatedCondition) -> tuple[Scene, Frame]:
    brief = case.brief()
    *_, frame = islice(frames(brief, condition), round(seconds * TICK_HZ) + 1)
    return brief.scene, frame


def _recorded(seconds: float, path: Path) -> tuple[Scene, Frame]:
    recording = Recording(path)
    return recording.scene, recording.frame_at(min(seconds, recording.duration))


def _drawn(picture: Picture, moment: Callable[..., tuple[Scene, Frame]], *source: object) -> Picture:
    from PIL import Image

    from sim.view.auto_camera import frame_action
    from sim.view.image import Photographer

    try:
        scene, frame = moment(picture.result.telling_moment, *source)
        with Photographer(scene, SIZE, quick=True) as photographer:
            pixels = photographer.picture(frame, frame_action([frame], SIZE[0] / SIZE[1]))
    except InputError as error:
        return picture._replace(missing=str(error))
    packed = io.BytesIO()
    Image.fromarray(pixels).save(packed, "JPEG", quality=85)
    return picture._replace(jpeg=base64.b64encode(packed.getvalue()).decode())
