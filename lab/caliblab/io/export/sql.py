"""A binary calibrator as one query, which adds its working columns stage by stage."""

import numpy as np

from caliblab.calibrators.base import Calibrator, Recalibrator
from caliblab.calibrators.by_group import BlendByGroup, spellings
from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.calibrators.maps import FARTHEST, Curve, Spline, StepFunction
from caliblab.data.arrays import Floats
from caliblab.data.cells import SPACES
from caliblab.data.scales import Scale
from caliblab.io.export.parts import (
    LARGEST_EXPONENT,
    Cost,
    conversion,
    curve_ends,
    curve_formula,
    heading,
    logs_of,
)
from caliblab.io.export.sql_rules import as_name, condition_test, feature_columns, is_named
from caliblab.io.sql_text import DIALECTS, sql_column, sql_double, sql_number, sql_string

# Engines limit how deep a CASE may nest and try its branches in turn, so steps form a wide tree.
# A long sum is cut into groups of the same size.
_BRANCHES = 32
_GIVEN, _SCORE = "caliblab_given", "caliblab_score"
_CELL, _TEXT, _DIGITS = "caliblab_cell", "caliblab_text", "caliblab_digits"
_LOGIT, _COMMON = "caliblab_logit", "caliblab_common"
_GROUP, _LOG_ODDS, _RESULT = "caliblab_group", "caliblab_log_odds", "caliblab_probability"
# What may stand around a number, or before its % sign: quotes, and spaces of any width.
_PADDING = SPACES + "\"'" + "".join(filter(str.isspace, map(chr, range(0x1680, 0x3001))))
# Stands for our own line breaks until the end, so that one in a quoted name is never indented.
_BREAK = "\0"
_ABOUT = """\
-- Reads a table or view called predictions. Any other score gives NULL.
-- A power of 1 turns any numeric type into a double, in every engine."""

Stage = dict[str, str]  # formulas, by the name of the column that each adds


class _Once(Stage):
    """A costly stage. PostgreSQL and SQLite would work its formulas out again at each use."""


def sql_code(calibrator: Recalibrator, costs: dict[str, Cost], dialect: str) -> str:
    if not isinstance(calibrator, Calibrator):
        raise ValueError(
            "only a calibrator of two classes can be exported as SQL; take one of many classes "
            "as JSON, Python or JavaScript"
        )
    scale = calibrator.origin_.scale
    stages = given_scores(calibrator.origin_.column or "score", scale, dialect)
    stages.append({_SCORE: _converted(scale)})
    for name, (factor, column) in costs.items():
        cost = sql_double(sql_number(factor))
        if column:
            cost += f" * {sql_double(sql_column(column, dialect))}"
        stages[0][f"caliblab_{name}"] = cost
    if isinstance(calibrator, BlendByGroup):
        stages[0][_GROUP] = as_name(calibrator.origin_.group_column or "group", dialect)
    if isinstance(calibrator, BlendBySegment):
        stages[0] |= feature_columns(calibrator, dialect)
    *steps, probability = _calibration(calibrator, dialect)
    stages += steps
    results = {"calibrated": probability[_RESULT]}
    if costs:
        stages.append(probability)
        results = {"calibrated": _RESULT, "flagged": _decision(costs)}
    return query_of(heading(calibrator, "--", costs), stages, results, dialect)


def query_of(top: str, stages: list[Stage], results: Stage, dialect: str) -> str:
    """The user's table with each stage's working columns, and then the results."""
    # Working columns come first: of two with one name, DuckDB and SQLite take the first, and the
    # table may hold those of an earlier run.
    queries, source = [], "predictions"
    for number, stage in enumerate(stages, 1):
        select = f"SELECT{_indented(f'{_listed(stage)},{_BREAK}{source}.*')}FROM {source}"
        source = f"caliblab_{number}"
        once = isinstance(stage, _Once) and dialect == "standard"
        queries.append(f"{source} AS {'MATERIALIZED ' if once else ''}({_indented(select)})")
    query = f"WITH {', '.join(queries)}\nSELECT *,{_indented(_listed(results))}FROM {source};"
    return f"{top}\n{_ABOUT}\n{query}\n".replace(_BREAK, "\n")


def _listed(stage: Stage) -> str:
    return f",{_BREAK}".join(f"{formula} AS {name}" for name, formula in stage.items())


def _indented(code: str) -> str:
    return (_BREAK + code).replace(_BREAK, f"{_BREAK}  ") + _BREAK


