"""Who is in an export, how often, and under what name."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image

from sim.cli.export import FORMATS
from sim.export.free_texts import FreeTexts
from sim.frame import GestureEvent, MarkEpisode
from sim.inputs.clip import ClipSource
from sim.tasks.task_file import load_task, task_names
from sim.world.meshes.reader import load_geometry
from sim.world.scene import MeshFile
from tests.record.sessions import clip, glovesim, record


def test_a_copy_counts_once_from_its_longest_file(take, tmp_path, capsys):
    (tmp_path / "a cut.mcap").write_bytes(take.path.read_bytes()[:-60_000])
    shutil.copy(take.path, tmp_path / "b backup.mcap")
    assert glovesim("export", tmp_path, take.path, "--to", "parquet", "--out", tmp_path / "out") == 0
    assert pq.read_table(tmp_path / "out/objects.parquet").num_rows == len(take.frames)
    assert capsys.readouterr().err.count("a copy of") == 2


NAMED = {
    "Ana Silva": "Ana pours|SILVA|anasilva_mug|asilva|myAnaMug|AS lifts|A.S.|Ána|Anita|hrnek Any",
    "ana": "Ａｎａ|A\u200bna|A n a|Ана",
    "Li": "Li|Li's mug|Lis Tasse|li_mug|LiMug|limug|mugli|李さん|Ли",
    "Anna": "Annas Tasse|Annan muki|z Anną|s Annou|Annie|Ann|Кружка Анны|アンナのマグ|Аnna|aNNas|bolli Önnu",
    "田中太郎": "田中太郎さんがマグを持つ|田中|太郎のマグ|たなかさん|タナカ|Tanaka lifts the mug|taro_mug",
    "张伟": "張先生|Zhang|Cheung",
    "潘 明": "Pan lifts the mug",
    "김민수": "민수가 컵을 든다|김씨|Kim|minsu",
    "Павел Иванов": "кружка Павла|с Ивановым|Pavel|Iwanow",
    "محمد": "لمحمد|Mohammed",
    "अनिल": "अनिल का कप|Anil",
    "Γιώργος": "του Γιώργου|ΓΙΩΡΓΟΣ",
    "Jürgen Müller-Weiß": "Muellers Tasse|JUERGEN|WEISS|muller",
    "Marek Łoś": "kubek Marka|z Markiem|Los",
    "Alexander O'Brien": "Al|Alex|obrien|Brien|Sander and Xander",
    "Máire": "cupán Mháire",
    "Satu Pádraig Tomos": "Sadun muki|a Phádraig|i Domos",
    "Olga Ada Björn": "dej Olze|daj Adzie|bolli Bjarnar",
    "Nguyễn Thị Ý": "Ý lifts",
    "Mark Hand": "Mark the spot|the hand|Marks",
    "William Hardy": "Bill pours|Billy|Liam's turn|W. lifts|wh|Will|🇼🇮🇱🇱",
    "Patricia": "Pat lifts the mug|Trish|for Ingrid|i n g r i d|born 19840312",
    "P07": "P07 pours|p_07",
    "subject 4711": "mug4711",
}
ORDINARY = [
    "Lift the mug",
    "Pick up the banana, and put it on the bench",
    "Sliding the lid",
    "Stack 3 blocks",
    "RedMug",
    "Lift the baton, set it down in the ring as it stood, and let go",
    "never seen",
    "out of time",
]


def kept(texts, names, kind="task", **options):
    return [text for text in texts if FreeTexts(names, **options).public(kind, text) == text]


@pytest.mark.parametrize("name", NAMED)
def test_no_form_of_a_name_goes_out(name):
    assert kept(NAMED[name].split("|"), [name]) == []


def test_everyday_words_and_all_that_is_built_in_go_out():
    texts = [*ORDINARY, "003_cracker_box"]
    for given in map(load_task, task_names()):
        texts += [given.task.instructions, *(step.failure for step in given.task.steps if step.failure)]
        texts += [own.name for item in given.scene.objects for own in (item, *item.joints)]
    assert kept(texts, ["Ana Silva", "Ben", "Theo", "Meg", "P07", "田中太郎", ""]) == texts


def test_other_texts_go_out_once_the_user_has_read_them():
    texts = ["Heb die Tasse hoch", "Поднимите кружку 3", "Annas Tasse", "Анна"]
    assert kept(texts, ["Anna", "Subject 3"]) == []
    assert kept(texts, ["Anna", "Subject 3"], keep_texts=True) == kept(texts, ["Anna"], "credit") == texts[:2]
    assert kept(texts, [""]) == texts


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Names in every text that a recording has, and in the files of a textured mesh."""

    class Gesturing(ClipSource):
        def poll(self, time):
            return [*super().poll(time), *([GestureEvent(0, "right", "Quist waves", 0, 0)] if time == 0 else [])]

    folder, mug = tmp_path_factory.mktemp("named"), clip().scene.objects[0]
    mesh = load_geometry(mug)
    Image.new("RGB", (4, 4), (200, 30, 90)).save(folder / "quist.png", icc_profile=b"Quist's screen")
    lines = ["# by Quist", "mtllib quist.mtl", "o Quist", "usemtl quist", "vt 0.5 0.5"]
    lines += [f"v {x} {y} {z}" for x, y, z in mesh.vertices] + [f"f {a}/1 {b}/1 {c}/1" for a, b, c in mesh.faces + 1]
    (folder / "quist.obj").write_text("\n".join(lines))
    (folder / "quist.mtl").write_text("newmtl quist\nmap_Kd quist.png\n")
    item = replace(mug, mesh=str(folder / "quist.obj"), name="quists_mug", collision="hull")
    about = {"participant": "Zoë Quist", "task": "Hendriks' turn", "notes": "Quist is tired"}
    scene, commands = replace(clip().scene, objects=(item,)), {60: [MarkEpisode("Lift the mug")]}
    record(folder / "quist.mcap", scene=scene, source=Gesturing(clip()), commands=commands, ticks=300, **about)
    record(folder / "hendriks.mcap", ticks=9, participant="Bo Hendriks")
    return folder


