import json
from dataclasses import replace

import numpy as np
import pytest

from caliblab.io.formats.artifact import artifact_json, is_artifact, read_artifact
from support import ROOT

pytestmark = pytest.mark.wasm


def version_one():
    return (ROOT / "tests/fixtures/artifact_v1.json").read_text()


def changed(path, value):
    document = holder = json.loads(version_one())
    *parents, last = path.split(".")
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return document


def test_version_one_stays_readable():
    predictions = read_artifact(json.loads(version_one()))
    assert predictions.scores["Sharp"].tolist() == [0.02, 0.9, 0.3123, 1, 0, 0.75, 0.6, 0.4]
    assert predictions.outcome.tolist() == [False, True] * 4
    assert predictions.calibration.tolist() == [True] * 4 + [False] * 4
    assert predictions.eps == 0.00005
    source = predictions.source
    assert (source.title, source.notes) == ("Eight rows", ("Made up.",))
    assert (source.credit, source.default_model) == ("Public domain.", "Flat")


def test_writing_rounds_to_four_decimals_and_undoes_reading():
    predictions = read_artifact(json.loads(version_one()))
    nudged = {name: np.abs(score - 4e-5) for name, score in predictions.scores.items()}
    assert artifact_json(replace(predictions, scores=nudged), {"seed": 0}) == version_one()


def test_rows_without_a_split_cannot_be_written():
    predictions = replace(read_artifact(json.loads(version_one())), calibration=None)
    with pytest.raises(ValueError, match="calibration split"):
        artifact_json(predictions, {})


@pytest.mark.parametrize("document", [[], None, "text", {}, {"format": "other"}])
def test_other_json_is_no_artifact(document):
    assert not is_artifact(document)
    with pytest.raises(ValueError, match='"format"'):
        read_artifact(document)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("version", 2, "got 2: upgrade"),
        ("version", True, "whole number, got True"),
        ("version", "1", "whole number"),
        ("title", None, "'title' must be text"),
        ("notes", [1], "'notes' must hold text"),
        ("provenance", [], "must be an object"),
        ("default_model", "Other", "one of Sharp, Flat, got 'Other'"),
        ("test", [], "'test' must be an object"),
        ("test.labels", [0, 1, 2, 1], "got 2 at position 2"),
        ("test.labels", [0, 1], "same length"),
        ("test.labels", "0101", "must be a list"),
        ("test.probabilities", {}, "same models"),
        ("test.probabilities.Extra", [0, 0, 0, 0], "same models"),
        ("test.probabilities.Flat", [0, 0, 0, 1.5], "between 0 and 1, got 1.5"),
        ("test.probabilities.Flat", [0, 0, 0, float("nan")], "between 0 and 1, got nan"),
        ("test.probabilities.Flat", [0, 0, 0, None], "got nan"),
        ("test.probabilities.Flat", [0, 0, 0, "half"], "must hold numbers"),
        ("test.probabilities.Flat", [[0, 1]] * 4, "one-dimensional"),
        ("test.probabilities.Flat", [0, 0, 0, 10**400], "too large"),
        ("calibration", {"labels": [], "probabilities": {"Flat": []}}, "at least one row"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_malformed_documents_are_refused(path, value, message):
    with pytest.raises(ValueError, match=message):
        read_artifact(changed(path, value))
