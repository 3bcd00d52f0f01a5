"""The binary sections that serve many classes as they are."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.render.html import Html, join, note
from caliblab.render.sections import about, groups, reliability, take_away
from caliblab.render.view import Section, View


class _TopLabel(View[Analysis]):
    """Shows a section the top label as a binary forecast. Its panels belong to the whole view."""

    def __init__(self, whole: View[MulticlassAnalysis]) -> None:
        vars(self).update(vars(whole), analysis=whole.analysis.top)
        self._whole = whole

    def panel(self, draw: Callable[[View[Analysis]], str]) -> Html:
        return self._whole.panel(wraps(draw)(lambda whole: draw(_TopLabel(whole))))


def _of_top_label(section: Section, preface: str, view: View[Any]) -> str:
    content = section.layout(view)
    return content and join([note(preface), content])


def _reliability(view: View[MulticlassAnalysis]) -> str:
    preface = "The top label is a row's most probable class; an event is a row where it was right."
    return _of_top_label(reliability.SECTION, preface, view)


def _groups(view: View[MulticlassAnalysis]) -> str:
    preface = "Groups are judged on the top label: an event is a row where it was right."
    return _of_top_label(groups.SECTION, preface, _TopLabel(view))


RELIABILITY = reliability.SECTION._replace(title="Top-label reliability", layout=_reliability)
GROUPS = groups.SECTION._replace(layout=_groups)
TAKE_AWAY, DATA, LIMITATIONS = take_away.SECTION, about.DATA, about.LIMITATIONS
