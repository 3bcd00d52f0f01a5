import math
import random

import numpy as np
import pytest

from caliblab.measures.formula import MAX_LENGTH, FormulaError, parse_formula
from caliblab.measures.measure import evaluate
from caliblab.measures.registry import get_measure
from caliblab.measures.thresholds import best_threshold

pytestmark = pytest.mark.wasm


def value(text):
    return evaluate(parse_formula(text), *np.array([[6.0], [2.0], [4.0], [8.0]]))[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*tp/(2*tp+fp+fn)", 2 / 3),
        (" TP +\n\tFn ", 10),
        ("for", 1 / 3),
        ("1-for*3", 0),
        ("2*f0.5", 10 / 7),
        ("1 + fp^2*3", 13),
        ("-fp**2", -4),
        ("2^3^2", 512),
        ("2·tp − fp × 3 ÷ 2", 9),
        ("1e-1*n + .5 + 007.", 9.5),
        ("max(tp, fp, tn) + min(1, abs(-3)) + log2(tn) + sqrt(fn) + log(exp(1))", 15),
        ("1/(tp-6)", math.nan),
        ("max(0, 1/(1/0))", math.nan),
        ("(-8)^0.5", math.nan),
        ("9**9**9**9", math.nan),
    ],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "part", "start", "rule"),
    [
        ("", "", 0, "formula is needed"),
        ("tp/(tp+fx)", "fx", 7, "the counts are"),
        ("f0.5 ^ precison", "precison", 7, "did you mean precision"),
        ("tp/(tp+fp", "(", 3, "never closed"),
        ("tp)+(fp", ")", 2, "closes nothing"),
        ("2tp", "tp", 1, "missing before"),
        ("2(tp)", "(", 1, "missing before"),
        ("tp(fp)", "tp", 0, "to multiply"),
        ("tp +", "+", 3, "missing next to"),
        ("tp + * fp", "*", 5, "missing next to"),
        ("tp // fp", "/", 4, "missing next to"),
        ("1 + sqrt", "sqrt", 4, "needs brackets"),
        ("sqrt(tp, fp)", "sqrt", 0, "one value, got 2"),
        ("min(tp)", "min", 0, "two or more"),
        ("1 + (0,5)", "(0,5)", 4, "not a comma"),
        ("max(*tp, 1)", "*tp", 4, "one value"),
        ("1e999", "1e999", 0, "below 1e308"),
        ("tp.real", ".", 2, "not allowed"),
        ("tp > fp", ">", 3, "not allowed"),
        ("__import__('os')", "'", 11, "not allowed"),
        ("tp − ｔp", "ｔ", 5, "not allowed"),
        ("lambda", "lambda", 0, "not a count"),
        ("(" * 99 + "1" + ")" * 99, "(", 40, "at most 40"),
        ("-" * 99 + "1", "-", 41, "at most 40"),
    ],
)
def test_an_error_points_at_the_offending_part(text, part, start, rule):
    with pytest.raises(FormulaError, match=rule) as caught:
        parse_formula(text)
    assert (caught.value.start, text[caught.value.start : caught.value.stop]) == (start, part)


def test_a_message_is_short_and_safe_for_a_terminal():
    with pytest.raises(FormulaError, match="at most 300") as caught:
        parse_formula("\x1b[2J" * 1_000_000)
    assert "\x1b" not in str(caught.value)
    assert len(str(caught.value)) < 3 * MAX_LENGTH


ATOMS = ["tp", "fp", "fn", "tn", "n", "for", "f0.5", "mcc", "0", "1", "2.5", "1e308", "1e-320"]
NOISE = [
    *"+-*/^(),.'\"[]{}<>=:;#\\%&|~@!\n\r\t\0\x1b eé−²٣\u202e\ud800",
    "**",
    "if",
    "sqrt",
    "min(",
]


def grammatical(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS)
    shapes = ["{}+{}", "{}-{}", "{}*{}", "{}/({})", "({})^{}", "-{}", "max({},{})"]
    shapes += ["sqrt({})", "log({})", "exp({})"]
    return rng.choice(shapes).format(grammatical(rng, depth - 1), grammatical(rng, depth - 1))


def fuzzed(rng):
    pieces = list(grammatical(rng, 4))
    for _ in range(rng.choice([0, 0, 1, 1, 2, 20])):
        place = rng.randrange(len(pieces) + 1)
        pieces[place : place + rng.randrange(3)] = [
            rng.choice(NOISE + ATOMS) * rng.choice([1, 1, 60])
        ]
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_result_or_a_clear_refusal(seed):
    rng, refusals, results = random.Random(seed), [], []
    for text in (fuzzed(rng) for _ in range(400)):
        try:
            measure = get_measure(text)
        except FormulaError as error:
            refusals.append((text, error))
        else:
            results.append((measure, best_threshold([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], measure)))
    for text, error in refusals:
        assert 0 <= error.start <= error.stop <= len(text), text
        assert str(error).replace("\n", "").isprintable(), text
    for measure, found in results:
        assert np.isfinite(measure.linear or measure.total or 0).all(), measure.name
        assert math.isnan(found.value) or 0 <= found.threshold <= 1, measure.name
        assert found.bayes is None or 0 <= found.bayes.threshold <= 1, measure.name
    assert min(len(refusals), len(results)) > 100
