"""A guaranteed threshold, or prediction sets, as stand-alone Python, JavaScript or SQL."""

import textwrap

from caliblab.guarantees.rule import Guarantee, exact_percent
from caliblab.guarantees.sets import PredictionSets
from caliblab.io.export.parts import commented, fit_lines
from caliblab.io.export.script import Language
from caliblab.io.export.sql import given_scores, query_of
from caliblab.io.sql_text import sql_number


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


def promise_script(promise: Guarantee | PredictionSets, language: Language) -> str:
    """A function that gives what `promise.predict` gives; for sets, as the classes' names."""
    scale = promise.origin_.scale
    constants: dict[str, object] = {"CLASSES": promise.classes_} if promise.classes_ else {}
    if isinstance(promise, PredictionSets):
        constants["THRESHOLDS"] = promise.thresholds_
        name, about = "prediction_set", "The classes in this row's set."
        given, lines = "scores", [*language.row_probabilities(scale), language.line("set")]
    else:
        constants |= _ends(promise)
        name, about = promise.verb, f"Whether this row is {promise.verb}."
        if promise.classes_:
            given, lines = "scores", [*language.row_probabilities(scale), language.line("top")]
        else:
            tests = _tests(promise, "score", [*_ends(promise)])
            given, lines = "score", [language.line("band" if promise.is_band else "cut", *tests)]
    top = _heading(promise, language.comment)
    function = language.function(name, [given], about, lines)
    return language.module(top, language.declared(constants), scale, [function])


def promise_sql(rule: Guarantee | PredictionSets, dialect: str) -> str:
    if not isinstance(rule, Guarantee) or rule.classes_:
        raise ValueError(
            "only a rule on one column of scores can be exported as SQL; take one for many classes "
            "as JSON, Python or JavaScript"
        )
    scale, score = rule.origin_.scale, "caliblab_given"
    low, high = (sql_number(max(min(end, 1e308), -1e308)) for end in scale.range[:2])
    taken = " OR ".join(_tests(rule, score, [*map(sql_number, _ends(rule).values())]))
    valid = f"{score} BETWEEN {low} AND {high}"
    result = f"CASE WHEN {valid} THEN CASE WHEN {taken} THEN 1 ELSE 0 END END"
    stages = given_scores(rule.origin_.column or "score", scale, dialect)
    return query_of(_heading(rule, "--"), stages, {rule.verb: result}, dialect)
