import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from caliblab import analyze
from caliblab.io.frames import pooling
from caliblab.io.frames.buckets import FINE
from caliblab.io.frames.reading import frame_predictions, is_frame
from caliblab.metrics.scores import brier_of
from export_support import AWKWARD_NAMES
from frames_support import COLUMNS, TABLE, assert_same_table, assert_within_bounds, exact_table


@pytest.mark.parametrize("score", ["p", "logit"])
def test_each_engine_is_within_the_bounds(engine, score):
    frame = engine(TABLE)
    assert is_frame(frame)
    found = (
        frame_predictions(frame, "y", score, split="", logits=score == "logit")
        .table(score)
        .pooled()
    )
    assert len(found) < len(TABLE) / 2
    assert_within_bounds(found, exact_table(score))


def test_splits_groups_counts_and_several_models(engine):
    found = frame_predictions(
        engine(TABLE),
        "word",
        ["decimals", "p"],
        positive="fraud",
        weight="count",
        weights_are_counts=True,
        split="split",
        groups="group",
    )
    assert found.groups.labels == ("<b>", "north", "south")
    for code, name in enumerate(found.groups.labels):
        pooled = (found.groups.values == code) & found.calibration
        rows = (COLUMNS["group"] == name) & (COLUMNS["split"] == "calibration")
        assert_same_table(found.table("decimals", pooled), exact_table("decimals", rows, "count"))
        assert_within_bounds(found.table("p", pooled), exact_table("p", rows, "count"))


def test_analyze_gives_the_figures_of_the_rows(engine):
    found = analyze(engine(TABLE), y_true="y", y_prob=["decimals", "p"], split="").to_dict()[
        "models"
    ]
    exact = analyze(COLUMNS["y"], {name: COLUMNS[name] for name in found}).to_dict()["models"]
    for name, slack in {"decimals": 1e-12, "p": 1e-4}.items():
        assert found[name]["rows"] == len(TABLE)
        for key in ("ece", "mce", "brier", "log_loss", "auc", "mcb", "dsc", "unc"):
            assert found[name]["raw"][key] == pytest.approx(exact[name]["raw"][key], abs=slack)


@pytest.mark.parametrize("kind", [pa.timestamp("us"), pa.date32(), pa.string()], ids=str)
def test_times_are_pooled_by_day_and_grades_kept_apart(engine, kind):
    hours = np.datetime64("2024-01-01", "us") + np.arange(len(TABLE)) // 500 * np.timedelta64(
        1, "h"
    )
    days, late = hours.astype("datetime64[D]"), np.arange(len(TABLE)) >= len(TABLE) - 100
    table = TABLE.drop_columns("split").append_column("at", pa.array(hours).cast(kind, safe=False))
    table = table.append_column("seen", pa.array(COLUMNS["y"], mask=late))
    found = frame_predictions(engine(table), "seen", ["p", "decimals"], time="at", grades="group")
    assert found.columns["grade"].labels == ("<b>", "north", "south")
    for day in np.unique(days):
        pooled = found.table("p", found.columns["time"].values == day)
        exact = exact_table("p", (days == day) & ~late)
        assert (pooled.weight, pooled.positives) == (exact.weight, exact.positives)
        assert brier_of(pooled) == pytest.approx(brier_of(exact), abs=1e-5)
    assert found.unlabelled.weight[~np.isnan(found.unlabelled.scores["p"])].sum() == 100


@pytest.mark.parametrize("first", ["train", "val", "test"])
def test_a_split_is_known_by_its_values_in_any_order_and_training_rows_are_left_out(engine, first):
    parts = np.sort(np.resize(["train", "val", "test"], len(TABLE)))
    parts = np.roll(parts, -int(np.argmax(parts == first)))
    frame = engine(TABLE.select(["y", "decimals", "group"]).append_column("phase", [parts]))
    found = frame_predictions(frame, "y", "decimals")
    for rows, part in (found.calibration, "val"), (~found.calibration, "test"):
        assert_same_table(found.table("decimals", rows), exact_table("decimals", parts == part))
    assert frame_predictions(frame, "y", "decimals", split="").weight.sum() == len(TABLE)


