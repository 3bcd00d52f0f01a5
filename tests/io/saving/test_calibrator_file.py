import copy
import datetime
import json
import math
import random

import numpy as np
import pytest

from caliblab import __version__
from caliblab.calibrators import Temperature
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.io.saving.calibrator_file import (
    MAX_BYTES,
    calibrator_json,
    load_calibrator,
    save_calibrator,
)
from export_support import AWKWARD_NAMES, calibrators, hard_scores
from support import ROOT

CASES = calibrators()
FIXTURES = {
    path.stem if version == 1 else f"v{version}_{path.stem}": path
    for version in (1, 2, 3)
    for path in (ROOT / "tests" / "fixtures" / f"calibrators_v{version}").iterdir()
}
ROWS = [[0.8, 0.2, 0.0], [0.25, 0.25, 0.5]]


@pytest.fixture
def parse_calibrator(tmp_path):
    def parse(text):
        (path := tmp_path / "c").write_text(text)
        try:
            return load_calibrator(path)
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), "")) from None

    return parse


def fixture(name):
    return json.loads(FIXTURES[name].read_text())


@pytest.mark.parametrize("calibrator", CASES.values(), ids=CASES)
def test_a_round_trip_is_exact(calibrator, parse_calibrator):
    text = calibrator_json(calibrator)
    loaded, scores = parse_calibrator(text), hard_scores(calibrator)
    assert (repr(loaded), loaded.caveat()) == (repr(calibrator), calibrator.caveat())
    assert vars(loaded).keys() >= vars(calibrator).keys()
    np.testing.assert_array_equal(loaded.predict(scores), calibrator.predict(scores))
    assert calibrator_json(loaded) == text


@pytest.mark.parametrize("kind", MATRIX_CALIBRATORS.values())
@pytest.mark.parametrize("logits", [False, True])
def test_a_multiclass_round_trip_is_exact(kind, logits, parse_calibrator):
    rng = np.random.default_rng(0)
    rows, labels = rng.dirichlet([1, 1, 1], 200), rng.choice(AWKWARD_NAMES[:3], 200)
    fitted = kind().fit(rows, labels, classes=AWKWARD_NAMES[:3], logits=logits)
    loaded = parse_calibrator(calibrator_json(fitted))
    assert loaded.classes_ == fitted.classes_
    np.testing.assert_array_equal(loaded.predict(rows), fitted.predict(rows))


@pytest.mark.parametrize("column", AWKWARD_NAMES)
def test_a_file_remembers_its_column(tmp_path, column):
    save_calibrator(CASES["flat"], path := tmp_path / "saved.json", column)
    assert load_calibrator(path).origin_.column == column


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_survives_an_editor(tmp_path, encoding):
    (path := tmp_path / "saved.json").write_text(json.dumps(fixture("temperature")), encoding)
    assert load_calibrator(path).temperature_ == 2


@pytest.mark.parametrize(
    ("name", "scores", "expected"),
    [
        ("temperature", [0, 0.1, 0.9, 1], [1 / (1 + math.sqrt(19999)), 0.25, 0.75, 1]),
        ("prior_shift", [0.5, 0.9], [0.1, 0.5]),
        ("beta_on_logits", [0, math.log(3)], [1 / 3, 9 / 13]),
        ("isotonic", [0, 0.39, 0.4, 0.9], [0, 0, 0.5, 1]),
        ("venn_abers", [0.95], [0.75]),
        ("multiclass_temperature", [[4 / 6, 1 / 6, 1 / 6]], [[0.5, 0.25, 0.25]]),
        ("multiclass_isotonic", ROWS, [[0.75, 0.25, 0], [0.25, 0.25, 0.5]]),
        ("isotonic", [math.nextafter(0.4, 0)], [0]),
        (
            "v2_blend_on_percent",
            [0, 50, 75, 100],
            [1 / (1 + math.e**2), 0.5, 0.75, 1 / (1 + math.e**-2)],
        ),
        ("v2_multiclass_blend", [[0.2, 0.8]], [[0.5, 0.5]]),
        ("v3_blend_on_points", [600, 550], [0.5, 1 / (1 + math.e**-2)]),
        ("v3_multiclass_on_odds", [[1.4, 5.6, 5.6]], [[0.5, 0.25, 0.25]]),
    ],
)
def test_stored_files_keep_their_meaning(name, scores, expected):
    loaded = load_calibrator(FIXTURES[name])
    np.testing.assert_allclose(loaded.predict(scores), expected, rtol=0, atol=1e-12)


