"""The library's door: `analyze`, and the report that it returns."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from caliblab.analysis.binary.measures import measure_of
from caliblab.analysis.binary.report import binary_report
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.models import Analysis
from caliblab.analysis.multiclass.report import multiclass_report
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.analysis.pipeline import verdict_of
from caliblab.analysis.probability_lists import PROBABILITY_LISTS
from caliblab.analysis.ranking import rankings_of
from caliblab.analysis.settings import SPECS, Settings, blaming, factor_and_column
from caliblab.analysis.shipping import shipped
from caliblab.analysis.verdict import Verdict
from caliblab.data.notebook import Svg
from caliblab.data.serial import plain, to_json
from caliblab.io.inputs import predictions_from
from caliblab.multiclass.costs import CostMatrix, as_text
from caliblab.render.document import report_html
from caliblab.render.figures import figures_of
from caliblab.render.html import details, join, tag
from caliblab.render.tables import tables_of
from caliblab.render.text import report_text
from caliblab.render.view import View

REPORT_VERSION = 1


class Report:
    """An analysis under fixed settings. It prints as text, and shows itself in a notebook."""

    def __init__(self, analysis: Analysis, settings: Settings) -> None:
        analysis = analysis.under(settings)
        analysis.check(settings)
        with blaming("formula"):
            measure_of(analysis, settings.formula)
        self.analysis, self.settings = analysis, settings

    @cached_property
    def models(self) -> Mapping[str, Any]:
        """Each model's `BinaryReport` or `MulticlassReport`, by name."""
        reports: dict[str, Any] = {}
        for study in self.analysis.each_study():
            if isinstance(study, BinaryStudy):
                reports[study.name] = binary_report(self.analysis, study, self.settings)
            elif isinstance(study, MatrixStudy):
                reports[study.name] = multiclass_report(self.analysis, study, self.settings)
        return reports

    @property
    def verdict(self) -> Verdict:
        """The verdict on the chosen model, which is the first unless `model=` named another."""
        study = self.analysis.study(self.settings.model)
        return verdict_of(study, study.costs(self.settings))

    def calibrator(self, method: str | None = None, model: str | None = None) -> Any:
        """A repair fitted on all calibration rows: the blend, unless another is named.

        The blend is given even to a model that needs none, but not if the verdict objects to it.
        """
        return shipped(self.analysis.study(model or self.settings.model), self.settings, method)

    def to_dict(self) -> dict[str, Any]:
        source = self.analysis.predictions.source
        models = plain(self.models)
        for model in models.values():
            model |= model.pop("methods")
            model["rows"] = int(rows) if (rows := model["rows"]) % 1 == 0 else rows
        return {
            "format": "caliblab-report",
            "version": REPORT_VERSION,
            "source": {"title": source.title, "notes": list(source.notes), "credit": source.credit},
            "settings": {name: plain(getattr(self.settings, name)) for name in SPECS},
            "models": models,
            "ranking": plain(rankings_of(self.analysis)),
        }

    def to_json(self) -> str:
        return to_json(self.to_dict())

    def to_text(self) -> str:
        return report_text(self.analysis, self.settings)

    def to_html(self) -> str:
        """One self-contained file."""
        return report_html(View(self.analysis, self.settings))

    def tables(self) -> dict[str, str]:
        """Each table to hand in as CSV, by file name."""
        return tables_of(self.analysis, self.settings)

    def figures(self) -> dict[str, Svg]:
        """Each figure's SVG, by file name. It shows itself in a notebook."""
        figures = figures_of(View(self.analysis, self.settings))
        return {name: Svg(svg) for name, svg in figures.items()}

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart. An untrusted notebook drops
        # it, and is left with the text.
        size = "width: 100%; height: 720px; border: 0"
        frame = tag(
            "iframe", srcdoc=self.to_html(), title="Calibration report", sandbox="", style=size
        )
        text = details("The report as text", tag("pre", self.to_text()))
        return str(join([tag("p", str(self.verdict)), frame, text]))


