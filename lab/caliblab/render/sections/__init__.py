"""The sections of a report, in chapters. The page shows one chapter at a time, as a view.

A `Section` in any module here is found by itself. Those of the `binary` and `multiclass` packages
serve that task alone.
"""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from caliblab.analysis.chapters import chosen_chapters, suits
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import ALL_CHAPTERS, WRITTEN_CHAPTERS, Settings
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
    Chapter("labels", "Labels", ("labels",), lambda it: it.has_labels),
    Chapter("classes", "Classes", ("classes",)),
    Chapter("models", "Models", ("models",), lambda it: it.has_rivals),
    Chapter("validation", "Validation", ("validation", "grades")),
    Chapter("groups", "Groups", ("groups",), lambda it: "group" in it.predictions.columns),
    Chapter("segments", "Segments", ("segments",), lambda it: bool(it.predictions.features)),
    Chapter("time", "Time", ("time",), lambda it: "time" in it.predictions.columns),
    Chapter("thresholds", "Thresholds", ("thresholds", "guarantee")),
    Chapter("sets", "Sets", ("sets",)),
    Chapter("ambiguity", "Ambiguity", ("ambiguity",)),
    Chapter("measures", "Measures", ("measures",)),
    Chapter("method", "Method", ("about",)),
)
# These sections of the overview are chapters of their own in a written report.
_WRITTEN_APART = "scores", "decision"
_CHAPTER_OF = {module: chapter for chapter in CHAPTERS for module in chapter.modules}


@cache
def _modules(chapter: Chapter, task: Task) -> list[str]:
    return [
        f"{package}.{module.name}"
        for package in (__name__, f"{__name__}.{task}")
        for module in pkgutil.iter_modules(import_module(package).__path__)
        if not module.ispkg and _CHAPTER_OF.get(module.name, OVERVIEW) is chapter
    ]


def possible_chapters(analysis: Analysis, task: Task) -> list[str]:
    """The chapters that a written report on these data can have, in its order."""
    possible = {*_WRITTEN_APART, *(each.id for each in chapters_of(analysis, task))}
    return [name for name in WRITTEN_CHAPTERS if name in possible and suits(name, analysis)]


def written_chapters(analysis: Analysis, settings: Settings) -> dict[str, list[Section]]:
    """The sections of each chosen chapter that the data can fill."""
    task, chosen = analysis.study(settings.model).task, chosen_chapters(analysis, settings)
    found: dict[str, list[Section]] = {name: [] for name in chosen}
    for chapter in chapters_of(analysis, task):
        if chapter is OVERVIEW or chapter.id in chosen:
            for section in chapter.sections(task):
                name = section.id if section.id in _WRITTEN_APART else chapter.id
                if name in found:
                    found[name].append(section)
    return found


def check_chapters(analysis: Analysis, settings: Settings) -> None:
    """A chapter that was asked for by name must have something to show."""
    possible = possible_chapters(analysis, analysis.study(settings.model).task)
    idle = {*settings.chapters} - {ALL_CHAPTERS, *possible}
    if idle and "chapters" in settings.given:
        raise ValueError(f"these rows have nothing for the chapter {min(idle)!r}")


def chapters_of(analysis: Analysis, task: Task) -> list[Chapter]:
    """Those for which the data have what is needed."""
    suited = (each for each in CHAPTERS if suits(each.id, analysis))
    return [each for each in suited if _modules(each, task) and each.applies(analysis)]
