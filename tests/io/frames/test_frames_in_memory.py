"""A frame in memory gives what its file gives."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import brier_score_loss

from caliblab import analyze
from caliblab.data.serial import plain
from caliblab.io.frames.reading import frame_predictions
from support import sample

Y, P = sample(2, 600)
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "y": Y,
        "old": P,
        "new": P**1.2,
        "w": RNG.random(600) + 0.5,
        "part": RNG.choice(["calibration", "test"], 600),
        "region": RNG.choice(["north", "south"], 600),
        "patient": RNG.integers(0, 200, 600),
        "seen": np.datetime64("2024-01-01", "us") + RNG.integers(0, 9000, 600).astype("m8[h]"),
    }
)


@pytest.fixture(params=[pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def held(request):
    return request.param


def test_weights_and_paired_comparisons_are_exact(held):
    rows = ROWS[["y", "old", "new", "w"]]
    found = analyze(held(rows), y_true="y", y_prob=["old", "new"], weight="w")
    exact = analyze(Y, {"old": P, "new": P**1.2}, sample_weight=ROWS["w"])
    assert found.to_dict()["models"] == exact.to_dict()["models"]
    brier = brier_score_loss(Y, P, sample_weight=ROWS["w"])
    assert found.models["old"].raw.brier == pytest.approx(brier, rel=1e-12)


def test_every_role_is_read_as_from_a_file(held, read):
    roles = {"cluster": "patient", "time": "seen", "cost_fn_column": "w", "split": "part"}
    found = frame_predictions(held(ROWS), "y", "old", groups="region", grades="part", **roles)
    chosen = {"y_true": "y", "y_prob": ("old",), "group": "region", "grade": "part"}
    assert plain(found.columns).keys() == {"group", "cluster", "time", "grade", "cost_fn"}
    from_file = read(ROWS.to_csv(index=False), **chosen, **roles).predictions
    assert plain(dict(found.features)) == plain(dict(from_file.features))
    apart = {"source": None, "features": None}
    assert plain(found) | apart == plain(from_file) | apart


def test_split_and_weight_columns_are_found_unasked_and_can_be_turned_off(held):
    rows = held(ROWS[["y", "old"]].assign(split=ROWS["part"], sample_weight=ROWS["w"]))
    found = frame_predictions(rows, "y", "old")
    assert found.calibration.tolist() == (ROWS["part"] == "calibration").tolist()
    assert found.weight.tolist() == ROWS["w"].tolist()
    found = frame_predictions(rows, "y", "old", split="", weight="")
    assert found.calibration is found.weight is None


def test_many_classes_by_name_or_in_order(held):
    matrix, classes = RNG.dirichlet([1, 1, 1], 300), ["cat", "dog", "eel"]
    labels = np.array(classes)[(RNG.random((300, 1)) > matrix.cumsum(axis=1)).sum(axis=1)]
    for names, given in ((["p_cat", "p_dog", "p_eel"], None), (["a", "b", "c"], classes)):
        rows = held(pd.DataFrame(matrix, columns=names).assign(y=labels))
        found = frame_predictions(rows, "y", names, classes=given)
        np.testing.assert_array_equal(found.matrix, matrix)
        np.testing.assert_array_equal(np.array(found.classes)[found.labels], labels)


def test_a_time_keeps_the_clock_of_its_zone_and_may_be_missing(held):
    zoned = ROWS["seen"].dt.tz_localize("Asia/Tokyo").mask(ROWS.index == 0)
    found = frame_predictions(held(ROWS[["y", "old"]].assign(at=zoned)), "y", "old", time="at")
    np.testing.assert_array_equal(found.columns["time"].values, ROWS["seen"][1:])


def test_narrow_nullable_and_categorical_types():
    frame = pd.DataFrame(
        {
            "y": pd.array([True, False, None, False], "boolean"),
            "p": pd.array([0.75, None, 0.5, 0.25], "Float32"),
            "g": pd.Categorical(["a", "a", "b", None], ["a", "b", "unused"]),
            0: [{}, [], None, object()],
        },
        index=[7, 7, 3, 1],
    )
    found = frame_predictions(frame, "y", "p", groups="g")
    assert found.table("p").score.tolist() == [0.75, 0.25]
    assert found.outcome.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_prob": ["old", "empty"]}, "'empty'.* no scores"),
        ({"y_prob": "w"}, "are probabilities.*scale='percent'"),
        ({"y_true": "region"}, "positive="),
        ({"groups": "absent"}, "no column 'absent'.*groups="),
        ({"groups": [1, 2]}, "chosen by name"),
        ({"weights_are_counts": True}, "weight"),
        ({"calibration": "test", "split": ""}, "split"),
        ({"classes": [0, 1]}, "classes="),
        ({"y_prob": ["old", "new"], "classes": "ab"}, "classes="),
    ],
)
def test_bad_input_and_idle_options_are_refused(held, options, message):
    with pytest.raises(ValueError, match=message):
        frame_predictions(
            held(ROWS.assign(empty=np.nan)), **{"y_true": "y", "y_prob": "old"} | options
        )
