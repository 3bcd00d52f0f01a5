"""The page's Python side, without a browser."""

import json
import random
import re
from urllib.parse import parse_qsl

import pytest

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.settings import SPECS
from caliblab.data.steps import Work
from caliblab.web.buttons import with_buttons
from caliblab.web.session import Session
from support import ROOT

ADULT = (ROOT / "artifacts" / "adult.json").read_text()
CHANGES = {
    "model": "Random forest",
    "versus": "Logistic regression",
    "bins": "23",
    "binning": "quantile",
    "methods": "venn_abers",
    "ship": "isotonic",
    "diagram": "corp",
    "axis": "logit",
    "cost_fp": "2.5",
    "cost_fn": "3",
    "capacity": "0.2",
    "delta": "0.25",
    "center": "cost",
    "beta": "2",
    "formula": "fp + 5*fn",
}


def ask(session, **request):
    return json.loads(session.handle(json.dumps({"texts": {}} | request)))


@pytest.fixture
def session():
    opened = Session(ADULT)
    ask(opened, type="link", fields={})
    return opened


def finished(session, reply):
    fragments = reply["fragments"]
    while reply["waiting"]:
        reply = ask(session, type="step")
        fragments |= reply["fragments"]
    return fragments


@pytest.mark.parametrize("view", ["overview", "models", "thresholds", "ambiguity", "measures"])
def test_redrawn_panels_equal_a_fresh_page(session, view):
    ask(session, type="update", texts={"view": "method"})
    shown = finished(session, ask(session, type="update", texts={"view": view}))
    stale = shown.pop("results") + shown.pop("views")
    texts = {"open": ",".join(re.findall('data-panel="([^"]+)"', stale))}
    for name, text in CHANGES.items():
        reply = ask(session, type="update", texts=texts | {name: text})
        shown |= reply["fragments"]
    shown |= finished(session, reply)
    whole = Session(ADULT, blocking=True).follow_link(CHANGES | {"view": view})["fragments"]
    fresh = with_buttons(whole["results"])
    assert set(re.findall(r'id="(panel-[^"]+)"', fresh)) == shown.keys()
    for name, html in shown.items():
        assert f'<div id="{name}" class="panel">{html}</div>' in fresh, name


def test_a_setting_redraws_only_what_reads_it_and_is_in_sight(session):
    assert ask(session, type="update", texts={"capacity": "0.1"})["fragments"] == {}
    redrawn = ask(session, type="update", texts={"bins": "12"})["fragments"]
    assert redrawn.keys() == {"panel-diagrams", "panel-score-table"}
    opened = ask(session, type="update", texts={"open": "panel-bin-table"})["fragments"]
    assert opened["panel-bin-table"].count(">Raw<") == 12
    assert ask(session, type="update", texts={"open": ""})["fragments"] == {"panel-bin-table": ""}


@pytest.mark.parametrize("broken", ["decision", "interval"], ids=["at once", "later"])
def test_a_panel_that_fails_says_so_in_its_place_and_recovers(session, monkeypatch, broken):
    with monkeypatch.context() as patch:
        patch.setattr(BinaryStudy, broken, lambda *_: 1 / 0)
        reply = ask(session, type="update", texts={"model": "Random forest"})
        failed = {name for name, html in finished(session, reply).items() if "ZeroDiv" in html}
    assert {"panel-decision-lead", "panel-score-table"} & failed
    assert "<svg" in reply["fragments"]["panel-diagrams"]
    again = finished(session, ask(session, type="update", texts={"model": "Naive Bayes"}))
    assert failed <= again.keys()
    assert "ZeroDiv" not in "".join(again.values())


def test_the_built_page_is_not_drawn_again_for_a_first_answer():
    builder, session = Session(ADULT, blocking=True), Session(ADULT)
    built = with_buttons(builder.follow_link({})["fragments"]["results"])
    assert ask(session, type="link", fields={}, built=builder.view.reads())["fragments"] == {}
    reply = ask(session, type="update", texts={"cost_fn": "9"})
    assert "panel-verdict" in reply["fragments"]
    assert "panel-diagrams" not in reply["fragments"]
    # What the idle moments draw is what stood there, so nothing moves.
    assert finished(session, reply)["panel-score-table"] in built


