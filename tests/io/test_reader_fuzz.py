"""Whatever the bytes, the reader gives sound predictions or a short, printable refusal."""

import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.io.reader import Choices, ReadError, open_table, read_predictions
from caliblab.io.saving.rewrite import with_recalibrated_column

FRAME = pd.DataFrame(
    {"y": [1, 0, 1, 0], "p": [0.9, 0.1, 0.6, 0.3], "w": [1, 2, 1, 3], "split": ["cal", "test"] * 2}
)
FRAME.to_excel(WORKBOOK := io.BytesIO())
SEEDS = {
    "csv": FRAME.to_csv().encode(),
    "semicolons": FRAME.to_csv(sep=";", decimal=",", quoting=1).encode(),
    "spaces": FRAME.to_string().encode(),
    "utf-16": FRAME.to_csv().encode("utf-16"),
    "classes": b"y,a,b,c\na,.7,.2,.1\nb,.1,.6,.3\nc,.2,.3,.5\n",
    "top-label": b"true,pred,conf\n1,1,.9\n2,3,.4\n3,2,.5\n",
    "counts": b"score,positives,rows,group\n.1,1,10,a\n.8,7,9,b\n",
    "records": FRAME.to_json(orient="records").encode(),
    "columns": FRAME.to_json().encode(),
    "split": FRAME.to_json(orient="split").encode(),
    "lines": FRAME.to_json(orient="records", lines=True).encode(),
    "gzip": gzip.compress(FRAME.to_csv().encode(), mtime=0),
    "parquet": FRAME.to_parquet(),
    "xlsx": WORKBOOK.getvalue(),
}
PIECES = [
    *(bytes([byte]) for byte in b',;\t \n\r"\0\x1b\xff-%#{}[]:.e019'),
    *(b"nan", b"inf", b"1e999", b"null", b"[]", b"{}", b'"\\ud800"', b"\xef\xbb\xbf", b"9" * 5000),
]
OPTIONS = [
    {"skip_invalid": True},
    {"logits": True},
    {"weight": "w"},
    {"group": "split"},
    {"y_true": "y", "y_prob": ("p",)},
    {"missing": ("1", "x")},
    {"positive": "0"},
]
ROUNDS = 50
CALIBRATOR = cl.Temperature().fit([0.2, 0.4, 0.6, 0.9], [0, 1, 0, 1])


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4, 10])):
        at = rng.randrange(len(data) + 1)
        other = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[other : other + 12]])
        data[at : at + rng.choice([0, 1, 1, 3, 30])] = piece
    return bytes(data)


def check_sound(reading):
    predictions = reading.predictions
    assert "".join(predictions.source.notes).isprintable()
    if hasattr(predictions, "matrix"):
        assert np.isfinite(predictions.matrix).all()
        assert len(predictions.labels) == len(predictions.matrix) > 0
        return
    for model in predictions.scores:
        table = predictions.table(model)
        assert len(table.score) > 0
        assert ((table.score >= 0) & (table.score <= 1)).all()


def refusal(job, *arguments):
    try:
        job(*arguments)
    except ReadError as error:
        return str(error)
    return ""


def read_and_check(data, choices):
    check_sound(read_predictions(open_table(io.BytesIO(data)), choices))


def rewrite(data, choices):
    with_recalibrated_column(open_table(io.BytesIO(data)), io.BytesIO(), CALIBRATOR, choices)


@pytest.mark.parametrize("kind", SEEDS)
def test_mutated_files(kind):
    rng = random.Random(kind)
    for _ in range(ROUNDS):
        data = mutated(SEEDS[kind], rng)
        options = rng.sample(OPTIONS, rng.randrange(3))
        choices = Choices(**{key: value for option in options for key, value in option.items()})
        for job in read_and_check, rewrite:
            message = refusal(job, data, choices)
            assert len(message) < 2000, data
            assert message.isprintable(), data
