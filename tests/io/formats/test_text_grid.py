"""The fast way through delimited text agrees with Python's own parsers, or stands aside."""

import csv
import io
import random

import numpy as np
import pytest

from caliblab.io.formats.grid import Grid

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize("mark", ".,")
def test_the_fast_parser_rounds_exactly_as_python_does(mark):
    rng = np.random.default_rng(0)
    values = rng.normal(size=30_000) * 10.0 ** rng.integers(-6, 2, 30_000)
    cells = [*map(repr, values.tolist()), "0", "1", "-0", "1.", "9.999999999999999999"]
    cells += [f"{value:.{at % 24}f}" for at, value in enumerate(values)]
    (parsed,) = Grid.of("\n".join(cells).replace(".", mark), ";", 1).numbers([0], mark)
    assert parsed.tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize("decimals", range(22))
def test_each_fixed_precision(decimals):
    cells = [f"{value:.{decimals}f}" for value in np.random.default_rng(decimals).normal(0, 3, 500)]
    (parsed,) = Grid.of("\n".join(cells), ",", 1).numbers([0], ".")
    assert parsed.tolist() == [float(cell) for cell in cells]


def test_cells_are_those_of_the_csv_module():
    rng, accepted = random.Random(0), 0
    cells = ["", "a", "é", "0.5", '"a,b"', '""', '"1"', '"a""b"', 'a"', '"', '"a\nb"', "\r", ","]
    for _ in range(3000):
        rows = (",".join(rng.choices(cells, k=2)) + rng.choice(["\n", "\r\n"]) for _ in range(2))
        text = "".join(rows)
        if grid := Grid.of(text, ",", 2):
            found = [list(row) for row in zip(grid.texts(0), grid.texts(1), strict=True)]
            assert found == list(csv.reader(io.StringIO(text, newline=""))), text
            accepted += 1
    assert accepted > 100
