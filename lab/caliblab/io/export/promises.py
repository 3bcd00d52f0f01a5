"""A guaranteed threshold, or prediction sets, as stand-alone Python, JavaScript or SQL."""

import textwrap
from typing import NamedTuple

from caliblab.guarantees.rule import Guarantee, exact_percent
from caliblab.guarantees.sets import PredictionSets
from caliblab.io.export import javascript, python
from caliblab.io.export.parts import commented, fit_lines, laid_out
from caliblab.io.export.sql import given_scores, query_of
from caliblab.io.sql_text import sql_number


class _Script(NamedTuple):
    """What Python and JavaScript each spell in their own way."""

    marker: str
    constant: str
    either: str
    top: str
    held: str


_SCRIPTS = {
    "python": _Script(
        "#",
        "{} = {}",
        " or ",
        "max(scores)",
        "[name for name, p, least in zip(CLASSES, scores, THRESHOLDS) if p >= least]",
    ),
    "javascript": _Script(
        "//",
        "const {} = {};",
        " || ",
        "Math.max(...scores)",
        "CLASSES.filter((_, k) => scores[k] >= THRESHOLDS[k])",
    ),
}


def promise_code(promise: Guarantee | PredictionSets, language: str, dialect: str) -> str:
    """Code that gives what `promise.predict` gives; for sets, as a list of the classes' names."""
    if isinstance(promise, PredictionSets):
        promise.check_fitted()
    elif not promise.promised:
        raise ValueError(f"there is no rule to export. {promise.reason}")
    if language != "sql":
        return _script(promise, language)
    if not isinstance(promise, Guarantee) or promise.classes_:
        raise ValueError(
            "only a rule on one column of scores can be exported as SQL; take one for many classes "
            "as JSON, Python or JavaScript"
        )
    return _sql(promise, dialect)


def _heading(promise: Guarantee | PredictionSets, marker: str) -> str:
    if isinstance(promise, Guarantee):
        title, about = "A guaranteed threshold", str(promise)
    else:
        title = "Prediction sets"
        about = f"At least {exact_percent(promise.coverage)} of them hold the true class."
    lines = [f"{title}, exported by caliblab.", *textwrap.wrap(about, 90)]
    return commented([*lines, *fit_lines(promise.origin_)], marker)


def _ends(rule: Guarantee) -> dict[str, float]:
    if rule.is_band:
        return {"THRESHOLD": rule.threshold, "NEGATIVE_THRESHOLD": rule.negative_threshold}
    return {"THRESHOLD": rule.threshold}


def _tests(rule: Guarantee, score: str, ends: list[str]) -> list[str]:
    """The rule takes a score that passes any of these."""
    signs = ("<=", ">=") if rule.origin_.scale.falls else (">=", "<=")
    return [f"{score} {sign} {end}" for sign, end in zip(signs, ends, strict=False)]


def _script(promise: Guarantee | PredictionSets, language: str) -> str:
    script, scale = _SCRIPTS[language], promise.origin_.scale
    writer = python if language == "python" else javascript
    constants: dict[str, object] = {"CLASSES": [*promise.classes_]} if promise.classes_ else {}
    if isinstance(promise, PredictionSets):
        constants["THRESHOLDS"] = promise.thresholds_.tolist()
        name, about, result = "prediction_set", "The classes in this row's set.", script.held
    else:
        constants |= _ends(promise)
        name, about = promise.verb, f"Whether this row is {promise.verb}."
        result = f"{script.top} >= THRESHOLD"
        if not promise.classes_:
            result = script.either.join(_tests(promise, "score", [*_ends(promise)]))
    end = "" if writer is python else ";"
    lines = writer.row_probabilities(scale) if promise.classes_ else [f"checked(score){end}"]
    argument = "scores" if promise.classes_ else "score"
    function = writer.function(name, [argument], about, [*lines, f"return {result}{end}"])
    declared = "".join(
        script.constant.format(key, laid_out(value)) + "\n" for key, value in constants.items()
    )
    return str(writer.module(_heading(promise, script.marker), declared, scale, [function]))


def _sql(rule: Guarantee, dialect: str) -> str:
    scale, score = rule.origin_.scale, "caliblab_given"
    low, high = (sql_number(max(min(end, 1e308), -1e308)) for end in scale.range[:2])
    taken = " OR ".join(_tests(rule, score, [*map(sql_number, _ends(rule).values())]))
    valid = f"{score} BETWEEN {low} AND {high}"
    result = f"CASE WHEN {valid} THEN CASE WHEN {taken} THEN 1 ELSE 0 END END"
    stage = {score: given_scores(rule.origin_.column or "score", scale, dialect)}
    return query_of(_heading(rule, "--"), [stage], {rule.verb: result}, scale, dialect)
