"""A tab that stays open does not grow."""

import gc
import weakref

import pytest

from caliblab.web.session import Session
from page_support import csv_of
from support import ROOT, sample


@pytest.fixture
def session():
    opened = Session((ROOT / "artifacts" / "adult.json").read_text())
    opened.follow_link({})
    return opened


def test_changes_leave_nothing_behind(session):
    def objects_after(changes):
        for change in changes:
            fraction = str(change / 1000)
            texts = {"bins": str(1 + change % 5), "cost_fp": fraction, "delta": fraction}
            session.update(texts | {"beta": str(change), "formula": f"fp + {change}*fn"})
            while session.view.waiting:
                session.view.step()
        gc.collect()
        return len(gc.get_objects())

    full = objects_after(range(1, 141))
    assert objects_after(range(141, 241)) < full + 200


@pytest.mark.parametrize("classes", [2, 3])
def test_a_replaced_file_is_freed_at_once(session, tmp_path, classes):
    y, p = sample(0, 600, decimals=3)
    groups = ["north", "south"] * 300
    text = csv_of("y,p_a,p_b,group", y, p, p / 2, groups)
    if classes == 3:
        labels = ["cat", "dog", "fox"] * 200
        text = csv_of("label,cat,dog,fox,group", labels, p / 2, p / 2, 1 - p, groups)
    (tmp_path / "0").write_text(text)
    gc.disable()  # the browser's Python seldom looks for cycles
    try:
        assert "refused" not in session.open_file("1", ["mine.csv"], [], str(tmp_path), {})
        while session.view.waiting:
            session.view.step()
        held = [weakref.ref(session.view.analysis.predictions)]
        held.append(weakref.ref(session.view.analysis.study().table("raw")))
        session.follow_link({}, own=False)
        assert [each() for each in held] == [None, None]
    finally:
        gc.enable()
