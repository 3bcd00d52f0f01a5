"""Every section under every choice of every setting, on every kind of data.

The choices come from `Settings`, so a new setting is tried without a change here.
"""

import inspect
import json
import pkgutil
import re
from functools import cache
from importlib import import_module

import numpy as np
import pytest

import caliblab.render
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import SPECS, SettingError, Settings
from caliblab.api import Report
from caliblab.io.arrays import array_predictions
from multiclass_support import logit_sample, matrix_sample
from support import sample

ROWS = 240
Y, P = sample(0, ROWS, decimals=2)
LABELS, MATRIX = matrix_sample(0, rows=ROWS, classes=3)
CYCLE = np.arange(ROWS) % 3
DAYS = np.datetime64("2024-01-01") + np.arange(ROWS)
COUNTED = {"sample_weight": CYCLE, "weights_are_counts": True}
DATA = {
    "two classes": (Y, {"model": P, "other": P**2}, {}),
    "split": (Y, P, {"calibration": CYCLE == 0}),
    "weighted": (Y, P, {"sample_weight": CYCLE / 4}),
    "counted": (Y, P, COUNTED),
    "logits": (Y, 20 * (P - 0.5), {"logits": True}),
    "grouped": (Y, P, {"groups": CYCLE}),
    "clustered": (Y, P, {"cluster": np.arange(ROWS) // 4, "groups": CYCLE}),
    "few clusters": (Y, P, {"cluster": CYCLE}),
    "dated and graded": (Y, P, {"time": DAYS, "grades": CYCLE}),
    "late labels": (np.where(DAYS[-50] > DAYS, Y, np.nan), P, {"time": DAYS}),
    "costs by row": (Y, {"model": P, "other": P**2}, {"cost_fn_column": 1 + CYCLE}),
    "one class only": (0 * Y, P, {}),
    "tiny": (Y[:3], P[:3], {}),
    "many classes": (LABELS, MATRIX, {}),
    "many, weighted and grouped": (LABELS, MATRIX, {"sample_weight": CYCLE / 4, "groups": Y}),
    "many, counted and split": (LABELS, MATRIX, COUNTED | {"calibration": Y == 1}),
    "many, two models": (LABELS, {"model": MATRIX, "other": MATRIX[::-1]}, {}),
    "many, dated and clustered": (LABELS, MATRIX, {"time": DAYS, "cluster": np.arange(ROWS) // 2}),
    "many logits": (*logit_sample(0, rows=ROWS, classes=3), {"logits": True}),
    "many, one class only": (0 * LABELS, MATRIX, {}),
    "many, tiny": (LABELS[:2], MATRIX[:2], {}),
}
# Something that each setting of free text takes, on some of the data.
TEXTS = "other", "1", "mcc", "0 -> *: 3", "0.1,0.4", "week"


def texts_for(spec):
    if isinstance(spec.default, bool):
        return ["yes"]
    if "choices" in spec.metadata:
        return spec.metadata["choices"]
    return map(str, spec.metadata["limits"]) if "limits" in spec.metadata else TEXTS


@cache
def analysis_of(kind):
    outcomes, scores, options = DATA[kind]
    return Analysis(array_predictions(outcomes, scores, **options))


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize("kind", DATA)
def test_each_choice_gives_a_whole_report_or_a_refusal_that_names_it(kind, name):
    for text in texts_for(SPECS[name]):
        try:
            report = Report(analysis_of(kind), Settings(chapters=("all",)).updated({name: text}))
        except SettingError as error:
            refusal = error.name, len(str(error)) < 200
        else:
            refusal = None
            assert json.loads(report.to_json())["models"]
            assert not re.search(r"\bnan\b", report.to_text() + report.to_html())
        assert refusal in (None, (name, True))


def test_rendering_calls_no_statistic():
    statistics = tuple(f"caliblab.{name}" for name in ("metrics", "uncertainty", "decisions"))
    called = [
        f"{module.name}: {name}"
        for module in pkgutil.walk_packages(caliblab.render.__path__, "caliblab.render.")
        for name, value in vars(import_module(module.name)).items()
        if inspect.isfunction(value) and value.__module__.startswith(statistics)
    ]
    assert called == []