@pytest.mark.parametrize("kind", FORMATS)
def test_no_file_names_anyone(named, kind, tmp_path, capsys):
    options = ["--exclude", "Bo Hendriks", "--credit", "Mesh by Z. Quist", "--licence", "CC BY 4.0"]
    options += ["--camera", "head", "--size", "32x32"] if kind == "lerobot" else []
    assert glovesim("export", named, "--to", kind, "--out", tmp_path, *options) == 0
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        content = path.relative_to(tmp_path).as_posix().encode() + path.read_bytes()
        if path.suffix == ".parquet":
            table = pq.read_table(path)
            content += str([column.to_pylist() for column in table.columns if "string" in str(column.type)]).encode()
        assert not any(secret in content.lower() for secret in (b"quist", b"hendriks")), path
        assert b"iCCP" not in content  # a colour profile, whose text is compressed
    said = capsys.readouterr().err
    assert "object 'quists_mug' is hidden-object-01" in said
    assert ("  task 'Lift the mug'\n" in said) == (kind not in ("heatmap", "glb"))


def test_a_text_that_the_user_has_read_can_be_kept(named, tmp_path, capsys):
    assert glovesim("export", named, "--to", "parquet", "--out", tmp_path, "--keep", "Quist waves") == 0
    assert pq.read_table(tmp_path / "episodes.parquet")["task"].to_pylist() == ["", "hidden-task-01", "Lift the mug"]
    assert pq.read_table(tmp_path / "events.parquet")["gesture"].drop_null().to_pylist() == ["Quist waves"]
    assert "  gesture 'Quist waves'\n" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["parquet", "dataset"])
def test_every_mesh_that_a_table_names_is_there_with_its_texture(named, kind, tmp_path):
    assert glovesim("export", named / "quist.mcap", "--to", kind, "--out", tmp_path) == 0
    (body,) = pq.read_table(tmp_path / "bodies.parquet").to_pylist()
    surface = trimesh.load(tmp_path / body["mesh"])
    assert np.allclose(load_geometry(MeshFile(str(tmp_path / body["appearance"]))).bounds, surface.bounds, atol=1e-6)
    (textured,) = trimesh.load(tmp_path / body["appearance"]).geometry.values()
    assert textured.visual.material.baseColorTexture.getpixel((0, 0)) == (200, 30, 90)
