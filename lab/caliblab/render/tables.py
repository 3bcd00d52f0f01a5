"""The sheets of a validation and of a back-test, and which of them each door hands out."""

import math
import re
from collections.abc import Iterator, Sequence

from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.grades import AMBER, MOST_CELLS, RED, BackTest, Grade, back_test
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.analysis.validation import Forest, forest_of, validation_table
from caliblab.analysis.verdict import finding_sentence
from caliblab.data import spelling
from caliblab.data.checks import listed
from caliblab.render.ranking_tables import ranking_sheets
from caliblab.render.sheet import Number, Sheet, two_decimals
from caliblab.uncertainty.counts import MIN_CLUSTERS
from caliblab.uncertainty.random_effects import MIN_GROUPS
from caliblab.uncertainty.validation import Validation

# Each measure's name, how it is spelled, and a perfect model's value.
MEASURES = {
    "oe_ratio": ("O:E ratio", two_decimals, "1"),
    "calibration_intercept": ("Calibration intercept", two_decimals, "0"),
    "calibration_slope": ("Calibration slope", two_decimals, "1"),
    "ici": ("ICI", spelling.score, "0"),
    "e50": ("E50", spelling.score, "0"),
    "e90": ("E90", spelling.score, "0"),
    "brier": ("Brier score", spelling.score, "0"),
    "scaled_brier": ("Scaled Brier score", spelling.score, "1"),
    "auc": ("AUC (c-statistic)", spelling.score, "1"),
}
# A shape and a word, so that no light rests on its colour.
LIGHTS = {"green": "● green", "amber": "▲ amber", "red": "■ red", "": "no test"}
POOLED = "oe_ratio", "calibration_slope"
_GRADE_HEADER = "Light", "Rows", "Mean probability", "Expected", "Observed", "Rate", "Jeffreys p"


def _about_rows(study: Study) -> str:
    """What an event is, and what the intervals allow for."""
    cluster, timed = study.rows.columns.get("cluster"), "time" in study.rows.columns
    words = ""
    if study.task is Task.MULTICLASS:
        words += "An event is a row whose top label was right. "
    if study.raw.squares:
        words += "All but the counts of rows are weighted. "
    if cluster:
        words += f"Rows that share a “{cluster.name}” are a cluster. "
    elif timed:
        words += "Rows are taken as independent, however near in time. "
    return words


def validation_sheet(study: Study, found: Validation) -> Sheet:
    rows: list[Sequence[str | Number]] = [
        ("Rows", Number(found.rows, spelling.count), ""),
        ("Events", Number(found.events, spelling.count), ""),
        *(
            (name, Number(getattr(found, k), spell), at)
            for k, (name, spell, at) in MEASURES.items()
        ),
    ]
    notes = (
        "O:E is observed events over expected ones. The calibration intercept holds the slope at "
        "1. ICI, E50 and E90 are the mean, median and 90th centile of the distance between the "
        "flexible curve and the diagonal."
    )
    if not math.isnan(found.threshold):
        rows.append((f"Net benefit at {found.threshold:.4g}", Number(found.net_benefit), ""))
    elif study.task is Task.BINARY:
        notes += " Costs by row imply no one threshold: give a risk threshold for the net benefit."
    summary = (_about_rows(study) + found.withheld).strip()
    title, header = f"Validation of {study.name}", ("Measure", "Estimate", "Ideal")
    return Sheet("validation", title, header, rows, summary, notes)


def groups_sheet(forest: Forest) -> Sheet:
    header = forest.column, "Rows", "Events", *(MEASURES[key][0] for key in POOLED)
    rows: list[Sequence[str | Number]] = [
        (
            group.name,
            *(Number(count, spelling.count) for count in (group.rows, group.events)),
            *(Number(getattr(group, key), two_decimals) for key in POOLED),
        )
        for group in forest.groups
    ]
    return Sheet("validation-by-group", "Validation by group", header, rows)


