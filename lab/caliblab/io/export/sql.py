"""A binary calibrator as one query, which adds its working columns stage by stage."""

import re

import numpy as np

from caliblab.calibrators.base import Calibrator, Recalibrator
from caliblab.calibrators.by_group import WHOLE_NUMBER, BlendByGroup, spellings
from caliblab.calibrators.maps import FARTHEST, Curve, Spline, Steps
from caliblab.data.arrays import Floats
from caliblab.io.export.parts import (
    LARGEST_EXPONENT,
    Cost,
    curve_ends,
    curve_formula,
    heading,
    logs_of,
)
from caliblab.io.sql_text import DIALECTS, sql_column, sql_number, sql_string

# Engines limit how deep a CASE may nest and try its branches in turn, so steps form a wide tree.
_BRANCHES = 32
_SCORE, _GROUP, _LOG_ODDS = "caliblab_score", "caliblab_group", "caliblab_log_odds"
# Stands for our own line breaks until the end, so that one in a quoted name is never indented.
_BREAK = "\0"
_ABOUT = """\
-- Reads a table or view called predictions. Any other score gives NULL.
-- A power of 1 turns any numeric type into a double, in every engine."""

Stage = dict[str, str]  # formulas, by the name of the column that each adds


def sql_code(calibrator: Recalibrator, costs: dict[str, Cost], dialect: str) -> str:
    if not isinstance(calibrator, Calibrator):
        raise ValueError(
            "only a calibrator of two classes can be exported as SQL; take one of many classes "
            "as JSON, Python or JavaScript"
        )
    stages = [_inputs(calibrator, costs, dialect), *_calibration(calibrator, dialect)]
    if costs:
        stages.append({"flagged": _decision(costs)})
    queries, source = [], "predictions"
    for number, stage in enumerate(stages, 1):
        added = f",{_BREAK}".join(f"{formula} AS {name}" for name, formula in stage.items())
        queries.append(f"SELECT *,{_indented(added)}FROM {source}")
        source = f"caliblab_{number}"
    *earlier, last = queries
    named = ", ".join(f"caliblab_{n} AS ({_indented(query)})" for n, query in enumerate(earlier, 1))
    query = f"WITH {named}\n{last};".replace(_BREAK, "\n")
    return f"{heading(calibrator, '--', costs)}\n{_ABOUT}\n{query}\n"


def _indented(code: str) -> str:
    return (_BREAK + code).replace(_BREAK, f"{_BREAK}  ") + _BREAK


def _inputs(calibrator: Calibrator, costs: dict[str, Cost], dialect: str) -> Stage:
    """The only stage that names the user's columns."""

    def number(column: str) -> str:
        return f"POWER({sql_column(column, dialect)}, EXP(0))"

    origin = calibrator.origin_
    stage = {_SCORE: number(origin.column or "score") + " / 100" * origin.percent}
    if isinstance(calibrator, BlendByGroup):
        group = sql_column(origin.group_column or "group", dialect)
        stage[_GROUP] = f"COALESCE(LOWER(TRIM(CAST({group} AS {DIALECTS[dialect].text}))), '')"
    for name, (factor, column) in costs.items():
        stage[f"caliblab_{name}"] = sql_number(factor) + (f" * {number(column)}" if column else "")
    return stage


