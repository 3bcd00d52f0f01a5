"""A recalibrated column is added, and nothing else changes."""

import gzip
import io
import json
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from openpyxl.chart import BarChart
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import caliblab as cl
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.io.reader import Choices, ReadError, open_table
from caliblab.io.saving.rewrite import with_recalibrated_column

# Under 0.5 the result is 0.25, and from there on 0.75.
STEPS = cl.Isotonic().fit([0.1] * 4 + [0.5] * 4, [1, 0, 0, 0, 1, 1, 1, 0])
FRAME = pd.DataFrame({"id": ["a", "b", "c", "d"], "p": [0.2, np.nan, 0.9, 0.3]})
EXPECTED = FRAME.assign(new=[0.25, np.nan, 0.75, 0.25])


def rewritten(data, calibrator=STEPS, names=("new",), **choices):
    table, output = open_table(io.BytesIO(data)), io.BytesIO()
    with_recalibrated_column(table, output, calibrator, Choices(**choices), names=names)
    return output.getvalue()


@pytest.mark.parametrize(
    "marked",
    [
        "id,p<,new>\n007,0.20<,0.25>\n008,NA<,>\n009,90%<,0.75>",
        "Title\r\n\r\nid;p<;new>\r\nä;0,2<;0,25>\r\n\r\nb;0,9<;0,75>\r\n",
        '"id","p"<,"new">\n"a\nb",0.2<,0.25>\n"say ""hi""",0.9<,0.75>\n',
        'id,p<,new>\na,"0,2"<,"0,25">\nb,"0,9"<,"0,75">\n',
        "p\tid\tnote<\tnew>\n0.2\ta\tx<\t0.25>\n0.9<\t\t\t0.75>\n0.1\tb\ty<\t0.25>\n",
        "id p< new>\na  0.2< 0.25>\nb NA< NA>\n",
        "id,p<,,new>\na,0.2,<,0.25>\nb,0.9,<,0.75>\n",
        '"p"<,"new">\n"1",0.2<,0.25>\n"2",0.9<,0.75>\n"3",0.1<,0.25>\n',
        "p<,new>\n0.2<,0.25>\n0.9<,0.75>\n",
        "p<;new>\n0,2<;0,25>\n0,9<;0,75>\n",
        "\ufeff0.2<,0.25>\n0.9<,0.75>\n",
        '{"p": 0.20, "id": "é"<, "new": 0.25>}\n\n{"p": null<, "new": null>}\n',
        '[\n {"p": 2E-1, "n": 12345678901234567.89<, "new": 0.25>\n }\n]',
        '[{"p": 0.2<, "new": 0.25>},{"x": 1e999<, "new": null>},{<"new": null>}]',
        ' {"é": "}", "p": [0.20, 0.90], "n": [1.10, -0]<, "new": [0.25, 0.75]> }\r\n',
        '{"of": {"p": 1.0}, "rows": [{"p": 0.20, "more": {"a": []}<, "new": 0.25>}]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_text_changes_only_by_the_marked_parts(marked, encoding):
    parts = marked.replace(">", "<").split("<")
    before, after = ("".join(kept).encode(encoding) for kept in (parts[::2], parts))
    assert rewritten(before) == after
    assert gzip.decompress(rewritten(gzip.compress(before))) == after


def test_bytes_that_do_not_decode_survive():
    start = b"id,p\n" + b"a,0.2\n" * 50_000
    assert rewritten(start + b"Z\xfcrich,0.9\n").endswith(b"\nZ\xfcrich,0.9,0.75\n")


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_keeps_its_layout(orient):
    document = json.loads(rewritten(FRAME.to_json(orient=orient).encode()))
    assert document == json.loads(EXPECTED.to_json(orient=orient))


@pytest.mark.parametrize("compression", [None, "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_parquet_keeps_its_types_and_compression(compression):
    dated = {"at": pd.to_datetime(["2024-01-02"] * 4).as_unit("ns")}
    options = {"compression": compression, "use_deprecated_int96_timestamps": True}  # as Spark's
    result = io.BytesIO(rewritten(FRAME.assign(**dated).to_parquet(**options)))
    expected = EXPECTED.assign(**dated)[["id", "p", "at", "new"]]
    pd.testing.assert_frame_equal(pd.read_parquet(result), expected)

    def storage(file):
        columns = pq.read_metadata(file).row_group(0).to_dict()["columns"]
        return [(column["physical_type"], column["compression"]) for column in columns]

    assert storage(result) == storage(io.BytesIO(expected.to_parquet(**options)))


def workbook(prepare):
    """FRAME in B2:C6, under a title."""
    with pd.ExcelWriter(stream := io.BytesIO(), engine="openpyxl") as writer:
        FRAME.to_excel(writer, sheet_name="a & b", index=False, startrow=1, startcol=1)
        sheet = writer.book["a & b"]
        sheet["A1"] = "Scores"
        sheet.merge_cells("A1:F1")
        prepare(sheet)
    return stream.getvalue()


def rewritten_sheet(prepare):
    sheet = openpyxl.load_workbook(io.BytesIO(rewritten(workbook(prepare))))["a & b"]
    assert [cell.value for cell in sheet["D"][1:6]] == ["new", 0.25, None, 0.75, 0.25]
    return sheet


def test_the_new_column_sits_next_to_the_data_whatever_lies_further_right():
    def prepare(sheet):
        sheet["C2"].font = Font(italic=True)
        sheet["D3"].number_format = sheet["Z3"].number_format = "0%"
        sheet["H3"] = "a note"

    sheet = rewritten_sheet(prepare)
    assert (sheet["H3"].value, sheet["D2"].font.italic) == ("a note", True)


def test_the_new_column_joins_an_excel_table():
    sheet = rewritten_sheet(lambda sheet: sheet.add_table(Table(displayName="T", ref="B2:C6")))
    table = sheet.tables["T"]
    assert (table.ref, table.autoFilter.ref) == ("B2:D6", "B2:D6")
    assert [(c.id, c.name) for c in table.tableColumns] == [(2, "id"), (3, "p"), (4, "new")]


def test_the_new_column_joins_a_filter():
    def prepare(sheet):
        sheet.auto_filter.ref = "B2:C6"

    assert rewritten_sheet(prepare).auto_filter.ref == "B2:D6"
    book = zipfile.ZipFile(io.BytesIO(rewritten(workbook(prepare))))
    assert b"!$B$2:$D$6<" in book.read("xl/workbook.xml")


def test_an_excel_table_that_cannot_grow_is_refused():
    def prepare(sheet):
        sheet.add_table(Table(displayName="T", ref="B2:C6"))
        sheet["D4"] = "=1+1"

    with pytest.raises(ValueError, match="'T' has no room"):
        rewritten(workbook(prepare))


def test_a_workbook_keeps_its_other_sheets_formulas_and_charts():
    with pd.ExcelWriter(stream := io.BytesIO(), engine="openpyxl") as writer:
        FRAME.to_excel(writer, sheet_name="data", index=False, startrow=2)
        other = writer.book.create_sheet("other")
        other["A1"] = "=SUM(data!B:B)"
        other.add_chart(BarChart())
    result = io.BytesIO(rewritten(stream.getvalue(), names=("=<new>",)))
    frame = pd.read_excel(result, skiprows=2)
    pd.testing.assert_frame_equal(frame, EXPECTED.rename(columns={"new": "=<new>"}))
    book = openpyxl.load_workbook(result)
    assert book["data"]["C3"].data_type == "s"
    assert (book["other"]["A1"].value, len(book["other"]._charts)) == ("=SUM(data!B:B)", 1)


def test_a_multiclass_calibrator_finds_its_columns_by_name():
    matrix = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    fitted = MATRIX_CALIBRATORS["temperature"]().fit(matrix, list("abc") * 10, classes=list("abc"))
    frame = pd.DataFrame(matrix, columns=["p_a", "p_b", "p_c"])[["p_c", "p_a", "p_b"]]
    result = pd.read_csv(io.BytesIO(rewritten(frame.to_csv().encode(), fitted, ())))
    new = result[[f"p_{name}_calibrated" for name in "abc"]]
    np.testing.assert_allclose(new, fitted.predict(matrix), atol=1e-12)


def test_invalid_scores_are_refused_or_left_empty():
    data = b"id,p\na,0.2\nb,7\nc,0.9,x\nd,0.9\n"
    with pytest.raises(ReadError, match="Row 3, column 'p'"):
        rewritten(data)
    assert (
        rewritten(data, skip_invalid=True) == b"id,p,new\na,0.2,0.25\nb,7,\nc,0.9,x\nd,0.9,0.75\n"
    )


def test_the_new_name_is_neither_taken_nor_a_formula():
    assert rewritten(b"=p\n0.2\n", names=()).startswith(b"=p,p_calibrated\n")
    with pytest.raises(ReadError, match="already has a column 'new'"):
        rewritten(b"p,new\n0.2,a\n")


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        (path := tmp_path / "scores.csv").write_bytes(b"id,p\n" + (b"x" * 2000 + b",0.25\n") * rows)
        table = open_table(path)
        tracemalloc.start()
        with (tmp_path / "out.csv").open("wb") as output:
            with_recalibrated_column(table, output, STEPS)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(8000) < 1.2 * peak(1000)
