import json
from pathlib import Path

import numpy as np
import pytest

from caliblab import Monitor
from support import sample


def write(name, seed, temperature=1):
    y, p = sample(seed, rows=1000, temperature=temperature)
    lines = [f"{outcome},{score:.4f}" for outcome, score in zip(y, p, strict=True)]
    Path(name).write_text("\n".join(["outcome,probability", *lines]))


def test_a_scheduled_job_runs_until_the_alarm(command):
    for month in range(1, 5):
        write(f"{month}.csv", month)
        status, out, _ = command("monitor", "state.json", f"{month}.csv")
        assert status == 0
        assert out.startswith(f"No alarm after batch {month} ({month}.csv).")
    write("5.csv", 5, temperature=2)
    status, out, _ = command("monitor", "state.json", "5.csv", "--name", "May")
    assert status == 1
    assert "too extreme" in out
    assert "since about batch 5 (May)" in " ".join(out.split())
    write("6.csv", 6)
    status, out, _ = command("monitor", "state.json", "6.csv", "--json")
    assert (status, json.loads(out)["models"]["probability"]["alarm"]["since"]) == (1, 5)


def test_a_batch_seen_before_is_refused_under_any_name_and_order(command):
    write("first.csv", 0)
    command("monitor", "state.json", "first.csv")
    before = Path("state.json").read_bytes()
    header, *lines = Path("first.csv").read_text().splitlines()
    Path("again.csv").write_text("\n".join([header, *sorted(lines)]))
    status, _, error = command("monitor", "state.json", "again.csv")
    assert status == 2
    assert "already seen these rows, as batch 1 (first.csv)" in error
    assert Path("state.json").read_bytes() == before


def test_two_runs_at_once_lose_no_batch(command, monkeypatch):
    write("1.csv", 1)
    write("2.csv", 2)
    save, meanwhile = Monitor.save, []

    def save_after_another_run(monitor, path):
        monkeypatch.setattr(Monitor, "save", save)
        meanwhile.extend(command("monitor", "state.json", "2.csv"))
        save(monitor, path)

    monkeypatch.setattr(Monitor, "save", save_after_another_run)
    assert command("monitor", "state.json", "1.csv")[0] == 0
    assert meanwhile[0] == 2
    assert "another run is updating 'state.json'" in meanwhile[2]
    assert "after batch 2 (2.csv)" in command("monitor", "state.json", "2.csv")[1]


def test_swapped_arguments_overwrite_nothing(command):
    write("first.csv", 0)
    before = Path("first.csv").read_bytes()
    status, _, error = command("monitor", "first.csv", "first.csv")
    assert (status, Path("first.csv").read_bytes()) == (2, before)
    assert "must be JSON" in error


@pytest.mark.parametrize("column", ["date", "remark"])
def test_a_batch_that_is_still_filling_is_refused(command, column):
    y, p = sample(0, rows=1000, temperature=1)
    known = np.where((y == 1) | (np.arange(1000) % 2), y.astype(str), "")
    lines = [f"2025-03-{1 + k % 28:02},{known[k]},{p[k]:.4f}" for k in range(1000)]
    Path("march.csv").write_text("\n".join([f"{column},outcome,probability", *lines]))
    status, _, error = command("monitor", "state.json", "march.csv")
    assert status == 2
    assert "of this batch has an outcome" in error
    assert not list(Path().glob("state.json*"))


def test_a_rolling_window_is_refused_by_its_identifiers(command):
    y, p = sample(0, rows=900, temperature=1)
    lines = [f"loan-{k},{y[k]:d},{p[k]:.4f}" for k in range(900)]
    for start, expected in ((0, 0), (200, 2), (300, 0)):
        Path("week.csv").write_text("\n".join(["key,y,p", *lines[start : start + 300]]))
        status, _, error = command("monitor", "state.json", "week.csv", "--id", "key")
        assert (status, "already seen" in error) == (expected, expected == 2)
    assert "loan" not in Path("state.json").read_text()


@pytest.mark.parametrize(("header", "scores"), [("p", "0.3"), ("0,1,2", "0.5,0.3,0.2")])
def test_a_batch_that_lacks_most_scores_is_an_error(command, header, scores):
    commas = scores.count(",")
    lines = [f"{k % max(2, commas + 1)},{scores if k < 30 else ',' * commas}" for k in range(1000)]
    Path("day.csv").write_text("\n".join([f"outcome,{header}", *lines]))
    status, _, error = command("monitor", "state.json", "day.csv", "--y-prob", *header.split(","))
    assert status == 2
    assert "only 3.0% of this batch has a score" in error
