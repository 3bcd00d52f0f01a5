"""NumPy's archives, Weka's files, amounts of money, and workbooks with totals."""

import io
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from openpyxl.worksheet.table import Table

import caliblab as cl
from caliblab.data.cells import UNREADABLE, number
from caliblab.io.reader import Choices, ReadError, open_table, read_predictions
from caliblab.io.saving.rewrite import with_recalibrated_column
from multiclass_support import logit_sample, softmax
from support import sample

Y, P = sample(1)
REPAIR = cl.PriorShift(0.5, 0.1).reading("p")


def applied(file, repair=REPAIR):
    with_recalibrated_column(open_table(file), output := io.BytesIO(), repair)
    output.seek(0)
    return output


def archive(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file


def test_an_archive_is_a_table_whatever_else_it_holds():
    extras = {"seed": 7, "images": np.ones((len(Y), 2, 2)), "pickled": np.array([{}] * len(Y))}
    file = archive(names=["no", "yes"], y=Y, p=P[:, None], **extras)
    predictions = read_predictions(open_table(file)).predictions
    np.testing.assert_array_equal(predictions.scores["p"], P)
    np.testing.assert_array_equal(predictions.outcome, Y)
    assert "'pickled'" in " ".join(predictions.source.notes)
    with np.load(applied(file)) as new:
        assert list(new) == ["names", "y", "p", *extras, "p_calibrated"]
        np.testing.assert_array_equal(new["p_calibrated"], REPAIR.predict(P))


def test_a_matrix_in_an_archive_is_one_model():
    labels, logits = logit_sample(0, classes=4)
    table = open_table(archive(probs=softmax(logits), labels=labels))
    np.testing.assert_allclose(read_predictions(table).predictions.matrix, softmax(logits))


def test_arrays_of_two_lengths_are_asked_about():
    file = archive(y_val=Y[:50], p_val=P[:50], y_test=Y, p_test=P)
    with pytest.raises(ReadError, match="different lengths") as asked:
        open_table(file)
    assert open_table(file, **asked.value.answers[1].changes).columns == ("y_test", "p_test")


def test_arff_is_refused_by_name():
    text = b"% A comment\n\n@RELATION run\n@ATTRIBUTE p NUMERIC\n@DATA\n0.5\n"
    with pytest.raises(ReadError, match="ARFF"):
        open_table(io.BytesIO(text))


@pytest.mark.parametrize("classes", [("no", "yes"), ("yes", "no"), ("1", "0")])
@pytest.mark.parametrize("distribution", [False, True])
def test_wekas_predictions(classes, distribution):
    lines = ["inst#,actual,predicted,error," + ("distribution," if distribution else "prediction")]
    for row, (y, p) in enumerate(zip(Y.astype(int).tolist(), P.tolist(), strict=True), 1):
        guess = int(p > 0.5)
        shares = [f"{1 - p}", f"{p}"]
        cells = [f"*{s}" if at == guess else s for at, s in enumerate(shares)]
        labels = (f"{at + 1}:{classes[at]}" for at in (y, guess))
        tail = ",".join(cells) if distribution else shares[guess]
        lines.append(f"{row},{','.join(labels)},{'' if y == guess else '+'},{tail}")
    found = read_predictions(open_table(io.BytesIO("\n".join(lines).encode())), Choices())
    (scores,), outcome = found.predictions.scores.values(), found.predictions.outcome
    assert cl.brier_score(outcome, scores) == pytest.approx(cl.brier_score(Y, P))
    assert outcome.tolist() == ((classes[1] == "yes") == Y).tolist()


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        *[(cell, ".", 1234.5) for cell in ("$1,234.50", "US$ 1234.5", " ₹1,234.5", "1234.5 ¥")],
        *[(cell, ",", 1234.5) for cell in ("1.234,50 €", "1\xa0234,5\xa0€", "R$ 1.234,50")],
        *[(cell, ".", -5) for cell in ("-$5", "$-5", "($5.00)", "$ (5.00)")],
        (" $ -  ", ".", 0),
        *[(cell, "", UNREADABLE) for cell in ("$", "$$5", "$1,234", "45¢", "$5k", "$5-$9", "1$5")],
    ],
)
def test_amounts_of_money(cell, decimal, value):
    assert number(cell, decimal) == value


def workbook(last_row=None):
    book = openpyxl.Workbook()
    for row in [("y", "p"), (1, 0.9), (0, 0.5), (1, 0.5), *([last_row] if last_row else [])]:
        book.active.append(row)
    return book


def column_c(book, edit=lambda xml: xml):
    """The third column after `apply`. openpyxl saves no value for a formula, so `edit` can."""
    book.save(first := io.BytesIO())
    with ZipFile(first) as old, ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    page = openpyxl.load_workbook(applied(file)).active
    return page, [cell.value for cell in page["C"][1:]]


def test_a_tables_totals_row_is_left_alone():
    book = workbook(("Total", 0.63))
    book.active.add_table(Table(displayName="scores", ref="A1:B5", totalsRowCount=1))
    assert column_c(book)[1] == pytest.approx([0.5, 0.1, 0.1, None])


@pytest.mark.parametrize(
    ("formula", "last"),
    [("AVERAGE(B2:B4)", None), ("SUBTOTAL(101,$B$2:$B$4)", None), ("AVERAGE(F5:G5)", 0.1)],
)
def test_a_mean_of_its_own_column_is_no_score(formula, last):
    def with_value(xml):
        return xml.replace(b"<v />", b"<v>0.5</v>").replace(b"<v></v>", b"<v>0.5</v>")

    found = column_c(workbook(("Mean", f"={formula}")), with_value)[1]
    assert found == pytest.approx([0.5, 0.1, 0.1, last])


def test_the_new_column_is_not_hidden():
    book = workbook()
    book.active.column_dimensions.group("C", "XFD", outline_level=0, hidden=True)
    columns = column_c(book)[0].column_dimensions
    assert [(key, each.hidden, each.max) for key, each in columns.items()] == [
        ("C", False, 3),
        ("D", True, 16384),
    ]
