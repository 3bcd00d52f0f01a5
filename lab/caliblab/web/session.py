"""The page's Python side: requests from the shell in, fragments of HTML out."""

import gc
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Settings
from caliblab.io.formats.artifact import read_artifact
from caliblab.render.document import lay_out, with_figure_buttons
from caliblab.render.html import Html, join, tag
from caliblab.render.sections import OVERVIEW, chapters_of
from caliblab.render.view import Reads, View, reason
from caliblab.web.examples import DEFAULT_EXAMPLE, EXAMPLES
from caliblab.web.links import NAMING, link_fields, read_link
from caliblab.web.sidebar import navigation, sidebar
from caliblab.web.typed import explained, settings_from

if TYPE_CHECKING:
    from caliblab.web.upload import Upload

Reply = dict[str, Any]
Texts = Mapping[str, str]
_NONE: Texts = {}
_NOT_BUILT: Reads = {}
_DEFAULTS = Settings().texts()
_OF_THE_DATA = *NAMING, "by_group", "period"  # the settings that other data cannot take over


class Data(NamedTuple):
    """`id` is an example's name, or the shell's name for one reading of a file."""

    id: str
    analysis: Analysis
    upload: "Upload | None" = None

    @property
    def starting(self) -> dict[str, str]:
        """The settings that start otherwise on these data. Beside a column, a cost is a factor."""
        columns = self.analysis.predictions.columns
        factors = {role: "1" for role in ("cost_fp", "cost_fn") if role in columns}
        return factors if self.upload else factors | dict(EXAMPLES[self.id].texts)


