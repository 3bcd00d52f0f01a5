"""Arrays, frames and files give the same rows, however messy the input."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import caliblab
from caliblab.data.roles import cells_of, parse
from caliblab.io.inputs import predictions_from
from caliblab.io.reader import Choices, open_table, read_predictions, with_calibration_rows
from support import sample

ROWS = 200
KEYWORDS = {"cluster": "who", "time": "day", "grades": "rating", "cost_fn_column": "loss"}
CHOICES = {"cluster": "who", "time": "day", "grade": "rating", "cost_fn_column": "loss"}


def messy(seed):
    rng = np.random.default_rng(seed)
    y, p = sample(seed, ROWS, decimals=4, temperature=1)

    def pick(*values):
        return [values[at] for at in rng.integers(len(values), size=ROWS)]

    def holed(values):
        return [None if rng.random() < 0.08 else value for value in values]

    days = pd.date_range("2024-01-13", periods=9).strftime(["%Y-%m-%d", "%d/%m/%Y"][seed % 2])
    words = np.where(y, pick("Yes", "yes ", "YES"), pick("No", " no")).tolist()
    return {
        "y": holed(words if seed % 3 else (y * 1.0).tolist()),
        "p": holed(p.tolist()),
        "region": holed(pick("north", "North", " north ", "south", "NA")),
        "size": holed(pick(1.0, 2.0, 10.0)),
        "who": holed(pick("a", "a ", "A", "b", "c") if seed % 2 else pick(9, 10, 11, 200)),
        "day": holed(pick(*days)),
        "rating": holed(pick("AA", "aa", "B")),
        "loss": holed(pick(0.0, 2.5, 40.0)),
        "key": holed(list(range(ROWS))),
        "w": holed(pick(1.0, 2.0)),
    }


def table(columns):
    return open_table(io.BytesIO(pd.DataFrame(columns).to_csv(index=False).encode()))


def contents(rows):
    columns = {key: (c.values.tolist(), c.labels) for key, c in rows.columns.items()}
    arrays = {k: v.tolist() for k, v in vars(rows).items() if isinstance(v, np.ndarray)}
    return columns, arrays, [each.tolist() for each in getattr(rows, "scores", {}).values()]


@pytest.mark.parametrize("seed", range(6))
def test_arrays_frames_and_files_agree(seed):
    data = messy(seed)
    names = {"groups": ["region", "size"], "id": "key", "weight": "w", **KEYWORDS}
    ways = [
        predictions_from(kind(data), "y", "p", **names) for kind in (pd.DataFrame, pl.DataFrame)
    ]
    for source in data, pd.DataFrame(data), pd.DataFrame(data).convert_dtypes():
        given = {keyword: source[name] for keyword, name in KEYWORDS.items()}
        given |= {"groups": {name: source[name] for name in names["groups"]}, "id": source["key"]}
        ways.append(
            predictions_from(source["y"], None, source["p"], sample_weight=source["w"], **given)
        )
    choices = Choices(y_true="y", group=("region", "size"), id="key", weight="w", **CHOICES)
    file = read_predictions(table(data), choices).predictions
    assert file.keys_of("group") == ["group", "group 2"]
    assert file.columns["group"].labels == ("(missing)", "NA", "north", "south")
    assert file.columns["group 2"].labels == ("1", "2", "10", "(missing)")
    frame = pd.DataFrame(data).dropna(subset=["w", "day"])
    waiting = frame[frame.y.isna() & frame.p.notna()]
    assert file.unlabelled.scores["p"].tolist() == waiting.p.tolist()
    assert len(file) == len(frame.dropna(subset=["y", "loss"]))
    for rows in ways:
        np.testing.assert_equal(contents(rows), contents(file))
        np.testing.assert_equal(contents(rows.unlabelled), contents(file.unlabelled))


@pytest.mark.parametrize("seed", [0, 1])
def test_the_functions_read_clusters_as_an_analysis_does(seed):
    (y, p), who = sample(seed, ROWS), messy(seed)["who"]
    who = [each and f"{each}{at % 20}" for at, each in enumerate(who)]
    whole = caliblab.analyze(y, p, cluster=who).models["model"].validation
    assert caliblab.validate(y, p, cluster=who).brier == whole.brier
    assert whole.brier != caliblab.validate(y, p).brier


def test_many_classes_agree_and_keep_the_top_probability_of_blank_rows():
    labels = ["cat", " Cat", None, "DOG", "owl", None, "dog"]
    matrix = np.random.default_rng(0).dirichlet([1, 1, 1], 7).round(6)
    matrix[4] = np.nan
    scores = pd.DataFrame(matrix, columns=["cat", "dog", "owl"])
    frame = scores.assign(y=labels)
    for rows in (
        predictions_from(labels, None, scores),
        predictions_from(frame, "y", list(scores)),
        read_predictions(table(frame)).predictions,
    ):
        assert rows.labels.tolist() == [0, 0, 1, 1]
        assert rows.unlabelled.scores[rows.name].tolist() == matrix[[2, 5]].max(axis=1).tolist()


@pytest.mark.parametrize("blank", [None, "missing", "pending", "negative"])
def test_what_a_blank_means_is_only_what_the_user_said(blank):
    data = {"y": [1.0, 0.0, None, 1.0], "p": [0.9, 0.2, 0.4, 0.7], "g": list("aabb")}
    for rows in (
        predictions_from(data["y"], None, data["p"], groups=data["g"], blank=blank),
        predictions_from(pl.LazyFrame(data), "y", "p", groups="g", blank=blank),
        read_predictions(table(data), Choices(group="g", blank=blank)).predictions,
    ):
        if blank == "negative":
            assert (rows.counts(), rows.unlabelled, rows.blank) == ((4, 2), None, "")
        else:
            assert (rows.counts(), rows.blank) == ((3, 2), blank or "")
            assert rows.unlabelled.groups.values.tolist() == [1]


def test_a_calibration_file_brings_its_blank_rows():
    first = {"y": [1, 0, None], "p": [0.9, 0.2, 0.4], "g": list("bbd")}
    second = {"y": [None, 0, 1], "p": [0.5, 0.3, 0.8], "g": list("acc")}
    reading = read_predictions(table(first), Choices(group="g"))
    rows = with_calibration_rows(reading, table(second)).predictions
    waiting = rows.unlabelled
    assert (waiting.scores["p"].tolist(), waiting.calibration.tolist()) == ([0.4, 0.5], [0, 1])
    assert [rows.groups.labels[code] for code in waiting.groups.values] == ["d", "a"]


def test_a_flag_given_twice_is_not_dropped(command, tmp_path):
    (tmp_path / "a.csv").write_text("y,p,a,b\n1,.9,1,2\n0,.2,2,1\n")
    status, _, errors = command("report", "a.csv", "--cluster", "a", "--cluster", "b")
    assert (status, "takes one value, got 'a' and 'b'" in errors) == (2, True)


NEW_ROLE_AT_EVERY_DOOR = """
import argparse, pathlib, pandas as pd, caliblab as cl
from caliblab.cli.reading import add_reading_flags, read_file
from caliblab.web.upload import Upload