def test_a_file_by_group_keeps_its_meaning():
    loaded = load_calibrator(FIXTURES["v2_blend_by_group"])
    assert (loaded.scale, loaded.origin_.group_column) == ("logit", "site")
    found = loaded.predict([math.log(3)] * 3, ["007", "north", "7"])
    assert found == pytest.approx([0.9, 0.5, 0.75])


def test_a_file_by_segment_keeps_its_meaning():
    loaded = load_calibrator(FIXTURES["v3_blend_by_segment"])
    rows = {"age": [25, 26, None, 20], "job": ["Fixed", "new", "", "new"], "owner": [0, 0, 0, 1]}
    log_odds = np.array([1.25, -0.25, 0.375, 1.0])
    assert loaded.predict([0.5] * 4, rows) == pytest.approx(1 / (1 + np.exp(-log_odds)))


def test_an_old_file_whose_groups_are_now_one_opens(parse_calibrator):
    stored = fixture("v2_blend_by_group") | {"groups": ['"north"', "north"]}
    found = parse_calibrator(json.dumps(stored)).predict([math.log(3)], ["north"])
    assert found == pytest.approx([0.5])


@pytest.mark.parametrize("name", sorted(FIXTURES))
def test_a_stored_file_is_saved_again_without_loss(name, parse_calibrator):
    text = calibrator_json(load_calibrator(FIXTURES[name]))
    stored = {k: v for k, v in fixture(name).items() if k not in ("version", "logits")}
    assert stored.items() <= json.loads(text).items()
    assert calibrator_json(parse_calibrator(text)) == text


def test_a_file_says_how_it_was_fitted():
    fitted = Temperature().fit([0.2, 0.4, 0.9], [0, 1, 1]).reading("risk", percent=True)
    saved = json.loads(calibrator_json(fitted))
    assert (saved["column"], saved["scale"], saved["rows"]) == ("risk", "percent", 3)
    assert (saved["date"], saved["caliblab"]) == (str(datetime.date.today()), __version__)


def test_venn_abers_keeps_its_interval():
    loaded = load_calibrator(FIXTURES["venn_abers"])
    np.testing.assert_allclose(loaded.predict_interval([0.95]), [[2 / 3, 1]])


