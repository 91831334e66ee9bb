import random
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from sim.study.journal import Answer, Design, Journal, Result, Trial
from sim.study.report import write_report

ODD = r"[R&D] 50% $x_1$ \input{a} #~^<é>"
QUESTION = "How often did the object do what you meant -- & not something else?"


def reported(folder, conditions, objects=("mug", "cup"), tasks=("grasp", "move"), **fields):
    people, draw = [f"P{number}" for number in range(6)], random.Random(1)
    settings = {"question": [{"text": QUESTION, "points": 5}]}
    design = Design("A study", "live", conditions, list(objects), list(tasks), people, 1, settings, **fields)
    trials = [Trial(p, thing, task, "1", c) for p in people for thing in objects for task in tasks for c in conditions]
    results = [Result(each, draw.choice(["success"] * 3 + ["failure"]), "", draw.uniform(2, 9)) for each in trials]
    answers = [Answer(person, name, QUESTION, draw.randint(2, 5)) for person in people for name in conditions]
    (journal := Journal(folder)).add(design, *results, *answers)
    write_report(journal, [])
    return folder / "report"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("out"), {ODD: "input glove, rule caging", "*wand": "input controller"})


def test_each_figure_is_a_pdf_and_an_svg_with_users_text_as_typed(files):
    for name in ("success", "time", "questionnaires"):
        pdf = (files / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        texts = ElementTree.parse(files / f"{name}.svg").iterfind(".//{*}text")
        assert ODD in " ".join(each.text for each in texts)


def test_a_new_report_keeps_what_the_user_edited(files, tmp_path):
    out = shutil.copytree(files.parent, tmp_path / "out")
    for name in ("results.csv", "report/success.svg"):
        (out / name).write_text("my edit")
    (journal := Journal(out)).add(Answer("P9", "*wand", QUESTION, 1))
    write_report(journal, [])
    kept = {path.relative_to(out).as_posix(): path.read_text() for path in out.glob("edited-*/**/*.*")}
    assert kept == {"edited-1/results.csv": "my edit", "edited-1/report/success.svg": "my edit"}
    assert (out / "results.csv").read_bytes() == (files.parent / "results.csv").read_bytes()


def test_tables_are_escaped_and_have_the_counts(files):
    source = (files / "success.tex").read_text("utf-8")
    assert r"{}[R\&D] 50\% \$x\_1\$ \textbackslash{}input\{a\} \#\textasciitilde{}" in source
    results = [
        each for each in Journal(files.parent).scored() if (each.trial.condition, each.trial.task) == (ODD, "move")
    ]
    assert f"& {sum(each.outcome == 'success' for each in results)}/12 " in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_takes_every_table_and_figure(files):
    parts = [rf"\input{{{path.name}}}" for path in files.glob("*.tex")]
    parts += [rf"\includegraphics[width=\linewidth]{{{path.name}}}" + "\n" for path in files.glob("*.pdf")]
    opening = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (paper := files.parent / "paper.tex").write_text("\n".join([opening, *parts, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", f"-output-directory={files.parent}", paper]
    assert len(parts) == 9 and subprocess.run(command, cwd=files).returncode == 0


def test_the_papers_table_has_only_what_both_did(files):
    (row,) = [line for line in (files / "liu-2019.tex").read_text("utf-8").splitlines()[8:] if "&" in line]
    assert row.startswith("{}mug & Glove / ") and " & 100 & 100 & " in row


@pytest.mark.parametrize(
    "other",
    [
        {"conditions": {"glove": "input mouse, rule caging"}},
        {"objects": ["cup"]},
        {"tasks": ["place"]},
        {"tasks": ["grasp"], "criteria": {"grasp": "It is lifted by a metre."}},
    ],
)
def test_the_papers_table_is_left_out_where_it_does_not_apply(tmp_path, monkeypatch, other):
    monkeypatch.setattr("sim.study.report.figure_files", lambda *_: {})
    files = reported(tmp_path, **{"conditions": {"glove": "input glove, rule caging"}} | other)
    assert not (files / "liu-2019.tex").exists() and "Liu" not in (tmp_path / "report.html").read_text("utf-8")