def pooled_sheet(forest: Forest) -> Sheet:
    rows: list[Sequence[str | Number]] = [
        (
            MEASURES[key][0],
            Number(pooled.groups, spelling.count),
            Number(pooled.average, two_decimals),
            Number(pooled.new_group, two_decimals),
            Number(pooled.i_squared, "{:.0%}".format),
        )
        for key in POOLED
        if (pooled := getattr(forest, key))
    ]
    notes = (
        "The average is by random effects (DerSimonian-Laird, with the Hartung-Knapp interval). "
        "A new group has a prediction interval (PI). I² is the share of the spread that is beyond "
        "chance. Groups with no event, or too few for an interval, are not pooled."
    )
    summary = "" if rows else f"A summary needs {MIN_GROUPS} groups that have intervals."
    title = f"Across the {len(forest.groups):,} groups of “{forest.column}”"
    header = "Measure", "Groups", "Average", "A new group (95% PI)", "I²"
    return Sheet("validation-across-groups", title, header, rows, summary, notes)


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


def _summary(test: BackTest, findings: Sequence[Finding]) -> Iterator[str]:
    lit = {light: [one for one in test.grades if one.light == light] for light in LIGHTS}
    if flagged := lit["red"] + lit["amber"]:
        worst = min(flagged, key=lambda grade: grade.p_value)
        yield (
            f"Of {len(test.grades):,} grades, {len(lit['red'])} red and {len(lit['amber'])} amber. "
            f"“{worst.name}” has {spelling.count(worst.observed)} events where "
            f"{spelling.cost(worst.expected)} were expected."
        )
    if in_time := [one for one in findings if one.miscalibrated]:
        yield finding_sentence(in_time[0], len(in_time) - 1)
    elif red := [(g.name, p.name) for g in test.grades for p in g.periods if p.light == "red"]:
        yield (
            f"By period, these lights are red: {listed([', '.join(each) for each in red])}. Among "
            "so many, a few may be by chance."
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
    rows = [(grade.name, *_grade_cells(grade)) for grade in test.grades]
    notes = (
        f"{_about_rows(study)}A small p says that the probability is too low. The light is red "
        f"under {RED} and amber under {AMBER}, where there are more events than expected. Each "
        f"grade is tested by itself, so about one sound grade in {1 / AMBER:.0f} is not green."
    )
    in_time = findings_of(study).about(Kind.GRADE_IN_TIME, test.column)
    header, summary = (test.column, *_GRADE_HEADER), " ".join(_summary(test, in_time))
    return Sheet("grades", f"Grades of {study.name}", header, rows, summary, notes, labels=2)


def periods_sheet(test: BackTest) -> Sheet:
    rows = [(g.name, one.name, *_grade_cells(one)) for g in test.grades for one in g.periods]
    header = test.column, "Period", *_GRADE_HEADER
    return Sheet("grades-by-period", "Grades by period", header, rows, labels=3)


def model_sheets(study: Study, settings: Settings, *, brief: bool = False) -> Iterator[Sheet]:
    """`brief` leaves out the long ones."""
    yield validation_sheet(study, validation_table(study, settings))
    if forest := forest_of(study):
        yield pooled_sheet(forest)
        if not brief:
            yield groups_sheet(forest)
    if test := back_test(study, settings.grade_edges, settings.period):
        yield grades_sheet(study, test)
        if test.periods and not brief:
            yield periods_sheet(test)


def _files(analysis: Analysis, settings: Settings) -> Iterator[tuple[str, Sheet]]:
    study = analysis.study(settings.model)
    model = "-" + re.sub(r"\W+", "_", study.name)[:50] if len(analysis.names) > 1 else ""
    yield from ((f"{sheet.name}{model}.csv", sheet) for sheet in model_sheets(study, settings))
    yield from ((f"{sheet.name}.csv", sheet) for sheet in ranking_sheets(analysis, settings))


def tables_of(analysis: Analysis, settings: Settings) -> dict[str, str]:
    """Each sheet as CSV, by file name. Saved as "utf-8-sig", it opens whole in Excel."""
    return {file: sheet.csv() for file, sheet in _files(analysis, settings)}


def table_of(analysis: Analysis, settings: Settings, name: str) -> tuple[str, str]:
    """The file name and CSV of one sheet, without the work of those after it."""
    return next((file, one.csv()) for file, one in _files(analysis, settings) if one.name == name)