def analyze(
    data: Any = None,
    /,
    y_prob: Any = None,
    *,
    y_true: Any = None,
    positive: object = None,
    classes: Iterable[object] | None = None,
    logits: bool = False,
    scale: str | None = None,
    blank: str | None = None,
    eps: float | None = None,
    sample_weight: ArrayLike | None = None,
    weight: str | None = None,
    weights_are_counts: bool = False,
    split: str | None = None,
    calibration: Any = None,
    groups: Any = None,
    cluster: Any = None,
    time: Any = None,
    grades: Any = None,
    model: str = Settings.model,
    versus: str = Settings.versus,
    methods: str | Sequence[str] = Settings.methods,
    cost_fp: ArrayLike | None = None,
    cost_fn: ArrayLike | None = None,
    cost_matrix: CostMatrix = None,
    abstain_cost: float | str | None = None,
    class_name: str = Settings.class_name,
    by_group: bool = Settings.by_group,
    by_segment: bool = Settings.by_segment,
    feature: str = Settings.feature,
    guarantee: str = Settings.guarantee,
    coverage: float | str = Settings.coverage,
    by_class: bool = Settings.by_class,
    period: str | float = Settings.period,
    since: object = Settings.since,
    grade_edges: ArrayLike = Settings.grade_edges,
    risk_threshold: float | str = Settings.risk_threshold,
    risk_range: ArrayLike = Settings.risk_range,
    bins: int = Settings.bins,
    binning: str = Settings.binning,
    diagram: str = Settings.diagram,
    axis: str = Settings.axis,
    capacity: float = Settings.capacity,
    delta: float = Settings.delta,
    center: str = Settings.center,
    beta: float = Settings.beta,
    formula: str = Settings.formula,
    ship: str = Settings.ship,
    seed: int = Settings.seed,
) -> Report:
    """Measure calibration, try the repairs, and cost them.

    `analyze(y_true, y_prob)` takes one column of scores, a dict of them for several models, or a
    rows-by-classes matrix, whose columns `classes` names. `calibration` is True for the rows to fit
    repairs on; without it they are cross-fitted. `groups`, `cluster`, `time` and `grades` each have
    a value for every row, and so may `cost_fp` and `cost_fn`, which are 1 and 5 if not given.

    `analyze(frame, y_true="column", y_prob="column")` takes a pandas, Polars, DuckDB or PySpark
    frame. Those options, `weight` and `split` then name columns, and `calibration` is the split's
    value.

    From `model` on, the options are the fields of `Settings`; see `caliblab report --help`.

    >>> analyze([0, 1] * 200, [0.9] * 400).verdict.headline
    'Miscalibrated, by enough to matter.'
    """
    named = dict(locals())
    options = {name: value for name, value in named.items() if name not in SPECS}
    chosen: dict[str, Any] = {name: named[name] for name in SPECS} | {
        "methods": (methods,) if isinstance(methods, str) else tuple(methods),
        "cost_matrix": as_text(cost_matrix),
        "abstain_cost": as_text(abstain_cost),
        "period": str(period),
        "coverage": str(coverage),
        "since": str(since),
        **{name: ",".join(map(str, np.ravel(named[name]))) for name in PROBABILITY_LISTS},
    }
    given = {name for name in ("cost_fp", "cost_fn") if chosen[name] is not None}
    for name in "cost_fp", "cost_fn":
        chosen[name], options[f"{name}_column"] = _cost(chosen[name], getattr(Settings, name))
    given |= {name for name, value in chosen.items() if value != getattr(Settings, name)}
    settings = Settings(**chosen, given=frozenset(given))
    report = Report(Analysis(predictions_from(**options)), settings)
    _ = report.models  # computed in full, so that any error is raised here
    return report


def _cost(cost: Any, default: float) -> tuple[Any, Any]:
    """The setting, which beside a column is its factor, and that column."""
    if isinstance(cost, str):
        return factor_and_column(cost)
    return (1.0, cost) if np.ndim(cost) else (default if cost is None else cost, None)
