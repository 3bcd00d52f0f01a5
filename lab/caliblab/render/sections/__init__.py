"""The sections of a report, in chapters. The page shows one chapter at a time, as a view.

A `Section` in any module here is found by itself. Those of the `binary` and `multiclass` packages
serve that task alone.
"""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from caliblab.analysis.models import Analysis
from caliblab.analysis.task import Task
from caliblab.render.view import Section


class Chapter(NamedTuple):
    """Its `modules` are imported only when it is shown. The overview takes all others."""

    id: str
    title: str
    modules: tuple[str, ...] = ()
    applies: Callable[[Analysis], bool] = lambda _: True

    def sections(self, task: Task) -> list[Section]:
        """Those for this task, in reading order."""
        modules = map(import_module, _modules(self, task))
        found = {item for each in modules for item in vars(each).values() if type(item) is Section}
        return sorted(found, key=lambda section: section.order)


OVERVIEW = Chapter("overview", "Overview")
CHAPTERS = (
    OVERVIEW,
    Chapter("labels", "Labels", ("labels",)),
    Chapter("classes", "Classes", ("classes",)),
    Chapter("models", "Models", ("models",), lambda analysis: len(analysis.names) > 1),
    Chapter("validation", "Validation", ("validation", "grades")),
    Chapter("groups", "Groups", ("groups",), lambda it: "group" in it.predictions.columns),
    Chapter("segments", "Segments", ("segments",)),
    Chapter("time", "Time", ("time",), lambda it: "time" in it.predictions.columns),
    Chapter("thresholds", "Thresholds", ("thresholds", "guarantee")),
    Chapter("sets", "Sets", ("sets",)),
    Chapter("ambiguity", "Ambiguity", ("ambiguity",)),
    Chapter("measures", "Measures", ("measures",)),
    Chapter("method", "Method", ("about",)),
)
_CHAPTER_OF = {module: chapter for chapter in CHAPTERS for module in chapter.modules}


@cache
def _modules(chapter: Chapter, task: Task) -> list[str]:
    return [
        f"{package}.{module.name}"
        for package in (__name__, f"{__name__}.{task}")
        for module in pkgutil.iter_modules(import_module(package).__path__)
        if not module.ispkg and _CHAPTER_OF.get(module.name, OVERVIEW) is chapter
    ]


def chapters_of(analysis: Analysis, task: Task) -> list[Chapter]:
    """Those for which the data have what is needed."""
    return [each for each in CHAPTERS if _modules(each, task) and each.applies(analysis)]
