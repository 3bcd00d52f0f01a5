"""Values that the owners of public forecasts have published, to the digits that they gave."""

import csv
from dataclasses import astuple

import numpy as np
import pytest

import caliblab as cl
from caliblab.uncertainty.spiegelhalter import spiegelhalter
from support import shared_file

pytestmark = pytest.mark.wasm


def read(name, *columns):
    with shared_file(f"forecasts/{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [np.array([row[column] for row in rows]) for column in columns]


def published(*values):
    """Half a unit of the last digit is allowed, so each value is given as text."""
    return tuple(pytest.approx(float(v), abs=0.5 * 10 ** -len(v.split(".")[1])) for v in values)


def test_solar_flares():
    y, noaa, daffs = read("solar_flares_c1", "rlz.C1", "NOAA", "DAFFS")
    assert astuple(cl.corp(y, noaa)) == published(".005", ".071", ".191")
    assert astuple(cl.corp(y, daffs)) == published(".012", ".056", ".191")
    assert (cl.smooth_ece(y, daffs), cl.ece(y, daffs, bins=15)) == published(".067", ".075")


def test_triptych():
    y, p = read("triptych_simulated", "y", "X01")
    found = cl.brier_score(y, p), *astuple(cl.corp(y, p))
    assert found == published(".0827", ".00474", ".172", ".250")


@pytest.mark.parametrize(
    ("name", "values"),
    [("imagenet_resnet34", (".0779", ".078")), ("cifar100_densenet40", (".2116", ".2116"))],
)
def test_image_classifiers(name, values):
    truth, guess, p = read(name, "true_label", "pred_label", "confidence")
    assert (cl.ece(truth == guess, p), cl.smooth_ece(truth == guess, p)) == published(*values)


def test_calzone():
    y, p = read("calzone_subgroups", "label", "proba_1")
    found = spiegelhalter(y, p).z, cl.ece(y, p), cl.calibration_line(y, p).slope
    assert found == published("18.327", ".042", ".668")


def test_dcurves():
    cancer, p = read("dcurves_cancer", "cancer", "cancerpredmarker")
    found = cl.net_benefit(cancer == "TRUE", p, [0.05, 0.1, 0.2, 0.35])
    assert tuple(found) == published(".105544", ".087407", ".067333", ".050154")


def test_yardstick():
    truth, p = read("two_class_example", "truth", "Class1")
    found = tuple(score(truth == "Class1", p) for score in (cl.brier_score, cl.log_loss, cl.auc))
    assert found == published(".105619", ".328310", ".939")


def test_drawn_games_are_no_binary_outcome():
    y, p = read("nfl_games", "prob1_outcome", "prob1")
    with pytest.raises(ValueError, match=r"got 0\.5 at position"):
        cl.brier_score(y, p)
