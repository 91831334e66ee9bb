"""Ticking a session in step with the wall clock."""

import gc
import sys
import time
from collections.abc import Iterator

from sim.frame import Frame
from sim.session.session import Session

MOST_BEHIND_S = 0.1  # after a longer stall the lost time is dropped, not raced through
SPARE_S = 0.005  # enough between two ticks for PyBullet to take in a shape of 24 parts
TURN_S = 0.0005  # the longest that another thread may hold the GIL; Python's usual 5 ms is most of a tick


def live_frames(session: Session) -> Iterator[Frame]:
    """Tick in real time for as long as the caller goes on asking."""
    gc.freeze()  # a full collection over the libraries' objects would take several ticks
    due, usual_turn = time.perf_counter(), sys.getswitchinterval()
    sys.setswitchinterval(TURN_S)
    try:
        while True:
            time.sleep(max(0.0, due - time.perf_counter()))
            yield session.tick()
            due = max(due + session.world.dt, time.perf_counter() - MOST_BEHIND_S)
            if due - time.perf_counter() > SPARE_S:
                session.prepare()
    finally:
        sys.setswitchinterval(usual_turn)
