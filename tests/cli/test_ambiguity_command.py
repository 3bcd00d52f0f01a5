import json

import numpy as np
import pytest

import caliblab as cl
from caliblab.cli import main
from caliblab.metrics.ambiguity import f1_threshold
from support import ROOT, sample, shared_file


@pytest.fixture
def run(tmp_path, capsys):
    def ran(flags="", text=None):
        path = tmp_path / "rows.csv"
        lines = (f"{y},{p}" for y, p in zip(*sample(0, decimals=2), strict=True))
        path.write_text(text or "\n".join(["label,score", *lines]))
        status = main(["ambiguity", "--data", str(path), *flags.split()])
        printed = capsys.readouterr()
        return status, printed.err if status else printed.out

    return ran


def test_json_equals_the_library(run):
    y, p = sample(0, decimals=2)
    _, printed = run("--y-true label --y-prob score --delta 0.05 0.35 --beta 2 --json")
    model = json.loads(printed)["models"]["score"]
    raw = model["raw"]
    assert model["rows"] == len(y)
    assert (raw["aa_pr"], raw["aa_f1"]) == (cl.compute_AAPR(y, p), cl.compute_AAF1(y, p, beta=2))
    assert raw["aa_pr_interval"]["low"] < raw["aa_pr"] < raw["aa_pr_interval"]["high"]
    for delta, band in zip((0.05, 0.35), raw["bands"], strict=True):
        assert band["aa_mass"] == cl.compute_AAMass(y, p, delta)
        assert band["aa_mass_at_f1_threshold"] == cl.compute_AAMass(y, p, delta, f1_threshold(y, p))


def test_default_half_widths(run):
    bands = json.loads(run("--json")[1])["models"]["score"]["raw"]["bands"]
    assert [band["delta"] for band in bands] == [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]


def test_centres_and_repairs(run):
    y, p = sample(0, decimals=2)
    model = json.loads(run("--center f1 --methods isotonic --json")[1])["models"]["score"]
    assert list(model) == ["rows", "raw", "isotonic"]
    unaided = model["raw"]["bands"][0]["referral"]["unaided_error_rate"]
    assert unaided == pytest.approx(np.mean((p >= f1_threshold(y, p)) != y))
    band = json.loads(run("--center cost --cost-fn 3 --json")[1])["models"]["score"]["raw"][
        "bands"
    ][0]
    assert (band["referral"]["low"], band["referral"]["high"]) == (0.2, 0.3)


def test_published_numbers_as_text(capsys):
    path = str(shared_file("ambiguity/predictions_heart.csv"))
    flags = ["--y-true", "label", "--y-prob", "rf", "--rule", "trapezoid"]
    assert main(["ambiguity", "--data", path, *flags]) == 0
    printed = capsys.readouterr().out
    assert all(value in printed for value in ("0.4715", "0.4066", "0.1087", "0.9229"))


def test_an_artifact_is_judged_on_its_test_rows(capsys):
    assert (
        main(["ambiguity", "--data", str(ROOT / "tests/fixtures/artifact_v1.json"), "--json"]) == 0
    )
    models = json.loads(capsys.readouterr().out)["models"]
    assert [model["raw"]["bands"][0]["aa_mass"] for model in models.values()] == [0, 1]


def test_one_class_is_null_and_explained(run):
    text = "label,score\n0,0.2\n0,0.55\n"
    raw = json.loads(run("--json", text)[1])["models"]["score"]["raw"]
    assert raw["aa_pr"] is raw["f1_threshold"] is None
    assert raw["bands"][0]["aa_mass"] == 0.5
    assert "one class only" in run("", text)[1]


def test_a_column_name_cannot_drive_the_terminal(run):
    status, printed = run("", "label,score\x1b[2J\n0,0.2\n1,0.55\n")
    assert status == 0
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("--delta 0.1 0.6", None, "at most 0.5, got 0.6"),
        ("--delta nan", None, "got nan"),
        ("--beta 0", None, "--beta"),
        ("--y-prob other", None, "no column 'other'"),
        ("--methods isotonic", "label,score\n0,0.2\n1,0.55\n", "A repair needs"),
        ("", "label,a,b,c\na,.8,.1,.1\nb,.1,.8,.1\nc,.1,.1,.8\n", "two classes, got 3"),
    ],
)
def test_bad_input(run, flags, text, message):
    status, printed = run(flags, text)
    assert status == 2
    assert message in printed