def _calibration(calibrator: Calibrator, dialect: str) -> list[Stage]:
    shape, logits = calibrator.map_, calibrator.logits_
    valid = f"ABS({_SCORE}) < 1e308" if logits else f"{_SCORE} BETWEEN 0 AND 1"
    if isinstance(shape, Steps):
        return [{"calibrated": _case([(valid, _step_tree(shape.starts, shape.values))])}]
    inside, logs = f"{_SCORE} > 0 AND {_SCORE} < 1", logs_of(_SCORE, "LN")
    if logits:
        inside, logs = valid, (_SCORE, _log_sigmoid(_SCORE), _log_sigmoid(f"(-{_SCORE})"))
    ends = [
        (f"{_LOG_ODDS} < -{LARGEST_EXPONENT}", "0e0"),
        (f"{_LOG_ODDS} > {LARGEST_EXPONENT}", "1e0"),
    ]
    if isinstance(shape, Curve):
        stages = [{_LOG_ODDS: _case([(inside, curve_formula(shape, *logs, sql_number))])}]
        ends = ends if logits else curve_ends(shape, _SCORE, sql_number) + ends
    else:
        exact = [(f"{_SCORE} = {end}", sql_number(FARTHEST * (2 * end - 1))) for end in (0, 1)]
        stages = [{"caliblab_logit": _case([(inside, logs[0]), *([] if logits else exact)])}]
        if isinstance(calibrator, BlendByGroup):
            stages.append({"caliblab_common": _spline(shape, "caliblab_logit")})
            stages.append({_LOG_ODDS: _group_lines(calibrator, "caliblab_common", dialect)})
        else:
            stages.append({_LOG_ODDS: _spline(shape, "caliblab_logit")})
    result = _case(ends, f"1 / (1 + EXP(-{_LOG_ODDS}))")
    return [*stages, {"calibrated": _case([(valid, result)])}]


def _case(branches: list[tuple[str, str]], otherwise: str = "") -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    lines += [f"ELSE {otherwise}"] * bool(otherwise)
    return f"CASE{_indented(_BREAK.join(lines))}END"


def _log_sigmoid(logit: str) -> str:
    branches = [(f"{logit} < -{LARGEST_EXPONENT}", logit), (f"{logit} > {LARGEST_EXPONENT}", "0")]
    return _case(branches, f"-LN(1 + EXP(-{logit}))")


def _step_tree(starts: Floats, values: Floats) -> str:
    if len(values) == 1:
        return sql_number(values[0])
    size = 1
    while size * _BRANCHES < len(values):
        size *= _BRANCHES
    *results, last = (
        _step_tree(starts[first : first + size], values[first : first + size])
        for first in range(0, len(values), size)
    )
    tests = (f"{_SCORE} < {sql_number(edge)}" for edge in starts[size::size])
    return _case(list(zip(tests, results, strict=True)), last)


def _spline(spline: Spline, x: str) -> str:
    slopes = np.diff(spline.values) / np.diff(spline.knots)
    knots, values = ([*map(sql_number, each)] for each in (spline.knots, spline.values))
    lines = [
        (f"{x} < {knots[i + 1]}", f"{values[i]} + {sql_number(slope)} * ({x} - ({knots[i]}))")
        for i, slope in enumerate(slopes)
    ]
    return _case([(f"{x} <= {knots[0]}", values[0]), *lines, (f"{x} >= {knots[-1]}", values[-1])])


def _group_lines(calibrator: BlendByGroup, common: str, dialect: str) -> str:
    lines = [
        (_is_group(name, dialect), f"{sql_number(shift)} + {sql_number(slope)} * {common}")
        for name, shift, slope in zip(
            calibrator.groups_, calibrator.shifts_, calibrator.slopes_, strict=True
        )
    ]
    return _case(lines, common) if lines else common


def _is_group(name: str, dialect: str) -> str:
    texts = [sql_string(each, dialect) if each else "''" for each in spellings(name)]
    if not name.isascii():  # engines differ in which letters they lower
        texts.append(f"LOWER({sql_string(name, dialect)})")
    test = f"{_GROUP} IN ({', '.join(texts)})"
    if re.match(WHOLE_NUMBER, number := spellings(name)[0]):
        bare = DIALECTS[dialect].trim_end.format(text=_GROUP, characters="0")
        test += f" OR {bare} = {sql_string(number + '.', dialect)}"
    return test


def _decision(costs: dict[str, Cost]) -> str:
    """1 or 0; NULL for a score or a cost that is missing or invalid."""
    fp, fn = (f"caliblab_{name}" for name in costs)
    known = f"calibrated IS NOT NULL AND {fp} BETWEEN 0 AND 1e300 AND {fn} BETWEEN 0 AND 1e300"
    choice = _case([(f"{fn} = 0", "0"), (f"calibrated > {fp} / ({fp} + {fn})", "1")], "0")
    return _case([(known, choice)])
