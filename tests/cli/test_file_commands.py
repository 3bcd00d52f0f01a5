"""`report`, `fit`, `apply` and `check`, as a user types them."""

import gzip
import io
import json
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

import caliblab as cl
from support import sample

Y, P = sample(1, 1500, temperature=2.5)
MARKUP = "<img src=x>\x1b[31m'"


@pytest.fixture(autouse=True)
def _files(command):
    pd.DataFrame({"y": Y, "p": P}).to_csv("data.csv", index=False)


@pytest.fixture
def matrix():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([1, 1, 1], 600)
    labels = (rng.random((600, 1)) > true.cumsum(axis=1)).sum(axis=1)
    return labels, true**3 / (true**3).sum(axis=1, keepdims=True)


def test_report_writes_json_html_and_figures(command):
    status, output, _ = command(
        "report", "data.csv", "--json", "--html", "r.html", "--figures", "f"
    )
    model = json.loads(output)["models"]["p"]
    assert (status, model["rows"]) == (0, 1500)
    assert model["raw"]["brier"] == pytest.approx(brier_score_loss(Y, P))
    for method in "raw", "temperature", "isotonic":
        assert {"ece", "mce", "brier", "log_loss", "auc", "mcb", "dsc", "unc"} <= set(model[method])
    assert "<svg" in Path("r.html").read_text()
    tags = {ElementTree.parse(path).getroot().tag for path in Path("f").iterdir()}
    assert tags == {"{http://www.w3.org/2000/svg}svg"}


def test_gzip_can_come_through_a_pipe():
    words = [sys.executable, "-m", "caliblab", "report", "-"]
    piped = gzip.compress(Path("data.csv").read_bytes())
    done = subprocess.run(words, input=piped, capture_output=True, check=True)
    assert b"p (1,500 rows)" in done.stdout
    assert done.stderr == b""


def test_a_second_file_is_fitted_on_and_not_judged(command):
    y, p = sample(2, 800, temperature=2.5)
    pd.DataFrame({"y": y, "p": p}).to_excel("other.xlsx")
    _, output, _ = command("report", "data.csv", "--calibration-file", "other.xlsx", "--json")
    model = json.loads(output)["models"]["p"]
    assert (model["rows"], model["cross_fitted"]) == (1500, False)
    repaired = cl.Temperature().fit(p, y).predict(P)
    assert model["temperature"]["brier"] == pytest.approx(brier_score_loss(Y, repaired))


@pytest.mark.parametrize(
    "frame",
    [
        {"-member's": Y, "churned?": Y[::-1], "p": P},
        {"y": Y, "risk in %": 100 * P},
        {"y": np.where(Y, "-ve outlook", "fine"), "p": P},
        {"y": [*Y, 1], "p": [*P, -999]},
        {"y": [*Y, "not known"], "p": [*P, 0.5]},
    ],
)
def test_a_question_prints_the_command_to_run(command, frame):
    pd.DataFrame(frame).to_csv("my file.csv", index=False)
    status, _, errors = command("check", "my file.csv", "--max-brier", "1")
    assert status == 2
    first = next(line for line in errors.splitlines() if line.startswith("    caliblab "))
    assert f"{brier_score_loss(Y, P):.8g}" in command(*shlex.split(first)[1:])[1]


def test_outcomes_from_a_second_file(command):
    frame = pd.DataFrame({"y": Y, "p": P}).rename_axis("row_id")
    frame[["p"]].to_csv("scores.csv")
    frame[["y"]][::-1].to_excel("truth.xlsx")
    _, output, _ = command("check", "scores.csv", "--labels", "truth.xlsx", "--max-brier", "1")
    assert f"{brier_score_loss(Y, P):.8g}" in output


def test_a_folder_of_parquet_parts(command):
    pd.DataFrame({"y": Y, "p": P}).to_parquet("out", partition_cols=["y"])
    Path("out/_SUCCESS").touch()
    assert f"{brier_score_loss(Y, P):.8g}" in command("check", "out", "--max-brier", "1")[1]


def test_fit_then_apply(command):
    assert command("fit", "data.csv", "-o", "c.json")[0] == 0
    pd.DataFrame({"other": P[::-1], "p": P}).to_csv("new.csv", index=False)
    assert command("apply", "c.json", "new.csv", "-o", "out.csv.gz")[0] == 0
    result = pd.read_csv("out.csv.gz", dtype=str)
    assert list(map(float, result["p_calibrated"])) == list(cl.load_calibrator("c.json").predict(P))


def test_the_ending_chooses_the_language(command):
    command("fit", "data.csv", "--method", "isotonic", "-o", "calibrate.py")
    calibrate = runpy.run_path("calibrate.py")["calibrate"]
    assert calibrate(0.3) == pytest.approx(cl.Isotonic().fit(P, Y).predict([0.3])[0], abs=1e-12)
    assert "SELECT" in command("fit", "data.csv", "--format", "sql")[1]


