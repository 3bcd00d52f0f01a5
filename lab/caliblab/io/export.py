"""A fitted calibrator as stand-alone Python, JavaScript or SQL."""

import json
import textwrap
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from caliblab.arrays import Floats
from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.maps import Curve, Steps
from caliblab.checks import check_choice
from caliblab.io.sql_text import sql_column, sql_number

# Each language, with the ending of its files' names.
LANGUAGES = {"python": "py", "javascript": "js", "sql": "sql"}

# Engines limit how deep a CASE may nest and try its branches in turn, so steps form a wide tree.
_BRANCHES = 32
# Past this, exp leaves the range of a double, which some engines treat as an error.
_LARGEST_EXPONENT = 708


class _CurveSyntax(NamedTuple):
    log: str
    least: str
    end: str
    tail: str
    result: str


_PYTHON_CURVE = _CurveSyntax(
    log="math.log",
    least="min",
    end="if {}:\n    return {}",
    tail="tail = math.log1p(math.exp(-abs(score)))",
    result="log_odds = {}\n"
    f"return 1 / (1 + math.exp(-log_odds)) if log_odds > -{_LARGEST_EXPONENT} else 0.0",
)
_JAVASCRIPT_CURVE = _CurveSyntax(
    log="Math.log",
    least="Math.min",
    end="if ({}) return {};",
    tail="const tail = Math.log1p(Math.exp(-Math.abs(score)));",
    result="const logOdds = {};\nreturn 1 / (1 + Math.exp(-logOdds));",
)
_PYTHON = '''\
"""{title}"""

{imports}

# Fitted on the column {column}.
{constants}

def calibrate(score):
    """The calibrated probability of one {kind}."""
    if score is None or not {valid}:
        raise ValueError(f"the score must be a {rule}, got {{score!r}}")
    score = float(score)
{body}
'''
_JAVASCRIPT = """\
// {title}
// Fitted on the column {column}.
{constants}
/** The calibrated probability of one {kind}. */
function calibrate(score) {{
  if (!Number.isFinite(score){invalid}) {{
    throw new RangeError(`the score must be a {rule}, got ${{score}}`);
  }}
{body}
}}
"""
_BINARY_SEARCH = """\
let low = 0;
let high = EDGES.length;
while (low < high) {
  const middle = (low + high) >> 1;
  if (score < EDGES[middle]) high = middle;
  else low = middle + 1;
}
return VALUES[low];"""
_SQL = """\
-- {title}
-- Reads a table or view called predictions. The result is NULL unless the score is a
-- {rule}.
WITH inputs AS (
  -- The power of 1 turns any numeric type into a double, in every engine.
  SELECT predictions.*, POWER({column}, EXP(0)) AS caliblab_score
  FROM predictions
){stage}
SELECT *,
  CASE WHEN {valid} THEN
{body}
  END AS calibrated
FROM {last};
"""
_SQL_LOG_ODDS = """, log_odds AS (
  SELECT *,
    CASE WHEN {defined} THEN
      {formula}
    END AS caliblab_log_odds
  FROM inputs
)"""


def calibrator_code(
    calibrator: object, language: str, column: str = "score", *, dialect: str = "standard"
) -> str:
    """Source code that gives what `calibrator.predict` gives, and needs no library.

    `dialect="spark"` matters only for SQL, and only where the column's name needs quotes.
    """
    check_choice(language, "language", LANGUAGES)
    if not isinstance(calibrator, Calibrator):
        raise ValueError(
            "only a binary calibrator can be exported as code; save a multiclass one as JSON, "
            f"got {type(calibrator).__name__}"
        )
    if not hasattr(calibrator, "map_"):
        raise ValueError(f"{type(calibrator).__name__} must be fitted before it is exported")
    shape, logits = calibrator.map_, calibrator.logits_
    words = {
        "title": f"{calibrator.label} calibrator, exported by caliblab.",
        "kind": "logit" if logits else "score",
        "rule": "finite logit" if logits else "probability between 0 and 1",
    }
    if language == "sql":
        return _SQL.format(**words, **_sql(shape, logits), column=sql_column(column, dialect))
    # As ASCII JSON, the name can end neither its comment nor a <script> around it.
    words["column"] = json.dumps(column).replace("<", "\\u003c")
    if language == "python":
        return _PYTHON.format(**words, **_python(shape, logits))
    return _JAVASCRIPT.format(**words, **_javascript(shape, logits))


def _log_odds(
    curve: Curve, logit: str, log_p: str, log_q: str, number: Callable[[float], str] = repr
) -> str:
    """The curve's formula, given code for the logit, ln p and ln(1 − p)."""
    terms = [(curve.a, logit)] if curve.a == curve.b else [(curve.a, log_p), (-curve.b, log_q)]
    parts = [f"{number(float(factor))} * {code}" for factor, code in terms if factor]
    if curve.c or not parts:
        parts.append(number(float(curve.c)))
    return " + ".join(parts).replace("+ -", "- ")


