"""The sheets of a back-test."""

from collections.abc import Iterator, Sequence

from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.grades import AMBER, MOST_CELLS, RED, BackTest, Grade
from caliblab.analysis.study import Study
from caliblab.analysis.verdict import finding_sentence
from caliblab.data import spelling
from caliblab.data.checks import listed
from caliblab.render.sheet import Number, Sheet
from caliblab.render.validation_tables import about_rows
from caliblab.uncertainty.counts import MIN_CLUSTERS

# A shape and a word, so that no light rests on its colour.
LIGHTS = {"green": "● green", "amber": "▲ amber", "red": "■ red", "": "no test"}
_GRADE_HEADER = "Light", "Rows", "Mean probability", "Expected", "Observed", "Rate", "Jeffreys p"


def spelled_p(value: float) -> str:
    return "< 0.0001" if round(value, 4) == 0 else spelling.score(value)


def _grade_cells(grade: Grade) -> tuple[str | Number, ...]:
    return (
        grade.light or LIGHTS[""],
        Number(grade.rows, spelling.count),
        Number(grade.mean_probability, spelling.probability),
        Number(grade.expected, spelling.cost),
        Number(grade.observed, spelling.count),
        Number(grade.observed_rate, spelling.probability),
        Number(grade.p_value, spelled_p),
    )


def _events(grade: Grade, weighted: bool) -> str:
    """A sum of weights is no count of events, so it is given as a rate."""
    if weighted:
        rate, expected = map(
            spelling.percent, (grade.observed_rate.estimate, grade.mean_probability)
        )
        return f"a weighted event rate of {rate} where {expected} was expected"
    observed, expected = spelling.count(grade.observed), spelling.cost(grade.expected)
    return f"{observed} events where {expected} were expected"


def _summary(test: BackTest, findings: Sequence[Finding], weighted: bool) -> Iterator[str]:
    lit = {light: [one for one in test.grades if one.light == light] for light in LIGHTS}
    if flagged := lit["red"] + lit["amber"]:
        worst = min(flagged, key=lambda grade: grade.p_value)
        yield (
            f"Of {len(test.grades):,} grades, {len(lit['red'])} red and {len(lit['amber'])} amber. "
            f"“{worst.name}” has {_events(worst, weighted)}."
        )
    if (whole := test.portfolio).light in ("amber", "red"):
        yield f"The whole portfolio is {whole.light}: it has {_events(whole, weighted)}."
    by_period = [one for grade in test.grades for one in grade.periods if one.light]
    if in_time := [one for one in findings if one.miscalibrated]:
        yield finding_sentence(in_time[0], len(in_time) - 1)
    elif red := sum(one.light == "red" for one in by_period):
        yield (
            f"By period, {red:,} of the {len(by_period):,} lights {'is' if red == 1 else 'are'} "
            f"red. Chance alone would make about one in {1 / RED:.0f} red."
        )
    elif lit["green"] and not flagged:
        yield "No grade that was tested has clearly more events than its probability expects."
    if cautious := [grade.name for grade in test.grades if grade.cautious]:
        yield f"The probability is clearly too high in {listed(cautious)}."
    if lit[""]:
        yield f"A grade whose rows lie in fewer than {MIN_CLUSTERS} clusters gets no test."
    if test.too_many_periods:
        yield f"Grades times periods come to over {MOST_CELLS:,}: choose a longer period."


def grades_sheet(study: Study, test: BackTest) -> Sheet:
    rows = [(grade.name, *_grade_cells(grade)) for grade in test.with_portfolio]
    notes = (
        f"{about_rows(study)}A small p says that the probability is too low. The light is red "
        f"under {RED} and amber under {AMBER}, where there are more events than expected. Each "
        f"grade is tested by itself, so about one sound grade in {1 / AMBER:.0f} is not green. "
        "A rate has Jeffreys' interval."
    )
    in_time = findings_of(study).about(Kind.GRADE_IN_TIME, test.column)
    header, summary = (
        (test.column, *_GRADE_HEADER),
        " ".join(_summary(test, in_time, study.raw.squares is not None)),
    )
    return Sheet("grades", f"Grades of {study.name}", header, rows, summary, notes, labels=2)


def periods_sheet(test: BackTest) -> Sheet:
    rows = [
        (g.name, one.name, *_grade_cells(one)) for g in test.with_portfolio for one in g.periods
    ]
    header = test.column, "Period", *_GRADE_HEADER
    return Sheet("grades-by-period", "Grades by period", header, rows, labels=3)
