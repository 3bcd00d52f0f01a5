"""The library's door: `analyze`, and the report that it returns."""

from collections.abc import Mapping
from functools import cached_property
from inspect import signature
from typing import Any

from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.binary.report import model_report
from caliblab.analysis.dispatch import AnyAnalysis, AnyPredictions, analysis_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import SPECS, Settings
from caliblab.analysis.summary import Summary, model_summary
from caliblab.analysis.verdict import Verdict
from caliblab.io.arrays import array_predictions
from caliblab.io.frames.reading import frame_predictions, is_frame
from caliblab.multiclass.costs import as_text
from caliblab.render.document import figures_of, report_html
from caliblab.render.html import tag
from caliblab.render.text import report_text
from caliblab.render.view import View
from caliblab.serial import plain, to_json

REPORT_VERSION = 1


class Report:
    """An analysis under fixed settings. It prints as text, and shows itself in a notebook."""

    def __init__(self, analysis: AnyAnalysis, settings: Settings) -> None:
        analysis.study(settings.model)
        self._analysis, self.settings = analysis, settings

    @cached_property
    def models(self) -> Mapping[str, Any]:
        """Each model's `ModelReport` or `MulticlassReport`, by name."""
        analysis = self._analysis
        if isinstance(analysis, Analysis):
            return {name: model_report(analysis, name, self.settings) for name in analysis.names}
        return {analysis.names[0]: analysis.report(self.settings)}

    def _summary(self, model: str) -> Summary:
        if isinstance(self._analysis, Analysis):
            return model_summary(self._analysis, model, self.settings)
        return self._analysis.summary(self.settings)

    @property
    def verdict(self) -> Verdict:
        """The verdict on the chosen model, which is the first unless `model=` named another."""
        return self._summary(self.settings.model).verdict

    def calibrator(self, method: str | None = None, model: str | None = None) -> Any:
        """A repair fitted on all calibration rows: the recommended one unless another is named."""
        study = self._analysis.study(model or self.settings.model)
        if study.no_repair_reason:
            raise ValueError(study.no_repair_reason)
        repairs = list(study.recommendation.log_loss_changes)
        if method is None and (method := study.recommendation.method) == RAW:
            raise ValueError(
                f"No repair is clearly better than leaving {study.name!r} as it is. "
                f"To fit one anyway, name a method: {', '.join(repairs)}."
            )
        if method not in repairs:
            raise ValueError(f"method must be one of {', '.join(repairs)}, got {method!r}")
        return study.calibrator(method)

    def to_dict(self) -> dict[str, Any]:
        source = self._analysis.predictions.source
        models = plain(self.models)
        for model in models.values():
            model |= model.pop("methods")
            model["rows"] = int(rows) if (rows := model["rows"]) % 1 == 0 else rows
        return {
            "format": "caliblab-report",
            "version": REPORT_VERSION,
            "source": {"title": source.title, "notes": list(source.notes), "credit": source.credit},
            "settings": plain(self.settings),
            "models": models,
        }

    def to_json(self) -> str:
        return to_json(self.to_dict())

    def to_text(self) -> str:
        summaries = {name: self._summary(name) for name in self._analysis.names}
        return report_text(self._analysis.predictions.source, summaries)

    def to_html(self) -> str:
        """One self-contained file."""
        return report_html(View(self._analysis, self.settings))

    def figures(self) -> dict[str, str]:
        """Each figure's SVG, by file name."""
        return figures_of(View(self._analysis, self.settings))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        size = "width: 100%; height: 720px; border: 0"
        return str(
            tag("iframe", srcdoc=self.to_html(), title="Calibration report", sandbox="", style=size)
        )


def report_of(predictions: AnyPredictions, settings: Settings) -> Report:
    """A report that is computed in full, so that any error is raised here."""
    report = Report(analysis_of(predictions, settings.seed), settings)
    _ = report.models
    return report


def analyze(*data: Any, **options: Any) -> Report:
    """Measure calibration, try the repairs, and cost them.

    `analyze(y_true, y_prob)` takes one column of scores, a dict of them for several models, or a
    rows-by-classes matrix. Its options are `sample_weight`, `weights_are_counts`, `calibration`
    (True for the rows to fit repairs on; without it they are cross-fitted), `groups`, `positive`,
    `classes`, `logits` and `eps`.

    `analyze(frame, y_true="column", y_prob="column")` leaves the rows in a pandas, Polars, DuckDB
    or PySpark frame, and takes the options of `frame_predictions`.

    Both also take any field of `Settings`, such as `bins`, `cost_fp`, `cost_fn` and `seed`.

    >>> analyze([0, 1] * 200, [0.9] * 400).verdict.headline
    'Miscalibrated, by enough to matter.'
    """
    chosen = {name: options.pop(name) for name in list(options) if name in SPECS}
    if isinstance(methods := chosen.get("methods"), list | str):
        chosen["methods"] = (methods,) if isinstance(methods, str) else tuple(methods)
    for name in chosen.keys() & {"cost_matrix", "abstain_cost"}:
        chosen[name] = as_text(chosen[name])
    settings = Settings(**chosen)
    read = (
        frame_predictions
        if data and is_frame(data[0]) and _names_columns(data, options)
        else array_predictions
    )
    if unknown := options.keys() - signature(read).parameters.keys():
        raise ValueError(f"analyze has no option called {min(unknown)!r} for this kind of input")
    return report_of(read(*data, **options), settings)


def _names_columns(data: tuple[Any, ...], options: Mapping[str, Any]) -> bool:
    return isinstance(data[1] if len(data) > 1 else options.get("y_true"), str)