def given_scores(name: str, scale: Scale, dialect: str) -> list[Stage]:
    """Stages that end in the user's scores as doubles. Text is read as `cells.number` reads it."""
    syntax, column = DIALECTS[dialect], sql_column(name, dialect)
    if not scale.percent_sign:
        return [{_GIVEN: sql_double(column)}]

    def trimmed(text: str) -> str:
        return syntax.trim.format(text=text, characters=sql_string(_PADDING, dialect))

    # No valid score reaches a thousand, so a comma can only be the decimal mark.
    text = f"REPLACE(REPLACE(LOWER({syntax.as_text(column)}), ',', '.'), '−', '-')"
    unsigned = f"REPLACE({_TEXT}, '%', '')"
    digits = trimmed(unsigned)
    if scale.name != "percent":
        digits = _case([(f"{unsigned} || '%' = {_TEXT}", f"{digits} || 'e-2'")], _TEXT)
    # A number that is stored as one may have more digits than its text.
    plain = f"{_DIGITS} = LOWER(CAST({_CELL} AS {syntax.text}))", syntax.as_double(_CELL)
    number = _case([plain], syntax.as_double(_DIGITS))
    return [
        {_CELL: column, _TEXT: trimmed(text)},
        _Once({_DIGITS: digits}),
        _Once({_GIVEN: _case([(f"{_BREAK}  AND ".join(syntax.cast_tests(_DIGITS)), number)])}),
    ]


def _converted(scale: Scale) -> str:
    """A probability or a logit. PostgreSQL stops at a division by 0, or an EXP out of range."""
    formula = conversion(scale, _GIVEN, "EXP", sql_number)
    if scale.name == "log":
        return _case([(f"{_GIVEN} < -{LARGEST_EXPONENT}", "0e0"), (f"{_GIVEN} <= 0", formula)])
    if scale.name in ("odds", "score"):
        low, high = (sql_number(min(end, 1e308)) for end in (scale.range.low, scale.range.high))
        return _case([(f"{_GIVEN} BETWEEN {low} AND {high}", formula)])
    return formula


def _calibration(calibrator: Calibrator, dialect: str) -> list[Stage]:
    shape, logits = calibrator.map_, calibrator.logits_
    valid = f"ABS({_SCORE}) < 1e308" if logits else f"{_SCORE} BETWEEN 0 AND 1"

    def last_stage(result: str) -> Stage:
        # PostgreSQL takes 0.2e0 as a decimal, which would not tie with a threshold of 1 / 5.
        return {_RESULT: sql_double(_case([(valid, result)]))}

    if isinstance(shape, StepFunction):
        return [last_stage(_step_tree(shape.starts, shape.values))]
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
        stages = [{_LOGIT: _case([(inside, logs[0]), *([] if logits else exact)])}]
        if isinstance(calibrator, BlendByGroup | BlendBySegment):
            stages.append({_COMMON: _spline(shape, _LOGIT)})
            stages.append({_LOG_ODDS: _adjusted(calibrator, dialect)})
            # Not so the plain blend, which costs less and whose query then runs on Spark too.
            stages = [_Once(stage) for stage in stages]
        else:
            stages.append({_LOG_ODDS: _spline(shape, _LOGIT)})
    return [*stages, last_stage(_case(ends, f"1 / (1 + EXP(-{_LOG_ODDS}))"))]


def _case(branches: list[tuple[str, str]], otherwise: str = "") -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    if otherwise:
        lines.append(f"ELSE {otherwise}")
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


def _adjusted(calibrator: BlendByGroup | BlendBySegment, dialect: str) -> str:
    """The common blend's log-odds, under the group's line or moved by the rules."""

    def line(shift: float, slope: float) -> str:
        return f"{sql_number(shift)} + {sql_number(slope)} * {_COMMON}"

    if isinstance(calibrator, BlendByGroup):
        named = (is_named(_GROUP, name, spellings(name), dialect) for name in calibrator.groups_)
        lines = list(zip(named, map(line, calibrator.shifts_, calibrator.slopes_), strict=True))
        return _case(lines, _COMMON) if lines else _COMMON
    terms = [line(calibrator.intercept_, calibrator.slope_)]
    for each in calibrator.rules_:
        tests = (condition_test(one, calibrator, dialect) for one in each.rule.conditions)
        terms.append(f"CASE WHEN {' AND '.join(tests)} THEN {sql_number(each.shift)} ELSE 0 END")
    return _sum(terms)


def _sum(terms: list[str]) -> str:
    """In bracketed groups, as a chain of hundreds of additions overflows Spark's stack."""
    if len(terms) > _BRANCHES:
        groups = (terms[at : at + _BRANCHES] for at in range(0, len(terms), _BRANCHES))
        terms = [f"({_indented(_sum(group))})" for group in groups]
    return f"{_BREAK}+ ".join(terms)


def _decision(costs: dict[str, Cost]) -> str:
    """1 or 0; NULL for a score or a cost that is missing or invalid."""
    fp, fn = (f"caliblab_{name}" for name in costs)
    known = f"{_RESULT} IS NOT NULL AND {fp} BETWEEN 0 AND 1e300 AND {fn} BETWEEN 0 AND 1e300"
    choice = _case([(f"{fn} = 0", "0"), (f"{_RESULT} > {fp} / ({fp} + {fn})", "1")], "0")
    return _case([(known, choice)])
