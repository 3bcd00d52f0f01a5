"""The analysis of one model's rows-by-classes matrix."""

from dataclasses import replace
from functools import cached_property

from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.groups import group_study, standout_sentence
from caliblab.analysis.methods import RAW
from caliblab.analysis.multiclass.classes import class_fault
from caliblab.analysis.multiclass.decisions import Pricing
from caliblab.analysis.multiclass.report import (
    MulticlassReport,
    fit_notes,
    multiclass_report,
    score_caveats,
)
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.analysis.settings import Settings
from caliblab.analysis.summary import Summary
from caliblab.analysis.verdict import HEADLINES, Verdict, weigh
from caliblab.checks import check_choice
from caliblab.predictions import MulticlassPredictions, Predictions

_SAME_CLASS = "It keeps the predicted class, so it pays only with unequal costs or abstaining."


class MulticlassAnalysis:
    kind = "multiclass"

    def __init__(self, predictions: MulticlassPredictions, seed: int = 0) -> None:
        self.predictions = predictions
        self.seed = seed
        self.names = (predictions.name,)
        self._study = MatrixStudy(predictions, seed)
        self._pricing = Pricing(self._study, "")

    def study(self, model: str = "") -> MatrixStudy:
        check_choice(model or self.names[0], "model", self.names)
        return self._study

    def row_count(self, model: str = "") -> float:
        return self.top.row_count(model)

    @cached_property
    def top(self) -> Analysis:
        """The raw test rows as a binary forecast that the predicted class is right."""
        rows, test = self._study.rows(RAW), self._study.test
        forecast = Predictions(
            scores={test.name: rows.confidence},
            outcome=rows.correct,
            weight=test.weight,
            weights_are_counts=test.weights_are_counts,
            columns=test.columns,
            eps=test.eps,
        )
        return Analysis(forecast, self.seed)

    def pricing(self, cost_matrix: str) -> Pricing:
        """Only the latest is kept, since it holds a choice for every row."""
        if (text := cost_matrix.strip()) != self._pricing.text:
            self._pricing = Pricing(self._study, text)
        return self._pricing

    def verdict(self, cost_matrix: str = "", abstain_cost: str = "") -> Verdict:
        """As for two classes, on the top label; a class can overturn a clean verdict."""
        study, pricing = self._study, self.pricing(cost_matrix)
        repair = study.recommendation.method
        before, after = (study.unbinned_scores(method)["brier"] for method in (RAW, repair))
        cost = pricing.decision(RAW, abstain_cost).observed_cost
        change = None if repair == RAW else pricing.cost_delta(repair, abstain_cost)
        verdict = weigh(
            self.top.study(), repair, study.no_repair_reason, (before, after), cost, change
        )
        finding, *advice = verdict.sentences
        if verdict.status == "too_few":
            finding = study.too_few_reason
        else:
            finding = f"For the predicted class, {finding[0].lower()}{finding[1:]}"
        verdict = replace(verdict, sentences=(finding,))
        if verdict.status != "miscalibrated" and (fault := class_fault(study)):
            verdict = replace(verdict, status="miscalibrated", headline=HEADLINES["miscalibrated"])
            verdict = verdict.adding(fault)
        verdict = replace(verdict, sentences=(*verdict.sentences, *advice))
        if repair == "temperature" and pricing.costs is None and not abstain_cost.strip():
            verdict = verdict.adding(_SAME_CLASS)
        return verdict.with_standout(standout_sentence(self.top))

    def summary(self, settings: Settings) -> Summary:
        study, pricing = self._study, self.pricing(settings.cost_matrix)
        binning = settings.bins, settings.binning
        return Summary(
            self.row_count(),
            self.verdict(settings.cost_matrix, settings.abstain_cost),
            {
                method: study.scores(method, *binning)
                | {"cost": pricing.decision(method, settings.abstain_cost).observed_cost}
                for method in study.methods
            },
            group_study(self.top, "", *binning),
            (*fit_notes(study), *score_caveats(study)),
        )

    def report(self, settings: Settings) -> MulticlassReport:
        return multiclass_report(
            self.pricing(settings.cost_matrix), self.summary(settings), settings
        )