def test_a_split_is_found_even_if_the_first_rows_do_not_look_like_one(engine):
    parts = np.repeat(["development", "holdout"], len(TABLE) // 2)
    frame = engine(TABLE.select(["y", "decimals"]).append_column("sample", [parts]))
    with pytest.raises(ValueError, match="'sample' holds 'development' and 'holdout'"):
        frame_predictions(frame, "y", "decimals")


def test_no_score_crosses_a_mark(engine):
    marks = np.arange(FINE.steps + 1) / FINE.steps
    p = np.concatenate([marks, np.nextafter(marks[1:], 0), np.nextafter(marks[:-1], 1)])
    frame = engine(pa.table({"y": np.arange(len(p)) <= FINE.steps, "p": p}))
    found = frame_predictions(frame, "y", "p").table("p").pooled()
    np.testing.assert_array_equal(found.score[found.positive > 0], marks)
    assert not found.negative[found.positive > 0].any()


def test_tiny_scores_stay_apart_and_outcomes_share_their_buckets_score(engine):
    p = [1e-30, 1e-25, 0.400001, 0.400003, 1 - 1e-12, 1 - 1e-13]
    found = frame_predictions(engine(pa.table({"y": [0, 1] * 3, "p": p})), "y", "p")
    assert found.scores["p"].tolist() == [*p[:2], *[pytest.approx(0.400002, rel=1e-14)] * 2, *p[4:]]


def test_missing_values_are_counted(engine):
    table = {
        "y": [1, None, None, 0, 0, 1, 1, 0],
        "p": [0.5, 0.2, 0.2, None, np.nan, None, 0.7, 0.1],
        "g": ["a", "a", "a", "a", "a", "a", None, "a"],
        "n": [1, 1, 1, 1, 1, 1, 2, None],
    }
    frame = engine(pa.table(table))
    found = frame_predictions(frame, "y", "p", groups="g", weight="n", weights_are_counts=True)
    assert [note for note in found.source.notes if note.startswith("Left out")] == [
        "Left out: 2 rows with no 'y'.",
        "Left out for 'p': 4 rows whose score is missing.",
    ]
    assert (found.groups.labels, found.table("p").weight) == (("(missing)", "a"), 3)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"p": [0.2, 1.0, 1.5]}, {}, r"'p': '1.5' is not a probability.*scale="),
        ({"p": [0.0, 1.0, -1e-5]}, {}, "'-1e-05' is not a probability"),
        ({"p": [0.0, np.inf, -np.inf]}, {"logits": True}, "inf' is not a finite logit"),
        ({"p": ["a", "b", "c"]}, {}, "'p' must hold numbers"),
        ({"p": [np.nan] * 3}, {}, "No row has both"),
        ({"y": [0, 1, 2]}, {}, "'2' is a third label"),
        ({"y": [0, 1, -1]}, {}, "'-1' is a third label"),
        ({"y": ["cat", "dog", "cat"]}, {}, "Which label is the positive one"),
        ({"y": ["cat", "dog", "eel"]}, {"positive": "cat"}, "third label"),
        ({"n": [1, 1, -1]}, {"weight": "n", "weights_are_counts": True}, "'-1' is not a weight"),
        ({"n": [0, 0, 0]}, {"weight": "n", "weights_are_counts": True}, "at least one row"),
        ({"n": [1, 1, 1]}, {"weight": "n"}, "weights_are_counts=True"),
        ({"sample_weight": [1, 2, 1]}, {}, 'weight=""'),
        ({}, {"weights_are_counts": True}, "no effect"),
        ({}, {"calibration": "a"}, "split"),
        ({"n": [1, 1, 2]}, {"cluster": "n"}, "loses the rows of the cluster column 'n'"),
        ({"n": [1, 1, 2]}, {"cost_fn_column": "n"}, "loses the rows of the false-negative cost"),
        ({}, {"classes": [0, 1]}, "many classes cannot be pooled"),
        ({}, {"groups": "absent"}, "no column 'absent'; the columns are 'y' and 'p'"),
    ],
)
def test_bad_input_is_refused(engine, change, options, message):
    frame = engine(pa.table({"y": [0, 1, 1], "p": [0.1, 0.5, 0.5]} | change))
    with pytest.raises(ValueError, match=message):
        frame_predictions(frame, "y", "p", **options)


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "given", "cell", "y_true"])
def test_any_column_name_will_do(engine, name):
    if engine is duckdb.from_arrow and duckdb.__version__.startswith("1.") and {*name} & {*'."'}:
        pytest.skip("DuckDB 1 parses a column's name, and fails on a dot or a quote")
    frame = engine(pa.table({"y": [0, 1], name: [0.25, 0.5]}))
    assert frame_predictions(frame, "y", name).scores[name].tolist() == [0.25, 0.5]


def test_decimal_scores():
    decimals = duckdb.sql("SELECT * FROM (VALUES (true, 0.3), (false, 0.07)) AS t(y, p)")
    assert frame_predictions(decimals, "y", "p").scores["p"].tolist() == [0.07, 0.3]


def test_a_column_of_identifiers_is_refused_before_it_fills_memory(monkeypatch):
    monkeypatch.setattr(pooling, "MAX_POOLED_ROWS", 100)
    frame = duckdb.sql("SELECT range AS id, 1 AS y, 0.5 AS p FROM range(1000)")
    with pytest.raises(ValueError, match="too many different values"):
        frame_predictions(frame, "y", "p", groups="id")


def test_arrays_and_columns_are_not_frames():
    assert not any(map(is_frame, ([1], np.ones((2, 2)), pd.Series([1]), pl.Series([1]))))
    code = "import sys, caliblab.io.frames.reading; sys.exit('narwhals' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
