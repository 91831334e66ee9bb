"""What a recording holds, in brief, as plain data."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sim.frame import RobotFile, Status
from sim.record.reader import Recording
from sim.record.tracks import touches

MOST_FAULTS = 10


def summarise(recording: Recording) -> dict[str, Any]:
    header = recording.header
    hands, events, faults = Counter[str](), Counter[str](), Counter[str]()
    contacts = inferred = 0
    robots = set[RobotFile]()
    with recording.checked():
        for block in recording.marked_blocks():
            hands.update(hand.side for own in block.hands for hand in own)
            events.update(getattr(event, "kind", "other") for own in block.events for event in own)
            statuses = [*block.statuses, *(s for own in block.samples for s in own if type(s) is Status)]
            faults.update(f"{status.source}: {fault}" for status in statuses for fault in status.faults)
            robots.update(state.file for state in block.robots if state)
            own = touches(block, header)
            contacts, inferred = contacts + len(own), inferred + int(own["inferred"].sum())
        objects = [body.item.name for body in block.objects]
    return {
        "seconds": recording.duration,
        "bytes": recording.path.stat().st_size,
        "finished": recording.finished,
        "damaged_chunks": len(recording.damaged),
        "started": datetime.fromtimestamp(header.started_ns / 1e9, UTC).astimezone().isoformat(timespec="seconds"),
        **{name: getattr(header, name) for name in ("software", "participant", "task", "notes", "grasp")},
        "objects": objects,
        "robots": sorted({Path(file.urdf).stem for file in robots}),
        "hand_seconds": {side: ticks / header.tick_hz for side, ticks in sorted(hands.items())},
        "events": dict(sorted(events.items())),
        "contacts": contacts,
        "inferred_contacts": inferred,
        "faults": [fault for fault, _ in faults.most_common(MOST_FAULTS)],
        "episodes": [
            {"number": number, "start": start / header.tick_hz, "end": stop / header.tick_hz}
            | {"task": task, "discarded": discarded, "success": success, "reason": reason}
            for number, start, stop, task, discarded, success, reason in recording.episodes
        ],
        "settings": [{"time": tick / header.tick_hz, "sources": sources} for tick, sources in recording.settings],
    }