def test_fit_says_when_no_repair_is_recommended(command):
    y, p = sample(3, 500, temperature=1)
    pd.DataFrame({"y": y, "p": p}).to_csv("good.csv")
    status, _, errors = command("fit", "good.csv", "-o", "c.json")
    assert (status, Path("c.json").exists()) == (0, True)
    assert "Leave it as it is" in " ".join(errors.split())


def test_many_classes_from_a_table_and_from_arrays(command, matrix):
    labels, scores = matrix
    names = np.array(["low", "mid", "high"])
    pd.DataFrame(scores, columns=names).assign(y=names[labels]).to_csv("many.csv", index=False)
    np.save("scores.npy", scores)
    Path("labels.txt").write_text("label\n" + "\n".join(names[labels]))
    arrays = "scores.npy", "--labels", "labels.txt"
    assert "--classes" in command("fit", *arrays)[2]
    assert command("fit", *arrays, "--classes", *names)[1] == command("fit", "many.csv")[1]
    command("fit", "many.csv", "-o", "c.json")
    expected = cl.load_calibrator("c.json").predict(scores)
    command("apply", "c.json", "scores.npy", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), expected)
    table = pd.read_csv(io.StringIO(command("apply", "c.json", "many.csv")[1]))
    np.testing.assert_allclose(table.iloc[:, -3:], expected)
    assert command("check", "many.csv", "--max-ece", "0.01")[0] == 1


@pytest.mark.parametrize("scores", [P, np.column_stack([1 - P, P])])
def test_binary_arrays(command, scores):
    np.save("p.npy", scores)
    np.save("y.npy", Y > 0)
    _, output, _ = command("check", "p.npy", "--labels", "y.npy", "--max-brier", "1")
    assert f"{brier_score_loss(Y, P):.8g}" in output


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        ("--max-ece 0.5 --min-auc 0.6 --min-rows 1500", 0),
        ("--max-ece 0.05", 1),
        ("--max-ece 0.05 --method temperature", 0),
        ("--max-ece 0.5 --min-rows 1501", 1),
        ("--max-ece nan", 2),
        ("", 1),
    ],
)
def test_check(command, limits, status):
    assert command("check", "data.csv", *limits.split())[0] == status


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report absent.csv", "cannot read 'absent.csv'"),
        ("report .", "cannot read '.'"),
        ("report data.csv --y-prob q", "See --y-prob"),
        ("report data.csv --positive yes! ", "--positive 1"),
        ("report data.csv --bins 0", "--bins"),
        ("report data.csv --encoding rot13", "no encoding"),
        ("report data.csv --html data.csv", "must not be one of the inputs"),
        ("report data.csv --html absent/r.html", "cannot write"),
        ("report data.csv --calibration-file data.csv", "same rows"),
        ("report data.csv --labels y.npy", "must come in a table"),
        ("report p.npy", "See --labels"),
        ("report p.npy --labels y.npy --weight w", "“Weight column” has no effect"),
        ("report p.npy --labels y.npy", "holds 3 labels, for 1,500 rows"),
        ("report pickled.npy --labels y.npy", "cannot be read as a NumPy array"),
        ("fit data.csv -o data.csv", "must not be one of the inputs"),
        ("apply data.csv data.csv", "must be JSON"),
        ("apply c.json data.csv -o c.json", "must not be one of the inputs"),
        ("apply c.json data.csv -o out.xlsx", "keeps the input's format"),
        ("apply c.json data.csv --name y", "already has a column"),
        ("apply c.json late.csv -o out.csv", "Row 200002"),
    ],
)
def test_a_mistake_is_a_message_and_changes_no_file(command, line, message):
    cl.save_calibrator(cl.Temperature().fit(P, Y), "c.json")
    np.save("p.npy", P)
    np.save("y.npy", Y[:3])
    np.save("pickled.npy", np.array([{}]))
    Path("late.csv").write_text("p\n" + "0.5\n" * 200_000 + "7\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, errors = command(*line.split())
    assert status == 2
    assert message in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "line",
    ["report --html r.html", "report --y-true x", "fit --format python", "check --max-ece 1"],
)
def test_a_column_s_name_stays_text(command, line):
    pd.DataFrame({"y": Y, MARKUP + " p": P, "\x07": 3}).to_csv("odd\x1b.csv", index=False)
    name, *flags = line.split()
    _, output, errors = command(name, "odd\x1b.csv", *flags)
    assert "img src" in output + errors
    assert (output + errors).replace("\n", "").isprintable()
    assert not any("<img" in path.read_text() for path in Path().glob("*.html"))


@pytest.mark.parametrize("name", ["report", "fit", "apply", "check"])
def test_help_has_an_example(command, name):
    assert f"\n  caliblab {name} " in command(name, "--help")[1]


def test_tables_name_their_model_and_need_a_folder(command):
    Path("two.csv").write_text("y,p_old,p/new\n" + "0,.2,.3\n1,.7,.6\n1,.4,.2\n" * 20)
    assert command("report", "two.csv", "--model", "p/new", "--tables", "out")[0] == 0
    assert Path("out/validation-p_new.csv").exists()
    assert "need a folder" in command("report", "two.csv", "--tables", "two.csv")[2]
