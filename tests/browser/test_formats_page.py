"""The page reads the formats that the command reads, and makes the same cells of them."""

import io

import numpy as np
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

import caliblab as cl
from caliblab.io.reader import open_table
from page_support import download, number, ready, table_rows
from parquet_support import NESTED, P, Y, odd_columns


def given_back(lab, path):
    """The recalibrated file as a table, once the page has shown the right score."""
    lab.get_by_label("Predictions file").set_input_files(path)
    expect(lab.locator("#source")).to_contain_text(path.name)
    ready(lab)
    shown = number(table_rows(lab, "Scores")["Brier"][0])
    assert shown == pytest.approx(cl.brier_score(Y, P), abs=0.000051)
    return open_table(io.BytesIO(download(lab, "Recalibrated file")))


def first(table, name):
    return table.sample[0][table.position(name, "")]


def test_no_parquet_column_stops_the_page(lab, tmp_path):
    odd_columns(path := tmp_path / "odd.parquet")
    page, command = given_back(lab, path), open_table(path)
    assert page.columns[:-1] == command.columns
    for name in "hash", "uuid", "extra":
        assert first(page, name) == first(command, name)


def test_sparks_vectors_and_structs_and_zoned_times(lab, tmp_path):
    pq.write_table(NESTED, path := tmp_path / "spark.parquet")
    page, command = given_back(lab, path), open_table(path)
    assert page.columns[:-1] == command.columns
    assert first(page, "at")[:16].replace("T", " ") == first(command, "at")[:16]


def test_a_numpy_archive(lab, tmp_path):
    np.savez(path := tmp_path / "mine.npz", y=Y, p=P)
    assert given_back(lab, path).columns == ("y", "p", "p_calibrated")
