"""Which sheets each door hands out."""

import re
from collections.abc import Iterator

from caliblab.analysis.grades import back_test
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.validation import forests_of, validation_table
from caliblab.render.grade_tables import grades_sheet, periods_sheet
from caliblab.render.ranking_tables import ranking_sheets
from caliblab.render.sheet import Sheet
from caliblab.render.validation_tables import (
    groups_sheet,
    pooled_sheet,
    study_size_sheet,
    validation_sheet,
    with_methods,
)


def model_sheets(study: Study, settings: Settings, *, brief: bool = False) -> Iterator[Sheet]:
    """`brief` is for the terminal. It leaves out the long ones, and the intervals' methods."""
    found = validation_table(study, settings)
    sheet = validation_sheet(study, found)
    yield sheet if brief else with_methods(sheet, study)
    if not brief:
        yield study_size_sheet(study)
    for place, forest in enumerate(forests_of(study)):
        yield pooled_sheet(forest, place)
        if not brief:
            yield groups_sheet(forest, place)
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
