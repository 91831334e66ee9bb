"""Who joins a live session."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from sim.errors import InputError
from sim.frame import Frame, StartRecording
from sim.gestures.library import Library
from sim.grasp.rule import DEFAULT_RULE
from sim.inputs.mouse import MouseHand
from sim.inputs.steamvr.table_place import TableGuide
from sim.participant import Participant, call
from sim.session.live.clock import live_frames
from sim.session.live.mesh_saver import MeshSaver
from sim.session.live.recorder import Recorder
from sim.session.live.remote import Setup
from sim.session.live.terminal import Terminal
from sim.session.live.view_link import Censor, ViewLink
from sim.session.live.warm_up import warm_up
from sim.session.session import Session
from sim.world.scene import Scene


def run_live(
    scene: Scene,
    sources: Sequence[Participant],
    view: str | ViewLink | None = None,
    *,
    sinks: Sequence[Participant] = (),
    grasp: str = DEFAULT_RULE,
    until: Callable[[Frame], bool] = lambda frame: False,
    record: StartRecording | None = None,
    gestures: Library | None = None,
) -> Frame:
    """Run in this process until `until` is true of a frame, the view is closed, or Ctrl-C. Returns the last frame.

    `sources` are the inputs, and `sinks` any other participants, which may include a `Recorder` or a `MeshSaver` to
    use in place of the usual one. `view` names a function of a `RemoteSession`, as `module:function`, or is one from
    `opened_view`. All are closed on every way out.
    """
    with Session(scene, sources, sinks, grasp) as session:
        for participant in _usual_participants(Setup(scene, grasp), sources, sinks, view, record, gestures):
            session.join(participant)
        warm_up(scene, grasp)
        for participant in session.participants:
            call(participant, "get_ready", sources)
        for frame in live_frames(session):
            if until(frame) or any(call(participant, "ends_session") for participant in session.participants):
                break
    return frame


def _usual_participants(
    setup: Setup,
    sources: Sequence[Participant],
    sinks: Sequence[Participant],
    view: str | ViewLink | None,
    record: StartRecording | None,
    gestures: Library | None,
) -> Iterator[Participant]:
    """One at a time, so that the session closes the earlier ones if a later one fails."""
    if not view and any(isinstance(source, MouseHand) for source in sources):
        raise InputError("the mouse hand needs the window; run where there is a display, or choose another --input")
    if gestures:
        from sim.session.gesturing import Gesturing

        yield Gesturing(gestures, sources)
    yield Terminal()
    yield TableGuide(setup.scene.table)
    if not any(isinstance(sink, MeshSaver) for sink in sinks):
        yield MeshSaver()
    if not any(isinstance(sink, Recorder) for sink in sinks):
        yield Recorder(setup.scene, setup.grasp, record)  # which may refuse its file, before there is a window
    if view:
        yield ViewLink(view, setup) if isinstance(view, str) else view


@contextmanager
def opened_view(
    view: str | None, scene: Scene, grasp: str = DEFAULT_RULE, censor: Censor | None = None
) -> Iterator[ViewLink | None]:
    """A view that already shows the scene, for sources whose clock starts when they are made."""
    if view is None:
        yield None
        return
    with closing(ViewLink(view, Setup(scene, grasp, blinded=censor is not None), censor)) as link:
        link.wait_until_open()
        yield link