frame = pd.DataFrame({"y": [0, 1] * 20, "p": [0.2, 0.7] * 20, "lab": ["x", "X", "z", "z"] * 10})
frame.to_csv("0", index=False)
add_reading_flags(parser := argparse.ArgumentParser())
page = Upload(pathlib.Path(), ["a.csv"], [])
page.read(lambda *_: None)
assert "Site" in page.summary()
for rows in (
    cl.analyze(frame.y, frame.p, sites=frame.lab).analysis.predictions,
    cl.analyze(frame, y_true="y", y_prob="p", sites="lab").analysis.predictions,
    read_file(parser.parse_args(["0", "--site", "lab"])).predictions,
    Upload(pathlib.Path(), ["a.csv"], [("answer", '{"site": "lab"}')]).read(lambda *_: None),
):
    assert rows.columns["site"].labels == ("X", "z")
"""


def test_a_new_role_takes_one_entry_and_one_keyword(tmp_path):
    package = Path(shutil.copytree(Path(caliblab.__file__).parent, tmp_path / "caliblab"))
    entry = '    site: str | None = _role("Site", "where it was measured", "labels", "sites")\n'
    for name, before, line in (
        ("data/roles.py", "    grade: ", entry),
        ("api.py", "    grades: ", "    sites: Any = None,\n"),
    ):
        text = (package / name).read_text(encoding="utf-8")
        (package / name).write_text(text.replace(before, line + before, 1), encoding="utf-8")
    program = [sys.executable, "-c", NEW_ROLE_AT_EVERY_DOOR]
    subprocess.run(
        program, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True
    )


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (["b", None, " a", "B", "a", None], "string"),
        (["b", None, " a", "B", "a", None], "category"),
        (["7", "7.0", "10", "7"], "category"),
        ([30, 10, 30, 20], "category"),
        ([2.5, None, 1.0, 2.5], "category"),
        ([True, False, True], "category"),
    ],
)
def test_a_column_of_pandas_gives_the_labels_of_its_list(values, dtype):
    given = pd.Series(values, dtype=dtype, index=range(len(values), 0, -1))
    ours, plain = (parse("group", cells_of(each, "site")) for each in (given, values))
    assert [ours.labels[at] for at in ours.values] == [plain.labels[at] for at in plain.values]
