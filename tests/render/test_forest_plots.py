"""The forest plots, and the legends of the Time figures."""

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from support import sample

LONG = "Queen Elizabeth University Hospital, "


@pytest.fixture(scope="module")
def report():
    y, p = sample(0, 3000, temperature=1)
    site = np.array([f"{LONG}site {number}" for number in (10, 2, 1, 33)])[np.arange(3000) % 4]
    site = np.where(np.arange(3000) < 30, np.arange(3000).astype(str), site)
    ward = np.array(["10", "9", "-1"])[np.arange(3000) % 3]
    rows = pd.DataFrame({"y": y, "p": p, "site": site, "ward": ward, "day": np.arange(3000) // 100})
    return cl.analyze(rows, y_true="y", y_prob="p", groups=["site", "ward"], time="day")


def test_each_group_column_has_its_forest_with_numbers_in_their_order(report):
    model = report.models["p"]
    sites = [group.name.removeprefix(LONG) for group in model.validation_by_group.groups]
    assert sites == ["site 1", "site 2", "site 10", "site 33", "(small groups)"]
    assert [one.name for one in model.validation_by_other_groups[0].groups] == ["-1", "9", "10"]
    assert {"forest-auc.svg", "forest-oe-ratio-2.svg"} <= {*report.figures()}
    assert {"validation-by-group.csv", "validation-by-group-2.csv"} <= {*report.tables()}


def test_the_small_groups_are_no_centre_and_names_are_whole(report):
    forest, figure = report.models["p"].validation_by_group, report.figures()["forest-auc.svg"]
    assert forest.auc.groups == forest.oe_ratio.groups == 4
    assert "Across the 4 groups of “site”" in report.to_text()
    assert f"{LONG}site 33" in figure
    assert "small groups" not in figure


def test_like_groups_pool_to_the_auc_of_the_whole(report):
    model = report.models["p"]
    pooled = model.validation_by_group.auc.average
    assert pooled.estimate == pytest.approx(model.raw.auc, abs=0.005)
    assert pooled.low < model.validation.auc.low


def test_a_saved_time_figure_names_its_marks(report):
    figure = report.figures()["time-rate.svg"]
    assert "Period, with 95% interval" in figure
    assert "Mean probability" in figure
