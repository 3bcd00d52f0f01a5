import numpy as np
import pytest
from scipy import stats

import caliblab as cl

BOOK = {
    "AAA": (0.0003, 800, 0),
    "A": (0.001, 2000, 9),
    "B": (0.05, 3000, 100),
    "BB": (0.012, 4000, 62),
}


def portfolio(book=BOOK):
    grades = np.concatenate([[name] * rows for name, (_, rows, _) in book.items()])
    p = np.concatenate([[pd] * rows for pd, rows, _ in book.values()])
    y = np.concatenate([np.arange(rows) < events for _, rows, events in book.values()])
    return y, p, grades


def grades_of(report):
    return next(iter(report.to_dict()["models"].values()))["grades"]


def test_grades_come_in_order_of_probability_with_jeffreys_p_value():
    y, p, grades = portfolio()
    found = grades_of(cl.analyze(y, p, grades=grades))
    assert [(one["name"], one["light"], one["cautious"]) for one in found] == [
        ("AAA", "green", False),
        ("A", "red", False),
        ("BB", "amber", False),
        ("B", "green", True),
    ]
    for one in found:
        pd, rows, events = BOOK[one["name"]]
        assert one["p_value"] == pytest.approx(
            stats.beta.cdf(pd, events + 0.5, rows - events + 0.5)
        )
        assert (one["rows"], one["observed"]) == (rows, events)
        assert one["expected"] == pytest.approx(pd * rows)
    assert round(found[1]["p_value"], 4) == 0.0001


def test_a_grade_with_no_event_is_green_however_few_were_expected():
    y, p, grades = portfolio(BOOK | {"AAA": (0.00001, 5, 0)})
    best = grades_of(cl.analyze(y, p, grades=grades))[0]
    assert best["p_value"] < 0.01
    assert best["light"] == "green"


def test_edges_close_on_the_right_and_empty_grades_are_left_out():
    y, p, _ = portfolio()
    found = grades_of(cl.analyze(y, p, grade_edges="0.1%, 0.005, 0.5"))
    assert [(one["name"], one["rows"]) for one in found] == [
        ("0 to 0.001", 2800),
        ("0.005 to 0.5", 7000),
    ]
    with pytest.raises(ValueError, match="rising probabilities"):
        cl.analyze(y, p, grade_edges="5, 1")


def test_defaults_in_one_cluster_are_one_piece_of_evidence():
    y, p, grades = portfolio()
    borrower = np.where(y & (grades == "A"), -1, np.arange(len(y)))
    assert grades_of(cl.analyze(y, p, grades=grades, cluster=borrower))[1]["light"] == "green"
    report = cl.analyze(y, p, grades=grades, cluster=np.where(grades == "A", -1, borrower))
    assert grades_of(report)[1]["p_value"] is None
    assert "fewer than 10 clusters" in " ".join(report.to_text().split())


def test_a_time_column_gives_each_grade_by_period():
    y, p, grades = portfolio()
    year = np.where(y & (grades == "A"), 2023, 2021 + np.arange(len(y)) % 3)
    report = cl.analyze(y, p, grades=grades, time=year)
    periods = grades_of(report)[1]["periods"]
    assert [(one["name"], one["observed"], one["light"]) for one in periods] == [
        ("2021", 0, "green"),
        ("2022", 0, "green"),
        ("2023", 9, "red"),
    ]
    assert len(report.tables()["grades-by-period.csv"].splitlines()) == 1 + (4 + 1) * 3
