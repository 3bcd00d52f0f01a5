"""An analysis under some settings, as sections see it, and the redrawing of only what changed."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.render.controls import Controls
from caliblab.render.html import Html, join, tag

S = TypeVar("S", bound=Study)
T = TypeVar("T")
_Job = tuple[Callable[..., Any], tuple[Hashable, ...]]
_RESULTS_KEPT = 256


class _Panel:
    """A fragment, with the settings that it read and the slow results that it still lacks."""

    def __init__(self, draw: Callable[["View"], str], settings: Settings) -> None:
        self.draw = draw
        self.settings = settings
        self.read: set[str] = set()
        self.waiting: list[_Job] = []

    def __getattr__(self, name: str) -> object:
        """Stand in for the settings while the panel draws, and note each one that it reads."""
        self.read.add(name)
        return getattr(self.settings, name)

    def is_stale(self, settings: Settings) -> bool:
        return any(getattr(settings, name) != getattr(self.settings, name) for name in self.read)


class View:
    """`live` views have controls. `blocking` ones compute slow results on the spot."""

    def __init__(
        self, analysis: Analysis, settings: Settings, *, live: bool = False, blocking: bool = True
    ) -> None:
        self.analysis = analysis
        self.settings = settings
        self.live = live
        self._blocking = blocking
        self._panels: dict[str, _Panel] = {}
        self._results: dict[_Job, Any] = {}

    @property
    def study(self) -> Study:
        """That of the chosen model."""
        return self.analysis.study(self.settings.model)

    def study_as(self, kind: type[S]) -> S:
        """The study, for a section that serves one kind alone."""
        study = self.study
        assert isinstance(study, kind)
        return study

    @property
    def control(self) -> Controls:
        return Controls(self.settings.texts())

    def controls(self, *fields: str) -> Html:
        """A row of controls, which a report without Python leaves out."""
        return tag("div", *fields, class_="controls") if self.live else Html()

    def panel(self, draw: Callable[["View"], str]) -> Html:
        """A fragment that is redrawn whenever a setting that `draw` read has changed.

        Controls and disclosures belong outside panels, so that redrawing leaves them alone.
        """
        name = draw.__name__.strip("_").replace("_", "-")
        if name in self._panels:
            raise RuntimeError(f"two panels are called {name}")
        return tag("div", self._draw(name, draw), id=f"panel-{name}", class_="panel")

    def later(self, compute: Callable[..., T], *arguments: Hashable) -> T | None:
        """`compute(*arguments)`, or None until the page has had an idle moment for it."""
        job = compute, arguments
        if job not in self._results:
            if not self._blocking:
                cast(_Panel, self.settings).waiting.append(job)
                return None
            self._run(job)
        return cast(T, self._results[job])

    def update(self, settings: Settings) -> dict[str, Html]:
        """Take new settings, and give the panels that they change, by element id."""
        self.settings = settings
        return self._redraw([name for name, p in self._panels.items() if p.is_stale(settings)])

    @property
    def waiting(self) -> bool:
        return any(panel.waiting for panel in self._panels.values())

    def step(self) -> dict[str, Html]:
        """Compute one slow result, and give the panels that it completes."""
        waiting = {name: panel for name, panel in self._panels.items() if panel.waiting}
        if waiting:
            self._run(next(iter(waiting.values())).waiting[0])
        for panel in waiting.values():
            panel.waiting = [job for job in panel.waiting if job not in self._results]
        return self._redraw([name for name, panel in waiting.items() if not panel.waiting])

    def _run(self, job: _Job) -> None:
        if len(self._results) >= _RESULTS_KEPT:
            del self._results[next(iter(self._results))]
        self._results[job] = job[0](*job[1])

    def _redraw(self, names: list[str]) -> dict[str, Html]:
        return {f"panel-{name}": self._draw(name, self._panels[name].draw) for name in names}

    def _draw(self, name: str, draw: Callable[["View"], str]) -> Html:
        settings = self.settings
        self._panels[name] = panel = _Panel(draw, settings)
        self.settings = cast(Settings, panel)
        try:
            return join([draw(self)])
        finally:
            self.settings = settings


class Section(NamedTuple):
    """One that a module in `render/sections` defines appears on the page and in reports.

    `layout` runs once for a data set. An empty layout leaves the section out.
    """

    id: str
    title: str
    order: int
    layout: Callable[[View], str]
