"""Did each rating grade have as many events as it was given?"""

from caliblab.analysis.grades import BackTest, Grade, back_test
from caliblab.data import spelling
from caliblab.render.forest import grades_figure
from caliblab.render.grade_tables import LIGHTS, grades_sheet, periods_sheet, spelled_p
from caliblab.render.html import Html, figure, join, lead, note, table, tag
from caliblab.render.sections.time import period_options
from caliblab.render.sheet import COMPUTING
from caliblab.render.view import Section, View

_NO_GRADES = "For a back-test, give the edges of the grades, or name a file's grade column."
_CAPTION = "A dot is a grade's observed rate, on its 95% interval; the upright is its probability."


def _light(grade: Grade) -> Html:
    return tag("span", LIGHTS[grade.light], class_=f"light {grade.light}")


def _cell(grade: Grade | None) -> str:
    if grade is None:
        return "–"
    counts = f"{spelling.count(grade.observed)} / {spelling.cost(grade.expected)}"
    return join([_light(grade), tag("small", counts, title=f"p {spelled_p(grade.p_value)}")])


def _tested(view: View) -> BackTest | None:
    return view.later(back_test, view.study, view.settings.grade_edges, view.settings.period)


def _by_period(view: View) -> str:
    if not _has_grades(view):
        return note(_NO_GRADES)
    if (test := _tested(view)) is None:
        return COMPUTING
    if not test.periods:
        return note("There are too many periods to show: choose a longer one.")
    columns = [{one.name: one for one in grade.periods} for grade in test.with_portfolio]
    rows = ([period, *(_cell(column.get(period)) for column in columns)] for period in test.periods)
    header = ["Period", *(grade.name for grade in test.with_portfolio)]
    return join(
        [
            table("Grades by period", header, rows),
            periods_sheet(test).buttons() if view.live else "",
            note("Under each light are the observed events, and the expected ones."),
        ]
    )


def _has_grades(view: View) -> bool:
    return "grade" in view.study.rows.columns or bool(view.settings.grade_edges.strip(", "))


def _back_test(view: View) -> str:
    if not _has_grades(view):
        return note(_NO_GRADES)
    if (test := _tested(view)) is None:
        return COMPUTING
    sheet = grades_sheet(view.study, test)
    lit = [(r[0], _light(g), *r[2:]) for r, g in zip(sheet.rows, test.with_portfolio, strict=True)]
    return join(
        [
            lead(sheet.summary),
            sheet._replace(rows=lit).html(view.live),
            figure(grades_figure(test), _CAPTION),
        ]
    )


def _layout(view: View) -> str:
    if not (view.live or _has_grades(view)):
        return ""
    column = view.study.rows.columns.get("grade")
    hint = f"in place of “{column.name}”" if column else "such as 1%, 5%, 20%"
    edges = view.control.text("grade_edges", "Edges of the grades", placeholder=hint)
    menu = view.column_menu("grade", "Grade column")
    if "time" not in view.study.rows.columns:
        return join([view.controls(menu, edges), view.panel(_back_test)])
    period = view.control.select("period", "Period", period_options(view))
    return join(
        [
            view.controls(menu, edges, period),
            view.panel(_back_test),
            view.disclosure("Each grade by period", _by_period),
        ]
    )


SECTION = Section("grades", "Back-test of grades", 20, _layout)
