"""The page's Python side: requests from the shell in, fragments of HTML out."""

import gc
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import SPECS, Settings
from caliblab.io.saving.artifact import read_artifact
from caliblab.predictions import AnyPredictions
from caliblab.render.document import lay_out
from caliblab.render.html import tag
from caliblab.render.view import View
from caliblab.web.links import DEFAULT_EXAMPLE, link_fields, read_link
from caliblab.web.sidebar import sidebar

if TYPE_CHECKING:
    from caliblab.web.upload import Upload

Reply = dict[str, Any]
_NO_NAMES = {name: "" for name, spec in SPECS.items() if spec.metadata.get("names_data")}


class Session:
    """One reader's data and settings. `site/messages.js` lists the requests and the reply."""

    view: View

    def __init__(
        self,
        adult: str,
        progress: Callable[[str, float], None] = lambda text, fraction: None,
        *,
        blocking: bool = False,
    ) -> None:
        self._adult = read_artifact(json.loads(adult))
        self._progress, self._blocking = progress, blocking
        self.example: str | None = DEFAULT_EXAMPLE
        self.upload: Upload | None = None

    def handle(self, message: str) -> str:
        request = json.loads(message)
        answers: dict[str, Callable[..., Reply]] = {
            "link": self.follow_link,
            "update": self.update,
            "step": lambda: {"fragments": self.view.step()},
            "example": self.open_example,
            "open": self.open_file,
            "download": self.download,
        }
        reply = answers[request.pop("type")](**request)
        return json.dumps(reply | {"waiting": self.view.waiting})

    def follow_link(self, fields: Mapping[str, str], fresh: bool = False) -> Reply:
        """`fresh` means that the page still shows the default view that was built into it."""
        example, texts, complaints = read_link(fields)
        self.example = None if self.upload else example
        data = self.view.analysis.predictions if self.upload else self._example(example)
        analysis = Analysis(data, Settings().salvaged(texts)[0].seed)
        settings, problems = Settings().salvaged(texts, analysis.check)
        complaints += problems.values()
        reply = self._show(analysis, settings)
        if fresh and not reply["link"]:
            reply["fragments"] = {}
        if complaints:
            notice = f"Part of this link was left out: {'; '.join(complaints)}."
            reply["fragments"]["refusal"] = _refusal(notice)
        return reply

    def update(self, texts: Mapping[str, str]) -> Reply:
        settings, problems = self.view.settings.salvaged(texts, self.view.analysis.check)
        in_use = {name: text or "the default" for name, text in settings.texts().items()}
        return {
            "fragments": self.view.update(settings),
            "link": self._link(),
            "problems": {
                name: f"{problem[0].upper()}{problem[1:]}. Results still use {in_use[name]}."
                for name, problem in problems.items()
            },
        }

    def open_example(self, name: str) -> Reply:
        settings = self.view.settings.updated(_NO_NAMES)
        self.example, self.upload = name, None
        reply = self._show(Analysis(self._example(name), settings.seed), settings)
        return _in_place_of_old_data(reply, "")

    def open_file(self, names: list[str], form: list[tuple[str, str]], folder: str) -> Reply:
        """A file that cannot be analysed changes nothing but the message."""
        from caliblab.web.upload import Upload

        upload, settings = Upload(Path(folder), names, form), self.view.settings.updated(_NO_NAMES)
        try:
            analysis = Analysis(upload.read(self._progress), settings.seed)
            for done, name in enumerate(analysis.names):
                self._progress("Sorting the scores", done / len(analysis.names))
                analysis.study(name)
            self._progress("Trying the repairs", 1.0)
            reply = self._show(analysis, settings, upload)
        except (ValueError, MemoryError) as error:
            return {"fragments": {"refusal": upload.refusal(error)}, "refused": True}
        return _in_place_of_old_data(reply, upload.summary())

    def download(self, kind: str, path: str) -> Reply:
        from caliblab.web.downloads import write_download

        try:
            with Path(path).open("wb") as output:
                name = write_download(kind, self.view, self.upload, output, self._progress)
        except (ValueError, MemoryError) as error:
            notice = str(error) or "There is not enough memory here: use the caliblab command."
            return {"fragments": {"refusal": _refusal(notice)}, "refused": True}
        return {"fragments": {}, "download": name}

    def _example(self, name: str) -> AnyPredictions:
        if name == DEFAULT_EXAMPLE:
            return self._adult
        from caliblab.analysis.examples import subgroup_example

        return subgroup_example()

    def _show(
        self, analysis: Analysis, settings: Settings, upload: "Upload | None" = None
    ) -> Reply:
        settings = replace(settings, model=analysis.study(settings.model).name)
        analysis.check(settings)
        view = View(analysis, settings, live=True, blocking=self._blocking)
        sections, titles = lay_out(view)
        self.view = view
        if upload:
            self.example, self.upload = None, upload
        return {
            "fragments": {"sidebar": sidebar(view, self.example, titles), "results": sections},
            "values": settings.texts(),
            "reset": list(_NO_NAMES),
            "link": self._link(),
            "problems": {},
        }

    def _link(self) -> dict[str, str]:
        settings = self.view.settings
        if settings.model == self.view.analysis.study().name:
            settings = replace(settings, model="")
        return link_fields(settings, self.example)


def _in_place_of_old_data(reply: Reply, source: str) -> Reply:
    gc.collect()  # tables and their caches refer to each other, and the page seldom collects
    reply["fragments"] |= {"source": source, "refusal": ""}
    return reply


def _refusal(notice: str) -> str:
    return tag("div", tag("p", notice, role="alert"), class_="card refused")
