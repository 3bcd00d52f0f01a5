import json

import pytest

from caliblab.cli import main
from caliblab.measures.thresholds import best_threshold
from support import sample


@pytest.fixture
def measure(capsys):
    def run(*words, status=0):
        assert main(["measure", *map(str, words)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize("flags", ["--y-true y", "--percent", "--seed 3"])
def test_flags_for_a_file_need_one(measure, flags):
    assert "no effect without --data" in measure("f1", *flags.split(), status=2)


@pytest.mark.parametrize("words", ["measure f1 --group", "ambiguity --grade"])
def test_a_command_has_no_flag_that_it_would_ignore(capsys, words):
    with pytest.raises(SystemExit):
        main([*words.split(), "site", "--data", "a.csv"])
    assert "unrecognized arguments" in capsys.readouterr().err


def test_properties_need_no_file(measure):
    text = " ".join(measure("2*precision*recall/(precision+recall)").split())
    assert "Decomposable: 2·tp / (2·tp + fp + fn)" in text
    assert "Bayes threshold is M* / 2" in text


def test_a_cost_gives_its_threshold_as_json(measure):
    found = json.loads(measure("--json", "--", "-fp-5*fn"))
    assert found["bayes"] == pytest.approx({"threshold": 1 / 6, "cost_fp": 1, "cost_fn": 5})
    assert (found["decomposable"], found["greater_is_better"]) == (False, True)


def test_a_file_gives_the_best_threshold(measure, tmp_path):
    y, p = sample(0, decimals=3)
    path = tmp_path / "scores.csv"
    path.write_text("label,score\n" + "".join(f"{a},{b}\n" for a, b in zip(y, p, strict=True)))
    methods = json.loads(measure("mcc", "--data", path, "--json"))["models"]["score"]["methods"]
    expected = best_threshold(y, p, "mcc")
    assert methods["raw"]["threshold"] == expected.threshold
    assert methods["isotonic"]["on_calibration"] == pytest.approx(expected.value)
    assert "degenerate" in measure("recall", "--data", path)


def test_a_useless_formula_is_named(measure):
    assert "nowhere defined" in measure("tp/0")


def test_an_error_points_at_its_place(measure):
    assert measure("tp/(tp+fx)", status=2).endswith("  tp/(tp+fx)\n         ^^\n")
