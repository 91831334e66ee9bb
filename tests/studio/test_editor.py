import numpy as np
import pytest

from sim.errors import InputError
from sim.hand.coupling import Constraints
from sim.studio.animation import Animation
from sim.studio.animation_file import animation_text, load_animation
from sim.studio.document import Document, WouldReplace, drafts, drafts_folder
from sim.studio.editor import Editor
from sim.studio.posture import JOINTS, hand_poses


def bend(editor, joint, degrees):
    editor.set_angle(JOINTS.index(joint), 0, np.radians(degrees))
    return dict(zip(JOINTS, np.degrees(editor.posture.angles[:, 0]).round(6), strict=True))


def timeline(editor):
    return [(round(key.time, 6), key.name) for key in editor.animation.keys]


@pytest.mark.parametrize(
    ("switch", "joint", "degrees", "watched", "on", "off"),
    [
        ("static", "index_mcp", 100, "index_mcp", 90, 100),
        ("static", "wrist", 88, "wrist", 80, 88),
        ("within_fingers", "ring_pip", 60, "ring_dip", 40, 0),
        ("within_fingers", "ring_dip", 40, "ring_pip", 60, 0),
        ("between_fingers", "middle_mcp", 60, "ring_mcp", 30, 0),
    ],
)
def test_each_constraint_is_switched_alone(switch, joint, degrees, watched, on, off):
    natural, free = Editor(Animation()), Editor(Animation())
    free.constraints = Constraints(**{switch: False})
    assert (bend(natural, joint, degrees)[watched], bend(free, joint, degrees)[watched]) == (on, off)


def test_a_drag_is_one_step_and_its_neighbours_come_back():
    editor = Editor(load_animation("count"))
    start = editor.animation
    for degrees in (60, -20, 90, np.degrees(start.keys[0].posture.angles[JOINTS.index("ring_mcp"), 0])):
        bend(editor, "ring_mcp", degrees)
    assert editor.posture.angles == pytest.approx(start.keys[0].posture.angles)
    editor.undo()
    assert editor.animation is start and not editor.can_undo


def test_keys_are_inserted_retimed_and_deleted_and_all_is_undone_and_redone():
    editor, poses, history = Editor(Animation()), hand_poses(), []

    def then(*expected):
        editor.commit()
        assert timeline(editor) == list(expected)
        history.append(editor.animation)

    then((0, ""))
    editor.insert_key()
    editor.apply(poses["fist"])
    then((0, ""), (1, "fist"))
    editor.seek(0.52)
    editor.apply(poses["OK"])
    then((0, ""), (0.5, "OK"), (1, "fist"))
    editor.retime_key(1.0)  # taken
    editor.retime_key(1.49)
    then((0, ""), (1, "fist"), (1.5, "OK"))
    editor.step_to_key(-1)
    editor.retime_key(2.0, with_later=True)
    then((0, ""), (2, "fist"), (2.5, "OK"))
    editor.delete_key()
    then((0, ""), (2.5, "OK"))
    for step, expected in ((editor.undo, history[-2::-1]), (editor.redo, history[1:])):
        for animation in expected:
            step()
            assert editor.animation is animation
    editor.undo()
    editor.insert_key()
    assert not editor.can_redo


def test_playing_loops_or_stops_at_the_end():
    editor = Editor(load_animation("count"))
    editor.toggle_playing()
    editor.advance(4.0)
    assert editor.playing and editor.time == pytest.approx(0.5)
    editor.looping = False
    editor.advance(4.0)
    assert not editor.playing and editor.time == 3.5


def test_unsaved_work_is_in_one_draft_until_it_is_saved(tmp_path):
    document = Document("wave")
    assert document.keep_draft() is None and document.path is None
    for degrees in (10, 20):
        bend(document.editor, "wrist", degrees)
        draft = document.keep_draft()
    assert drafts() == [draft]
    reopened = Document(draft)
    assert animation_text(reopened.editor.animation) == animation_text(document.editor.animation)
    assert (reopened.name, reopened.path, reopened.unsaved) == ("wave", None, True)
    reopened.save(tmp_path / "mine.toml")
    assert not drafts() and not reopened.unsaved


def test_with_no_folder_for_drafts_the_last_goes_into_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drafts_folder().parent.mkdir(parents=True)
    drafts_folder().touch()
    document = Document()
    document.editor.insert_key()
    with pytest.raises(InputError):
        document.keep_draft()
    assert document.leave().parent == tmp_path and len(load_animation(document.leave()).keys) == 2


def test_saving_asks_before_it_replaces_what_it_did_not_write(tmp_path):
    path = tmp_path / "a.toml"
    Document("count").save(path)
    with pytest.raises(WouldReplace, match="already exists"):
        Document("wave").save(path)
    document = Document(path)
    document.editor.delete_key()
    document.save(path)
    path.write_text("# a note\n" + path.read_text())
    with pytest.raises(WouldReplace, match="outside the studio"):
        document.save(path)
    assert path.read_text().startswith("# a note")
    document.save(path, replace=True)
    assert len(load_animation(path).keys) == 5
