import csv
import io
import re

import numpy as np
import pytest

import caliblab as cl
from caliblab.cli import main
from caliblab.render.sheet import Number, Sheet
from caliblab.uncertainty.interval import Interval
from render_support import need_cairo
from support import sample


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_csv_has_every_digit_and_users_text_stays_text():
    names = ["=1+1", " @cmd", 'a,"b"\nc', "-2", "B+"]
    rows = [(name, Number(Interval(-1 / 3, -0.5, float("nan")))) for name in names]
    sheet = Sheet("s", "S", ("+name", "Gap"), rows)
    header, *found = rows_of(sheet.csv())
    assert header == ["'+name", "Gap", "Gap low", "Gap high"]
    assert [row[0] for row in found] == ["'=1+1", "' @cmd", 'a,"b"\nc', "'-2", "B+"]
    assert found[0][1:] == [repr(-1 / 3), "-0.5", ""]


def test_every_door_gives_the_same_validation_table():
    y, p = sample(0, 2000)
    report, found = cl.analyze(y, p, risk_threshold=0.2), cl.validate(y, p, threshold=0.2)
    assert next(iter(report.models.values())).validation == found
    lines = {row[0]: row[1:4] for row in rows_of(report.tables()["validation.csv"])}
    slope = found.calibration_slope
    assert list(map(float, lines["Calibration slope"])) == [slope.estimate, slope.low, slope.high]
    assert float(lines["Net benefit at 0.2"][0]) == found.net_benefit.estimate
    spelled = f"{slope.estimate:.2f} ({slope.low:.2f} to {slope.high:.2f})"
    assert spelled in report.to_text()
    assert spelled in re.sub("<.*?>", "", report.to_html())


def test_the_threshold_follows_the_costs_unless_they_differ_by_row():
    y, p = sample(1)
    assert "Net benefit at 0.25" in cl.analyze(y, p, cost_fn=3).to_text()
    by_row = cl.analyze(y, p, cost_fn=np.arange(400.0))
    assert "Net benefit at" not in by_row.tables()["validation.csv"]
    assert "give a risk threshold" in by_row.to_html()


def test_the_decision_curve_has_the_users_range_and_no_repair_unless_asked():
    y, p = sample(2, 1000)
    plain = cl.analyze(y, p, risk_range="5%, 35%").figures()["decision-curve.svg"]
    ticks = re.findall(r'text-anchor="middle">([\d.]+)<', plain)
    assert ticks == ["0.1", "0.2", "0.3"]
    assert ">Model<" in plain
    assert ">Platt<" in cl.analyze(y, p, methods="platt").figures()["decision-curve.svg"]


def test_hospitals_may_be_both_the_groups_and_the_clusters():
    y, p = sample(3, 6000, temperature=1)
    hospital = np.arange(6000) % 12
    p = np.where(hospital == 5, p / 2, p)
    report = cl.analyze(y, p, groups=hospital, cluster=hospital)
    forest = next(iter(report.models.values())).validation_by_group
    fifth = next(group for group in forest.groups if group.name == "5")
    alone = cl.validate(y[hospital == 5], p[hospital == 5])
    assert fifth.oe_ratio.low == pytest.approx(alone.oe_ratio.low)
    assert (forest.oe_ratio.groups, forest.oe_ratio.i_squared > 0.5) == (12, True)
    assert ">A new group<" in report.figures()["forest-oe-ratio.svg"]


def test_many_classes_are_validated_on_the_top_label():
    rng = np.random.default_rng(0)
    matrix, labels = rng.dirichlet([1, 1, 1], 600), rng.integers(0, 3, 600)
    report = cl.analyze(labels, matrix)
    found = next(iter(report.models.values())).validation
    right = matrix.argmax(axis=1) == labels
    assert found.oe_ratio.estimate == pytest.approx(right.sum() / matrix.max(axis=1).sum())
    assert "top label was right" in " ".join(report.to_text().split())


def test_one_command_writes_the_tables_and_the_figures(tmp_path, capsys):
    need_cairo()
    book = tmp_path / "book.csv"
    book.write_text(
        "rating,score,rows,positives\nAAA,0.0003,800,0\nA,0.001,2000,9\nÉ,0.05,3000,150\n"
    )
    out = str(tmp_path / "out")
    flags = "--grade", "rating", "--tables", out, "--figures", out, "--figure-format", "png"
    assert main(["report", str(book), *flags]) == 0
    assert "“A” has 9 events where 2.00 were expected" in " ".join(capsys.readouterr().out.split())
    saved = rows_of((tmp_path / "out" / "grades.csv").read_text("utf-8-sig"))
    assert [row[:2] for row in saved[1:-1]] == [["AAA", "green"], ["A", "red"], ["É", "green"]]
    assert [saved[-1][column] for column in (0, 2, 5)] == ["All grades", "5800", "159"]
    assert (tmp_path / "out" / "grades.png").read_bytes().startswith(b"\x89PNG")


def test_the_terminal_leads_with_the_ranking_and_details_the_chosen_model():
    y, p = sample(4, 1200)
    year = 2020 + np.arange(1200) % 6
    text = cl.analyze(y, {"first": p, "second": p**2}, time=year, model="second").to_text()
    assert text.index("Ranking before repair") < text.index("first (1,200 rows)")
    assert text.count("\n2023 ") == text.count("Validation of") == 1
    assert text.index("second (1,200 rows)") < text.index("\n2023 ")


def test_a_sum_of_weights_is_not_called_a_number_of_events():
    y, p = sample(0, 4000)
    days = np.datetime64("2024-01-01") + np.arange(4000) // 10
    outcomes = np.where(days < days[-200], y, np.nan)
    weight = np.random.default_rng(0).uniform(1e4, 2e4, 4000)
    text = cl.analyze(outcomes, p**2, sample_weight=weight, time=days, grades=p > 0.3).to_text()
    assert "a weighted event rate of" in " ".join(text.split())
    assert not re.search(r"\d,\d{3},\d{3}\sevents", text)