CURVE = fixture("temperature")["map"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("isotonic", {"version": 4, "novelty": 1}, "version 4.*upgrade caliblab"),
        ("isotonic", {"version": True}, "version must be a finite number"),
        ("isotonic", {"format": "other"}, "must have .format."),
        ("isotonic", {"method": ["isotonic"]}, "method must be one of"),
        ("isotonic", {"logits": 0}, "logits must be true or false"),
        ("isotonic", {"logit": True}, "must have the keys"),
        ("isotonic", {"map": CURVE}, "map must have the keys"),
        ("isotonic", {"map": {"starts": [0, 0], "values": [0, 1]}}, "starts must rise"),
        (
            "isotonic",
            {"map": {"starts": [0, 2], "values": [0, 1]}},
            "starts must hold probabilities",
        ),
        ("isotonic", {"map": {"starts": [0], "values": [1.5]}}, "values must hold probabilities"),
        ("isotonic", {"map": {"starts": [0, 1], "values": [1]}}, "a value for each"),
        ("isotonic", {"map": {"starts": [], "values": []}}, "there must be starts"),
        ("temperature", {"map": CURVE | {"a": math.nan}}, "a finite number"),
        ("temperature", {"map": CURVE | {"a": "1"}}, "a finite number"),
        ("temperature", {"map": CURVE | {"a": 0}}, "1 / T"),
        ("prior_shift", {"arguments": {"source": 2, "target": None}}, "source must be"),
        ("isotonic", {"map": {"starts": [0, 1], "values": [1, 0]}}, "must not fall"),
        ("multiclass_isotonic", {"steps": [{"starts": [0, 1], "values": [1, 0]}] * 3}, "not fall"),
        ("multiclass_isotonic", {"steps": []}, "one entry for each class"),
        ("multiclass_isotonic", {"steps": [1, 2, 3]}, "each of steps must be an object"),
        ("multiclass_temperature", {"classes": "abc"}, "classes must be a list"),
        ("multiclass_temperature", {"classes": ["a", "a"]}, "named once"),
        ("multiclass_temperature", {"temperature": 0}, "temperature must be"),
        ("multiclass_temperature", {"floor": 0.9}, "floor must be"),
        ("v2_blend_on_percent", {"scale": "decibel"}, "scale must be one of"),
        ("v2_blend_on_percent", {"map": {"knots": [0, 1], "values": [1, 0]}}, "must not fall"),
        ("v2_blend_by_group", {"groups": ["a", "a"]}, "named once"),
        ("v2_blend_by_group", {"slopes": [1, -1]}, "a slope must be"),
        ("v2_multiclass_blend", {"mixing": [[0, 0], [0, 0]]}, "two mixing weights"),
        ("multiclass_temperature", {"extra": 1}, "must have the keys"),
    ],
)
def test_a_faulty_file_is_refused(name, change, message, parse_calibrator):
    with pytest.raises(ValueError, match=message):
        parse_calibrator(json.dumps(fixture(name) | change))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"y,p\n1,0.5", "JSON"), (b"\xff\x00\xfe", "JSON"), (b"[" * 10**5, "JSON"), (b"1", "format")],
    ids=["csv", "binary", "deep", "number"],
)
def test_another_kind_of_file_is_refused_by_name(tmp_path, content, message):
    (path := tmp_path / "other").write_bytes(content)
    with pytest.raises(ValueError, match=f"cannot load '{path}'.*{message}"):
        load_calibrator(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge").open("wb") as stream:
        stream.truncate(100 * MAX_BYTES)
    with pytest.raises(ValueError, match="may hold 16,000,000 bytes"):
        load_calibrator(path)


def test_an_unfitted_calibrator_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="must be fitted"):
        save_calibrator(Temperature(), tmp_path / "saved.json")
    assert not list(tmp_path.iterdir())


JUNK = [None, True, 0, 1, -1, 0.2, 5e-324, 1e308, -1e308, 10**400, math.nan, math.inf, "", "0.5"]
JUNK += ["\x1b[2J" * 500, "platt", [], [[]], [0.5], [None], [[0.5]], [{}], {}, {"a": 1}]


def mutated(document, rng):
    """The document as text, with one value replaced or removed, or a few characters changed."""
    if rng.random() < 0.3:
        text = json.dumps(document)
        at = rng.randrange(len(text))
        return text[:at] + rng.choice(["", *'[]{}",:-e90\0']) + text[at + rng.randrange(3) :]
    document = child = copy.deepcopy(document)
    while child is document or (child and isinstance(child, dict | list) and rng.random() < 0.8):
        parent, key = (
            child,
            rng.choice(list(child if isinstance(child, dict) else range(len(child)))),
        )
        child = parent[key]
    parent[key] = rng.choice(JUNK)
    if rng.random() < 0.1:
        del parent[key]
    return json.dumps(document)


@pytest.mark.parametrize("name", sorted(FIXTURES))
def test_fuzzing_gives_probabilities_or_a_short_refusal(name, parse_calibrator):
    rng, document, refusals = random.Random(name), fixture(name), []
    for _ in range(600):
        try:
            loaded = parse_calibrator(mutated(document, rng))
        except ValueError as error:
            refusals.append(str(error))
            continue
        classes = len(getattr(loaded, "classes_", ()))
        scores = np.eye(classes) if classes else hard_scores(loaded)
        if hasattr(loaded, "labels_"):
            scores = np.column_stack([scores] * len(loaded.labels_))
        others = [["007"] * len(scores)] if hasattr(loaded, "groups_") else []
        if hasattr(loaded, "rules_"):
            others = [{name: [7] * len(scores) for name in loaded.features_used}]
        results = loaded.reading(scale="logit" if loaded.logits_ else "probability").predict(
            scores, *others
        )
        assert ((results >= 0) & (results <= 1)).all()
    assert 200 < len(refusals) < 600
    assert all(len(message) < 300 and message.isprintable() for message in refusals)
