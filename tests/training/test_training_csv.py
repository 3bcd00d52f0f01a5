import json

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import caliblab as cl
from caliblab.io.formats.artifact import read_artifact
from caliblab.training.command import main
from caliblab.training.labelled_csv import read_labelled_csv


@pytest.fixture
def write(tmp_path):
    def written(labels=("no", "yes"), extra=(), header="id,size,colour,label", rows=120):
        rng = np.random.default_rng(0)
        lines = [
            f"{row},{rng.normal(2 * (row % len(labels))):.3f},{rng.choice(['red', 'blue', ''])},"
            + labels[row % len(labels)]
            for row in range(rows)
        ]
        path = tmp_path / "rows.csv"
        path.write_text("\n".join([header, *lines, *extra]) + "\n")
        return path

    return written


def test_a_csv_gives_the_same_artifact_whatever_the_threads(write, tmp_path):
    path = write(extra=["120,NA,green,yes", "121,1e300,red,no"])
    built = []
    for threads in 1, 2:
        out = tmp_path / f"{threads}.json"
        with threadpool_limits(threads):
            assert main(f"--csv {path} --target label --drop id --out {out}".split()) == 0
        built.append(out.read_bytes())
    assert built[0] == built[1]
    document = json.loads(built[0])
    assert document["provenance"]["rows"] == {"training": 72, "calibration": 25, "test": 25}
    assert b"green" not in built[0]
    predictions = read_artifact(document)
    assert len(predictions.scores) == 4
    assert all(cl.auc(predictions.outcome, p) > 0.75 for p in predictions.scores.values())


@pytest.mark.parametrize(
    ("labels", "options", "first_rows"),
    [
        (("TRUE", "FALSE"), {}, [True, False, True]),
        (("0.0", "1"), {}, [False, True, False]),
        (("cat", "dog"), {"positive": "Cat"}, [True, False, True]),
        (("none", "fraud"), {"positive": "fraud"}, [False, True, False]),
        (("normal", "dos", "probe"), {"negative": "normal"}, [False, True, True]),
    ],
)
def test_labels(write, labels, options, first_rows):
    data = read_labelled_csv(write(labels), "label", **options)
    assert data.outcome[:3].tolist() == first_rows
    assert len(data) == 120


def test_gaps_and_junk_are_reported(write):
    data = read_labelled_csv(write(extra=["1,2,red,", "1,2,red,NA", "1,oops,red,no"]), "label")
    assert len(data) == 121
    assert np.isnan(data.features["size"].iloc[-1])
    assert data.source.notes[1:] == (
        "Left out: 2 rows with no 'label'.",
        "Taken as missing: 1 cell with no usable number.",
    )


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ({}, "--target outcome", "no column 'outcome'"),
        ({}, "--target label --drop weight", "no column 'weight'"),
        ({}, "--target label --drop id size colour", "a column to predict from"),
        ({}, "--target label --positive maybe", "and no 'maybe'"),
        ({"labels": ("cat", "dog")}, "--target label", "--positive or --negative"),
        ({"rows": 0, "extra": ["1,2,red,no", "1,2,red,yes"] * 10}, "--target label", "none varies"),
        ({"rows": 12}, "--target label", "at least 10 rows, got 6"),
        ({"extra": ["1,2,red,no,surplus"]}, "--target label", "Row 122"),
        ({}, "--target label --folds 1", "folds must be a whole number from 2 to 60"),
        ({}, "--target label --folds 5 --delta 0.7", "delta must be"),
        ({}, "", "--csv needs --target"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(write, tmp_path, capsys, content, flags, message):
    out = tmp_path / "out.json"
    assert main(f"--csv {write(**content)} --out {out} {flags}".split()) == 2
    assert message in capsys.readouterr().err
    assert not out.exists()


def test_the_input_is_never_overwritten(write):
    path = write()
    before = path.read_bytes()
    assert main(f"--csv {path} --target label --out {path}".split()) == 2
    assert path.read_bytes() == before
