"""What `fit` saves takes the file's own columns as they are."""

import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from multiclass_support import matrix_sample
from support import sample

Y, P = sample(1, 1500, temperature=2.5)


def write(**columns):
    (frame := pd.DataFrame({"y": Y, **columns})).to_csv("data.csv", index=False)
    return frame


def queried(query, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("predictions", database)
        return pd.read_sql(query, database)


def test_percentages(command):
    frame, expected = write(risk=100 * P), cl.Blend().fit(P, Y).predict(P)
    for output in ("c.json", "c.py", "c.sql"):
        assert command("fit", "data.csv", "--percent", "-o", output)[0] == 0
    assert cl.load_calibrator("c.json").predict(frame.risk) == pytest.approx(expected)
    assert [*map(runpy.run_path("c.py")["calibrate"], frame.risk)] == pytest.approx(expected)
    assert queried(Path("c.sql").read_text(), frame).calibrated.tolist() == pytest.approx(expected)


def test_a_confidence_is_not_recorded_as_the_calibrators_column(command):
    write(predicted=(P > 0.5).astype(int), confidence=100 * np.maximum(P, 1 - P))
    flags = "--predicted", "predicted", "--y-prob", "confidence", "--percent"
    errors = command("fit", "data.csv", *flags, "-o", "c.json")[2]
    loaded = cl.load_calibrator("c.json")
    assert (loaded.origin_.column, loaded.scale) == ("positive_class_score", "probability")
    assert "not confidence" in " ".join(errors.split())
    for flags in [], ["--y-prob", "confidence", "--percent"]:
        status, _, errors = command("apply", "c.json", "data.csv", "-o", "new.csv", *flags)
        assert (status, "positive_class_score" in errors, "--" in errors) == (2, True, False)


def test_many_classes_as_python(command):
    labels, matrix = matrix_sample(0, rows=1500)
    write(y=np.take(list("abcd"), labels), **dict(zip("abcd", matrix.T, strict=True)))
    assert command("fit", "data.csv", "-o", "c.py")[0] == 0
    expected = cl.MatrixBlend().fit(matrix, labels).predict(matrix)[0]
    assert runpy.run_path("c.py")["calibrate"](matrix[0]) == pytest.approx(expected)


def test_by_group(command):
    site = np.take(["007", "north"], np.arange(1500) % 2)
    frame = write(p=np.where(site == "007", P**3, P), site=site)
    expected = cl.BlendByGroup().fit(frame.p, Y, groups=site).predict(frame.p, site)
    flags = "fit", "data.csv", "--group", "site", "--by-group"
    assert "a repair for each group lowers" in command(*flags, "-o", "c.json")[2]
    assert cl.load_calibrator("c.json").origin_.group_column == "site"
    found = queried(command(*flags, "--format", "sql")[1], frame)
    assert found.calibrated.tolist() == pytest.approx(expected)


def test_a_decision_with_a_cost_column(command):
    frame = write(p=P, balance=np.arange(1500.0))
    costs = "--cost-fp", 100, "--cost-fn", "0.45*balance"
    found = queried(command("fit", "data.csv", *costs, "--decide", "--format", "sql")[1], frame)
    assert (found.flagged == (found.calibrated > 100 / (100 + 0.45 * frame.balance))).all()
    assert 0.2 < found.flagged.mean() < 0.8


@pytest.mark.parametrize("name", ["other.csv", "other.json"])
def test_a_table_is_never_overwritten_but_a_calibrator_is(command, name):
    table = write(p=P)
    Path(name).write_text(before := table.to_json() if "json" in name else table.to_csv())
    status, _, errors = command("fit", "data.csv", "-o", name)
    assert (status, Path(name).read_text()) == (2, before)
    assert "is a file for data" in errors
    assert [command("fit", "data.csv", "-o", "c.json")[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--decide --cost-fn 3", "--decide is for code"),
        ("--decide --format sql", "needs your costs"),
        ("--dialect spark", "--dialect is for SQL"),
        ("--by-group", "group column"),
    ],
)
def test_a_flag_with_no_effect_is_refused(command, flags, message):
    write(p=P)
    status, output, errors = command("fit", "data.csv", *flags.split())
    assert (status, output) == (2, "")
    assert message in errors