def test_a_link_redraws_only_what_differs_from_the_built_page():
    builder = Session(ADULT, blocking=True)
    builder.follow_link({})
    reply = ask(Session(ADULT), type="link", fields={"bins": "12"}, built=builder.view.reads())
    assert reply["fragments"].keys() == {"panel-diagrams", "panel-score-table"}
    assert (reply["link"], reply["values"]["bins"]) == ({"v": "1", "bins": "12"}, "12")


def test_a_bad_value_is_named_and_the_rest_applied(session):
    reply = ask(session, type="update", texts={"bins": "12", "cost_fp": "-1", "model": "nobody"})
    assert reply["link"] == {"v": "1", "bins": "12"}
    assert "Results still use 1." in reply["problems"]["cost_fp"]
    assert reply["unlisted"] == {"cost_fp": "-1"}
    assert reply["values"] == {"model": "Naive Bayes"}  # picked from the menu of other data


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("cost_fn", "-1", "A cost cannot be negative. Results still use 5."),
        ("bins", "200", "This must be a whole number from 1 to 100. Results still use 10."),
        ("risk_range", "0.4", "like 0.05 or 5%. Results ignore it for now."),
        ("cost_fn", "2*amount", "open your own file. Results still use 5."),
    ],
)
def test_a_problem_is_a_plain_sentence(session, name, text, problem):
    assert session.update({name: text})["problems"][name].endswith(problem)


def test_a_share_may_be_typed_as_a_percentage(session):
    assert session.update({"capacity": "7,5 %"})["link"] == {"v": "1", "capacity": "0.075"}


def test_a_version_1_link_opens_whole():
    stored = json.loads((ROOT / "tests" / "fixtures" / "links_v1.json").read_text())
    for fragment, expected in stored.items():
        reply = ask(Session(ADULT), type="link", fields=dict(parse_qsl(fragment)))
        assert "notice" not in reply
        assert {name: reply["values"][name] for name in expected} == expected


def test_any_link_gives_a_page(session):
    rng = random.Random(0)
    texts = ["", "0", "1", "-1", "1e999", "nan", "1e-320", "9" * 5000, "<b>", "\ud800", "1e15"]
    texts += ["corp", "f1", "tp/0", "beta,beta", "Random forest", "x" * 30_000, "1_0", "0.5"]
    for _ in range(60):
        names = rng.sample([*SPECS, "v", "data", "view", "__class__"], 4)
        reply = ask(session, type="link", fields={name: rng.choice(texts) for name in names})
        assert "<b>" not in "".join(reply["fragments"].values())
        assert reply["values"].items() >= session.view.settings.texts().items()


def open_text(session, tmp_path, text, form=()):
    (tmp_path / "0").write_text(text)
    return ask(
        session, type="open", data="1", files=["mine.csv"], form=list(form), folder=str(tmp_path)
    )


def test_a_link_never_names_a_users_columns(session, tmp_path):
    open_text(session, tmp_path, "outcome,p_one,p_secret\n" + "1,0.8,0.7\n0,0.3,0.1\n" * 20)
    reply = ask(session, type="update", texts={"model": "p_secret", "bins": "5"})
    assert reply["link"] == {"v": "1", "bins": "5"}


def test_a_refused_file_changes_only_the_message(session, tmp_path):
    before = session.view
    reply = open_text(session, tmp_path, "outcome,probability\n1,0.5\n0,1.7\n")
    assert list(reply["fragments"]) == ["refusal"]
    assert "1.7" in reply["fragments"]["refusal"]
    assert session.view is before


def test_reading_stops_at_the_limit(session, tmp_path, monkeypatch):
    monkeypatch.setattr("caliblab.web.upload.MAX_SCORES", 99)
    reply = open_text(session, tmp_path, "outcome,probability\n" + "1,0.5\n0,0.2\n" * 50)
    assert "caliblab report FILE" in reply["fragments"]["refusal"]


def test_long_work_takes_one_step_in_each_idle_moment(session):
    taken = []

    def steps():
        for step in range(3):
            taken.append(step)
            yield
        return "done"

    def slow(view):
        return view.later(begun) or "computing"

    def begun():
        return work

    work, view = Work(steps()), session.view
    view.clear()
    assert "computing" in view.panel(slow)
    assert [(view.step(), len(taken)) for _ in range(3)] == [({}, 1), ({}, 2), ({}, 3)]
    assert view.step() == {"panel-slow": "done"}
