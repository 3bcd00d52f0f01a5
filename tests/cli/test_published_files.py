"""The public forecast files give their published values through the command."""

import json

import pytest

from caliblab.io.reader import Choices, open_table, read_predictions
from support import shared_file

SOLAR = "solar_flares_c1.csv --y-true rlz.C1 --y-prob"


@pytest.fixture
def report(command):
    def models(line):
        words = [
            shared_file(f"forecasts/{word}") if word.endswith((".csv", ".npy")) else word
            for word in line.split()
        ]
        status, output, errors = command("report", *words, "--json")
        assert (status, errors) == (0, "")
        return json.loads(output)["models"]

    return models


@pytest.mark.parametrize(
    ("line", "published"),
    [
        (f"{SOLAR} NOAA", "mcb .005 dsc .071 unc .191"),
        (f"{SOLAR} DAFFS --bins 15", "mcb .012 dsc .056 unc .191 smooth_ece .067 ece .075"),
        ("triptych_simulated.csv --y-prob X01", "brier .0827 mcb .00474 dsc .172 unc .250"),
        ("imagenet_resnet34.csv", "ece .0779 smooth_ece .078"),
        ("cifar100_densenet40.csv", "ece .2116 smooth_ece .2116"),
        ("calzone_subgroups.csv --group subgroup_1", "spiegelhalter_z 18.327 ece .042 slope .668"),
        ("two_class_example.csv", "brier .105619 log_loss .328310 auc .939"),
        ("hpc_cv.csv", "log_loss .802137 brier .421679"),
        (
            "cifar10_probabilities.npy --labels cifar10_labels.npy --bins 15",
            "brier .109952 log_loss .249171 ece .032588",
        ),
    ],
)
def test_published_values(report, line, published):
    (model,) = report(line).values()
    found, words = model["raw"] | model["raw"].get("diagnosis", {}), published.split()
    for name, value in zip(words[::2], words[1::2], strict=True):
        assert round(found[name], len(value.partition(".")[2])) == float(value), name


@pytest.mark.parametrize(
    ("threshold", "published"),
    [(0.05, 0.105544), (0.1, 0.087407), (0.2, 0.067333), (0.35, 0.050154)],
)
def test_net_benefit_follows_from_the_decision(report, threshold, published):
    line = f"dcurves_cancer.csv --cost-fp {threshold} --cost-fn {1 - threshold}"
    model = report(line)["cancerpredmarker"]
    flagged, wrong = (
        model["raw"]["decision"][k] for k in ("predicted_positive", "false_positives")
    )
    benefit = (flagged - wrong - wrong * threshold / (1 - threshold)) / model["rows"]
    assert benefit == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("remedy", ["--missing 0.5", "--skip-invalid"])
def test_tied_games_are_left_out_only_when_asked(report, command, remedy):
    file = shared_file("forecasts/nfl_games.csv")
    status, _, errors = command("report", file, "--y-true", "prob1_outcome")
    assert status == 2
    assert "Row 147, column 'prob1_outcome': '0.5'" in errors
    models = report(f"nfl_games.csv --y-true prob1_outcome {remedy}")
    assert {name: model["rows"] for name, model in models.items()} == {"prob1": 1882}


def test_dated_files_keep_their_time():
    solar = Choices(y_true="rlz.C1", y_prob=("NOAA",), time="VALID_DATE", missing=("-0.01",))
    for name, choices, first in [
        ("solar_flares_c1.csv", solar, "2016-01-01"),
        ("nfl_games.csv", Choices(skip_invalid=True), "2015-09-10"),
    ]:
        reading = read_predictions(open_table(shared_file(f"forecasts/{name}")), choices)
        assert str(reading.predictions.columns["time"].values.min()).startswith(first)


def test_each_forecaster_is_judged_on_its_own_days(report):
    models = report(f"{SOLAR} AMOS ASAP MCEVOL --missing -0.01")
    assert {name: model["rows"] for name, model in models.items()} == {"AMOS": 660, "MCEVOL": 595}