def _logs(score: str, log: str) -> tuple[str, str, str]:
    return f"{log}({score} / (1 - {score}))", f"{log}({score})", f"{log}(1 - {score})"


def _ends(
    curve: Curve, logits: bool, score: str, number: Callable[[float], str] = repr
) -> list[tuple[str, str]]:
    """Conditions and results for probabilities at a floor, which is where logarithms would fail."""
    if logits:
        return []
    low, high = curve(np.array([0.0, 1.0]), False).tolist()
    return [
        (f"{score} <= {number(float(curve.floors.at_zero))}", number(low)),
        (f"1 - {score} <= {number(float(curve.floors.at_one))}", number(high)),
    ]


def _step_lists(steps: Steps, declaration: str) -> str:
    def listed(values: Floats) -> str:
        lines = textwrap.wrap(", ".join(map(repr, values.tolist())), 84, break_on_hyphens=False)
        return "[\n" + "".join(f"    {line}\n" for line in lines) + "]"

    return declaration.format("EDGES", listed(steps.starts[1:])) + declaration.format(
        "VALUES", listed(steps.values)
    )


def _curve_lines(curve: Curve, logits: bool, syntax: _CurveSyntax) -> list[str]:
    lines = [syntax.end.format(*end) for end in _ends(curve, logits, "score")]
    logs = _logs("score", syntax.log)
    if logits:
        logs = "score", f"({syntax.least}(score, 0) - tail)", f"({syntax.least}(-score, 0) - tail)"
        if curve.a != curve.b:
            lines.append(syntax.tail)
    return [*lines, syntax.result.format(_log_odds(curve, *logs))]


def _python(shape: Curve | Steps, logits: bool) -> dict[str, str]:
    imports, constants = "import math", ""
    if isinstance(shape, Steps):
        imports = "import bisect\nimport math" if logits else "import bisect"
        constants = _step_lists(shape, "{} = {}\n")
        lines = ["return VALUES[bisect.bisect_right(EDGES, score)]"]
    else:
        lines = _curve_lines(shape, logits, _PYTHON_CURVE)
    return {
        "imports": imports,
        "constants": constants,
        "valid": "math.isfinite(score)" if logits else "0 <= score <= 1",
        "body": textwrap.indent("\n".join(lines), "    "),
    }


def _javascript(shape: Curve | Steps, logits: bool) -> dict[str, str]:
    constants = ""
    if isinstance(shape, Steps):
        constants, lines = _step_lists(shape, "const {} = {};\n"), [_BINARY_SEARCH]
    else:
        lines = _curve_lines(shape, logits, _JAVASCRIPT_CURVE)
    return {
        "constants": constants,
        "invalid": "" if logits else " || score < 0 || score > 1",
        "body": textwrap.indent("\n".join(lines), "  "),
    }


def _sql(shape: Curve | Steps, logits: bool) -> dict[str, str]:
    score = "caliblab_score"
    valid = f"ABS({score}) < 1e308" if logits else f"{score} BETWEEN 0 AND 1"
    if isinstance(shape, Steps):
        stage, last, body = "", "inputs", _step_tree(shape.starts, shape.values, score)
    else:
        defined, logs = f"{score} > 0 AND {score} < 1", _logs(score, "LN")
        if logits:
            defined, logs = valid, (score, _sql_log_sigmoid(score), _sql_log_sigmoid(f"(-{score})"))
        stage = _SQL_LOG_ODDS.format(defined=defined, formula=_log_odds(shape, *logs, sql_number))
        branches = [
            *_ends(shape, logits, score, sql_number),
            (f"caliblab_log_odds < -{_LARGEST_EXPONENT}", "0e0"),
            (f"caliblab_log_odds > {_LARGEST_EXPONENT}", "1e0"),
        ]
        last, body = "log_odds", _case(branches, "1 / (1 + EXP(-caliblab_log_odds))")
    return {"valid": valid, "stage": stage, "last": last, "body": textwrap.indent(body, "    ")}


def _sql_log_sigmoid(logit: str) -> str:
    limit = _LARGEST_EXPONENT
    branches = [(f"{logit} < -{limit}", logit), (f"{logit} > {limit}", "0")]
    return _case(branches, f"-LN(1 + EXP(-{logit}))").replace("\n", "\n      ")


def _case(branches: list[tuple[str, str]], otherwise: str) -> str:
    lines = [*(f"WHEN {test} THEN {result}" for test, result in branches), f"ELSE {otherwise}"]
    return "CASE\n" + textwrap.indent("\n".join(lines), "  ") + "\nEND"


def _step_tree(starts: Floats, values: Floats, score: str) -> str:
    if len(values) == 1:
        return sql_number(values[0])
    size = 1
    while size * _BRANCHES < len(values):
        size *= _BRANCHES
    *results, last = (
        _step_tree(starts[first : first + size], values[first : first + size], score)
        for first in range(0, len(values), size)
    )
    tests = (f"{score} < {sql_number(edge)}" for edge in starts[size::size])
    return _case(list(zip(tests, results, strict=True)), last)