class Session:
    """One reader's data and settings. `site/messages.js` lists the requests and the reply.

    Every request brings `texts`, the values of the controls.
    """

    view: View

    def __init__(
        self,
        adult: str,
        progress: Callable[[str, float], None] = lambda text, fraction: None,
        *,
        blocking: bool = False,
    ) -> None:
        self._adult, self._progress, self._blocking = adult, progress, blocking
        self.data: Data | None = None
        self._chapter = OVERVIEW

    def handle(self, message: str) -> str:
        request = json.loads(message)
        answers: dict[str, Callable[..., Reply]] = {
            "link": self.follow_link,
            "update": self.update,
            "step": lambda texts: {"fragments": self.view.step()},
            "example": self.open_example,
            "open": self.open_file,
            "download": self.download,
            "decline": lambda texts, notice: self._as_before(texts) | {"notice": notice},
        }
        reply = answers[request.pop("type")](**request)
        assert self.data is not None
        fragments = {key: with_figure_buttons(html) for key, html in reply["fragments"].items()}
        state = {"fragments": fragments, "waiting": self.view.waiting > 0, "data": self.data.id}
        return json.dumps(reply | state)

    def follow_link(self, fields: Texts, texts: Texts = _NONE, built: Reads = _NOT_BUILT) -> Reply:
        """`built` has the panels of the default view, while the page shows it as it was built."""
        example, wanted, complaints = read_link(fields)
        if self.data and self.data.upload:  # A link says nothing about the reader's file.
            own = *NAMING, *self.data.starting
            data, wanted = self.data, wanted | {name: texts[name] for name in own if name in texts}
        else:
            data = self._example(example)
        wanted = data.starting | wanted
        settings, problems = settings_from(wanted, Settings(), data.analysis)
        reply = self._show(data, wanted | settings.texts(), _NOT_BUILT if fields else built)
        if built and not reply["link"]:
            reply["fragments"] = {}
        if wanted.get("view", OVERVIEW.id) != self._chapter.id:
            complaints.append(f"these data have no view called {wanted['view']!r:.40}")
        complaints += [f"{name}: {problem}" for name, problem in problems.items()]
        if complaints:
            reply["notice"] = f"Part of this link was left out: {'; '.join(complaints)}."
        return reply

    def update(self, texts: Texts) -> Reply:
        settings, problems = settings_from(texts, self.view.settings, self.view.analysis)
        assert self.data is not None
        if self.data.analysis.under(settings) is not self.data.analysis:
            return self._show(self.data, {"view": self._chapter.id, **texts})
        if texts.get("view", self._chapter.id) == self._chapter.id:
            fragments = self.view.update(settings, texts.get("open", "").split(","))
        else:
            self.view.settings = settings
            fragments = self._open_chapter(self.view, texts["view"])
        problems = explained(problems, settings)
        return {"fragments": fragments, "link": self._link(), "problems": problems}

    def open_example(self, data: str, texts: Texts, names: Texts = _NONE) -> Reply:
        return self._replace(self._example(data), texts, names)

    def open_file(
        self,
        data: str,
        files: list[str],
        form: list[tuple[str, str]],
        folder: str,
        texts: Texts,
        names: Texts = _NONE,
        remark: str = "",
    ) -> Reply:
        """A file that cannot be analysed changes nothing but the message."""
        from caliblab.web.upload import Upload

        upload = Upload(Path(folder), files, form)
        try:
            analysis = Analysis(upload.read(self._progress))
            for done, name in enumerate(analysis.names):
                self._progress("Sorting the scores", done / len(analysis.names))
                analysis.study(name)
            self._progress("Trying the repairs", 1.0)
            reply = self._replace(Data(data, analysis, upload), texts, names)
        except Exception as error:
            known = (
                error if isinstance(error, ValueError | MemoryError) else ValueError(reason(error))
            )
            close = tag("button", "×", type="button", id="dismiss-refusal", aria_label="Dismiss")
            reply = self._as_before(texts) | {"refused": True}
            reply["fragments"]["refusal"] = join([upload.refusal(known), close])
        gc.collect()  # tables and their caches refer to each other, and the page seldom collects
        return reply | {"notice": remark}

    def download(self, data: str, kind: str, path: str, texts: Texts) -> Reply:
        """`data` is what the page showed when the reader asked."""
        from caliblab.web.downloads import Download

        assert self.data is not None
        try:
            if data != self.data.id:
                raise ValueError("other data were opened meanwhile. Ask again if you want theirs")
            download = Download(self.view, self._chapter, self.data.id, self.data.upload)
            with Path(path).open("wb") as output:
                name = download.write(kind, output, self._progress)
        except Exception as error:
            return {"fragments": {}, "notice": f"Nothing was downloaded. {reason(error)}"}
        return {"fragments": {}, "download": name, "notice": download.remark}

    def _example(self, name: str) -> Data:
        if self.data and self.data.id == name:
            return self.data
        default = name == DEFAULT_EXAMPLE
        predictions = read_artifact(json.loads(self._adult)) if default else EXAMPLES[name].made()
        return Data(name, Analysis(predictions))

    def _replace(self, data: Data, texts: Texts, names: Texts) -> Reply:
        """Other data start at the overview. The same data, read again, keep names and view."""
        stale = *_OF_THE_DATA, *(self.data.starting if self.data else ())
        fresh = {name: _DEFAULTS[name] for name in stale} | data.starting
        return self._show(data, {**texts, **fresh, **(names or {"view": OVERVIEW.id})})

    def _as_before(self, texts: Texts) -> Reply:
        """A Python that was started again, and cannot have its file back, shows the example."""
        return {"fragments": {}} if self.data else self.open_example(DEFAULT_EXAMPLE, texts)

    def _show(self, data: Data, texts: Texts, built: Reads = _NOT_BUILT) -> Reply:
        """The whole page at once, so that no result ever stands under another's name."""
        blank = {name: _DEFAULTS[name] for name in _OF_THE_DATA}
        before = self.view.settings.updated(blank) if self.data else Settings()
        settings, problems = settings_from(texts, before, data.analysis)
        data = data._replace(analysis=data.analysis.under(settings))
        view = View(data.analysis, settings, live=True, blocking=self._blocking)
        view.already_drawn = dict(built)
        view.rewritable = bool(data.upload and not data.upload.reading.from_confidence)
        fragments = {
            "source": data.upload.summary() if data.upload else Html(),
            "sidebar": sidebar(view, None if data.upload else data.id),
            "refusal": Html(),
        }
        fragments |= self._open_chapter(view, texts.get("view", ""))
        view.already_drawn.clear()
        self.data, self.view = data, view
        in_use = settings.texts()
        # What was typed stays in its box, with its problem. A name that the data lack is dropped.
        typed = {name: problem for name, problem in problems.items() if name not in blank}
        return {
            "fragments": fragments,
            "values": {name: in_use[name] for name in in_use.keys() - typed.keys()}
            | {"view": self._chapter.id, "open": ""},
            "reset": [*_OF_THE_DATA, *data.starting],
            "link": self._link(),
            "problems": explained(typed, settings),
        }

    def _open_chapter(self, view: View, wanted: str) -> dict[str, Html]:
        chapters = chapters_of(view.analysis, view.study.task)
        chapter = next((each for each in chapters if each.id == wanted), OVERVIEW)
        view.clear()
        results = join([view.guarded(lambda view: lay_out(view, chapter))])
        self._chapter = chapter
        return {"views": navigation(chapters, chapter), "results": results}

    def _link(self) -> dict[str, str]:
        assert self.data is not None
        settings = self.view.settings
        if settings.model == self.view.analysis.study().name:
            settings = replace(settings, model="")
        example = None if self.data.upload else self.data.id
        return link_fields(settings, self._chapter.id, example, self.data.starting)
