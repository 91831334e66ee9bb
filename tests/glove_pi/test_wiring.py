import pytest

from glove_pi.cli import main
from glove_pi.emulator.motion import FlatHand
from glove_pi.emulator.simulation import SimulatedGlove
from glove_pi.errors import GloveError
from glove_pi.protocol import Status
from glove_pi.wiring import load_wiring, preset_text

TEXT = preset_text("two-bus")


def test_the_default_is_the_authors_layout():
    wiring = load_wiring()
    assert [(imu.bus, imu.channel) for imu in wiring.imus] == [("a", n) for n in range(8)] + [
        ("b", n) for n in range(7)
    ]
    assert {imu.address for imu in wiring.imus} == {0x29}
    assert {mux.address for mux in wiring.muxes.values()} == {0x70}


def test_a_file_as_notepad_saves_it_reads_the_same(tmp_path):
    text = TEXT.replace('"right"', '"Right"').replace("index_tip", "Index_Tip").replace('mux = "b"', 'mux = "B"')
    (path := tmp_path / "w.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_wiring(path) == load_wiring()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('ring_tip = { mux = "b", channel = 3', 'ring_tip = { mux = "a", channel = 0', ["palm", "ring_tip", "0x29"]),
        ('palm = { mux = "a", channel = 0', 'palm = { bus = "a"', ["palm", "thumb_base"]),
        ('b = { bus = "b"', 'b = { bus = "a"', ["mux a", "mux b", "0x70"]),
        ("z = 26", "z = 23", ["SDA of bus a", "Z of the 74HC4051"]),
        ("ring = 4", "ring = 3", ["middle", "ring", "Y3"]),
        ("ring = 4", "ring = 8", ["motor ring", "<= 7"]),
        ("channel = 7", "chanel = 7", ["middle_middle", "chanel", "channel"]),
        ("little_tip", "pinky_tip", ["pinky_tip", "little_tip"]),
        ("address = 0x70", "address = 70", ["mux a", "0x70 to 0x77"]),
        ("version = 1", "version = 2", ["version 2"]),
        ('side = "right"', 'side = "both"', ["left, right"]),
        ('# name = "mine"', 'name = "../up"', ["letters"]),
        ("[imus]", "[imus", ["line"]),
        (TEXT, "", ["no version"]),
        (TEXT, "a = " + "[" * 5000, ["TOML"]),
        (TEXT, "#" * 100_000, ["KiB"]),
    ],
    ids=range(16),
)
def test_a_bad_file_gets_one_line_that_names_the_cause(tmp_path, old, new, words):
    (path := tmp_path / "w.toml").write_text(TEXT.replace(old, new))
    with pytest.raises(GloveError) as caught:
        load_wiring(path)
    assert "\n" not in str(caught.value)
    assert [word for word in [str(path), *words] if word not in str(caught.value)] == []


def test_one_imu_with_no_mux_is_enough_to_begin(tmp_path):
    (path := tmp_path / "w.toml").write_text(
        'version = 1\nbuses.a = { number = 3, sda = 23, scl = 24 }\nimus.palm = { bus = "a" }'
    )
    glove = SimulatedGlove(FlatHand(), load_wiring(path))
    for time in (0.2, 0.4):
        glove.poll(time)
    assert [reading.status for reading in glove.client.latest] == [Status.GOOD] + [Status.UNWIRED] * 14


def test_the_wiring_command_sets_up_a_left_glove_and_overwrites_nothing(tmp_path, capsys):
    folder = ["--folder", str(tmp_path)]
    assert main(["wiring", "four-bus", "--side", "left", *folder]) == 0
    assert capsys.readouterr().out.count("dtoverlay=i2c-gpio") == 4
    assert main(["wiring", "one-bus", *folder]) == 1
    assert load_wiring(tmp_path / "wiring.toml") == load_wiring("four-bus", "left")
    assert main(["pair", "--host", "pi", *folder]) == 0
    assert capsys.readouterr().out.startswith("left@pi:5870/")
