"""From a table and the user's choices to predictions, with notes on what was done."""

from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, sigmoid
from caliblab.data.blanks import Kind, NoRowsError, by_label, without_blanks
from caliblab.data.cells import TRUTH, label_key
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.data.predictions import (
    CENSORING,
    AnyPredictions,
    Column,
    MulticlassPredictions,
    Predictions,
    Source,
)
from caliblab.data.roles import ROLES, Cells, key_of, parse
from caliblab.data.scales import Scale
from caliblab.data.status import as_horizon
from caliblab.io.columns import outcomes, times
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.classes import check_sums, one_hot_labels
from caliblab.io.columns.clusters import cluster_column
from caliblab.io.columns.collecting import SKIP, Scan
from caliblab.io.columns.confidence import same_labels
from caliblab.io.columns.evidence import evidence
from caliblab.io.columns.follow_up import ask_about_follow_up, statuses
from caliblab.io.columns.many_labels import ask_about_many_labels, label_pairs
from caliblab.io.columns.notes import with_notes
from caliblab.io.columns.profile import Profile, profiles_of
from caliblab.io.columns.resolver import Resolver
from caliblab.io.columns.splits import calibration_rows, split_column
from caliblab.io.columns.vocabulary import names_right_answers, score_claim
from caliblab.io.columns.wanted import named_choices, wanted_columns
from caliblab.io.errors import ReadError, question
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Table

_OF_LABELS = ("y_true", "positive", "above", "blank", "predicted", "class_outcomes", "classes")


class Assembly:
    """`choices` are filled in step by step. After `predictions`, the rest is as in a `Reading`."""

    def __init__(self, table: Table, choices: Choices, progress: Progress | None) -> None:
        self.table, self.choices = table, named_choices(table, choices)
        self._scan = Scan(table, self.choices, *wanted_columns(table, self.choices), progress)
        self._scales: dict[str, Scale] = {}
        self._unjudged: dict[str, str] = {}
        self.passed_over: dict[str, str] = {}
        self.from_confidence = False
        self._horizon: float | None = None
        self._competing: Bools = np.zeros(0, dtype=bool)

    def predictions(self) -> AnyPredictions:
        scan, asked = self._scan, self._scan.choices
        weight = asked.rows or asked.weight
        self._weight = scan.amounts(weight) if weight else None
        if asked.rows:
            asked.refuse(
                (*_OF_LABELS, "weight", "follow_up", "multilabel"),
                "counts stand for labels and weights",
            )
        elif not weight:
            asked.refuse(["weights_are_counts"], "no column holds weights")
        if not asked.follow_up:
            asked.refuse(["horizon", "censored", "censoring"], "no column holds the follow-up")
        if asked.rows or asked.weights_are_counts:
            scan.sizes = self._weight
        self._columns = profiles_of(scan)
        if asked.split is None:
            self._settle(split=split_column(self._free(), bool(asked.rows)))
        if not asked.rows:
            ask_about_many_labels(self._free(), self._columns, self.choices)
        if asked.multilabel:
            return self._many_labels()
        reading = Resolver(scan, self._columns, self.choices).reading()
        self._settle(**reading.changes)
        self._unjudged = dict(reading.unjudged)
        self._split()
        if asked.rows:
            return self._counted()
        if self.choices.class_outcomes:
            asked.refuse(
                ["y_true", "above", "blank", "follow_up"], "each class has its own outcome column"
            )
            return self._multiclass(
                one_hot_labels(scan, self.choices.class_outcomes), reading.classes
            )
        column = self._columns[str(self.choices.y_true)]
        if asked.follow_up:
            return self._followed(column, reading.classes)
        of_one_event = not (reading.classes or self.choices.predicted)
        if of_one_event and asked.follow_up is None and not (asked.above or column.graded):
            ask_about_follow_up(self._free(), column, self.choices.y_prob[0])
        labels = outcomes.outcome_labels(scan, column, of_one_event)
        self._note_merged(labels)
        if reading.classes:
            return self._multiclass(labels, reading.classes)
        if self.choices.predicted:
            return self._from_confidence(labels, self._labels(self.choices.predicted))
        return self._two_labels(labels, self._scores())

    def _split(self) -> None:
        """Once the scores are known, since that question is the first."""
        scan = self._scan
        if len(scan.kept) * len(self.choices.y_prob) > self.table.most_numbers:
            raise MemoryError(f"the limit is {self.table.most_numbers:,} numbers")
        self._calibration: Bools | None = None
        if self.choices.split:
            self._calibration, value = calibration_rows(scan, self._labels(self.choices.split))
            self._settle(calibration=value)
        else:
            self.choices.refuse(["calibration"], "no column splits the rows")

    def _settle(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)

    def _free(self) -> list[Profile]:
        taken = replace(self.choices, id=None).named()  # the key may also be the cluster
        return [column for name, column in self._columns.items() if name not in taken]

    def _labels(self, name: str) -> Labels:
        self._note_merged(labels := self._columns[name].labels)
        return labels

    def _note_merged(self, labels: Labels) -> None:
        if labels.merged:
            merged = listed(labels.merged)
            self._scan.notes.append(f"In {quoted(labels.name)}, {merged} are read as one.")

    def _written(self, name: str) -> Floats:
        """A column of scores as it is written, with NaN for any that is missing."""
        scale = Scale(self.choices.scale_of(name) or "probability")
        return self._scan.numbers(name, scale.invalid, scale.range.one)

    def _scale(self, name: str, written: Floats) -> Scale:
        scale = Scale.of(self.choices.scale_of(name) or "probability", written)
        signed = any("%" in row[self._columns[name].position] for row in self.table.sample)
        return replace(scale, percent_sign=signed and scale.name in ("probability", "percent"))

    def _scores(self) -> dict[str, Floats]:
        """Each model's probabilities or logits."""
        scores = {}
        for name in self.choices.y_prob:
            written = self._written(name)
            self._scales[name] = self._scale(name, written)
            scores[name] = self._scales[name].convert(written)
        if len({scale.logits for scale in self._scales.values()}) > 1:
            message = "Logits and rising scores cannot be judged beside scores on another scale."
            raise ReadError(message, ["y_prob", "scale"])
        return scores

    def _two_labels(self, labels: Labels, scores: dict[str, Floats], how: str = "") -> Predictions:
        scan = self._scan
        outcome, positive = outcomes.binary_outcome(scan, labels, scores)
        self._settle(positive=positive)
        events = np.where(labels.blank, np.nan, outcome)
        if mirrored := outcomes.other_sides(scores, labels.name, positive, events):
            scores = {name: each for name, each in scores.items() if name not in mirrored}
            scan.notes.append(f"The same scores for the other class are in {listed(mirrored)}.")
        for name in scores:
            if (
                self._scales[name].name == "score"
                and evidence(scores[name], events).correlation < 0
            ):
                self._scales[name] = replace(self._scales[name], spread=-self._scales[name].spread)
                scores[name] = -scores[name]
                scan.notes.append(f"A higher {quoted(name)} goes with a lower chance.")
        if not self.from_confidence:
            outcomes.confirm_positive(scan, labels, outcome, scores)
        if names_right_answers(labels.name) and TRUTH.get(label_key(positive)):
            self._settle(answers=True)
        meaning = f"The outcome is {quoted(labels.name)}, with {quoted(positive)} as positive.{how}"
        return self._binary(meaning, scores, labels.blank, outcome=outcome)

    def _followed(self, column: Profile, classes: tuple[str, ...]) -> Predictions:
        if classes:
            self.choices.refuse(["follow_up"], "it takes one event's risk, and not many classes")
        self.choices.refuse(["predicted"], "with follow-up, the scores are risks of the event")
        scores = self._scores()
        labels, status = statuses(self._scan, column, next(iter(scores.values())))
        self._horizon = as_horizon(self.choices.horizon)
        self._competing = np.zeros(len(labels.codes), dtype=bool)
        if status is None:
            return self._two_labels(labels, scores, " The other label marks censored rows.")
        how = f" {status.described(labels)}."
        labels, self._competing = status.as_two(labels)
        if not labels.sides(self.choices.positive):  # it is the one label that is not censored
            self._scan.choices = replace(self._scan.choices, positive=status.positive)
        return self._two_labels(labels, scores, how)

    def _many_labels(self) -> Predictions:
        scan = self._scan
        if self.choices.y_true:
            message = "Many labels have an outcome column each: list them all, or none."
            raise ReadError(message, ["class_outcomes"])
        idle = "predicted", "classes", "follow_up", "answers"
        self.choices.refuse(idle, "each label has its own outcome column")
        self._settle(**label_pairs(self._free(), self._columns, self.choices))
        self._split()
        scores, events, unknown = self._scores(), {}, {}
        for name, outcome in zip(scores, self.choices.class_outcomes, strict=True):
            labels = outcomes.outcome_labels(scan, self._columns[outcome], True)
            events[name], _ = outcomes.binary_outcome(scan, labels, {name: scores[name]})
            unknown[name] = labels.blank
        scores, blank = by_label(scores, unknown)
        shared = self._shared(
            f"Each of {len(scores):,} labels has its own outcome: {listed(list(scores), 5)} are "
            f"judged against {listed(self.choices.class_outcomes, 5)}.",
            blank,
        )
        return self._finished(Predictions(scores=scores, outcomes=events, **shared), blank)

    def _from_confidence(self, labels: Labels, predicted: Labels) -> Predictions:
        scan, scores, right = self._scan, self._scores(), same_labels(labels, predicted)
        scan.leave_out(outcomes.unnamed(predicted), f"with no {quoted(predicted.name)}")
        if not (right & ~labels.blank).any() and len(labels.codes) > 20:
            message = f"{quoted(predicted.name)} never equals {quoted(labels.name)}."
            raise ReadError(message, ["predicted", "y_true"])
        if labels.are_many or len(predicted.counts) > 2:
            scan.choices.refuse(["positive"], "a row is positive where the prediction is right")
            where = f"where {quoted(predicted.name)} equals {quoted(labels.name)}"
            meaning = f"Top-label problem: a row is positive {where}."
            self._settle(answers=True)
            return self._binary(meaning, scores, outcomes.unnamed(labels), outcome=right)
        positive, _ = outcomes.sides_of(labels, scan.choices.positive, scores)
        says_yes = predicted.meaning(positive[0] if positive else "1")
        for name, confidence in scores.items():
            opposite = -confidence if self._scales[name].logits else 1 - confidence
            scores[name] = np.where(says_yes, confidence, opposite)
            self._scales[name] = Scale("logit" if self._scales[name].logits else "probability")
        self.from_confidence = True
        how = (
            f" The confidence in {quoted(predicted.name)} is turned into that label's probability."
        )
        return self._two_labels(labels, scores, how)

    def _counted(self) -> Predictions:
        scan, names = self._scan, (str(self.choices.positives), str(self.choices.rows))
        positives, rows = map(scan.amounts, names)
        if (at := scan.reject(positives > rows, "with more positives than rows")) is not None:
            fault = f"{positives[at]:g} positives cannot come of {rows[at]:g} rows"
            raise question(f"{scan.place(at, names[0])}: {fault}.", [SKIP], "positives", "rows")
        meaning = f"The table is pre-counted: {quoted(names[0])} out of {quoted(names[1])}."
        return self._binary(meaning, self._scores(), np.isnan(positives), positives=positives)

    def _binary(
        self, meaning: str, scores: dict[str, Floats], blank: Bools, **observed: Any
    ) -> Predictions:
        known = self._scan.kept & ~blank
        empty = [name for name in scores if known.any() and np.isnan(scores[name][known]).all()]
        if len(empty) == len(scores):
            message = f"No row has both an outcome and a score in {listed(empty)}."
            raise ReadError(message, ["y_prob"], self.table.columns)
        self.passed_over |= dict.fromkeys(empty, "it holds no scores")
        scores = {name: each for name, each in scores.items() if name not in empty}
        self._scales = {name: self._scales[name] for name in scores}
        name, first = next(iter(scores.items()))
        if (outcome := observed.get("outcome")) is not None:
            probability = sigmoid(first) if self._scales[name].logits else first
            self._find_cluster(known, outcome.astype(np.intp), outcome - probability)
        kinds = " and ".join(dict.fromkeys(each.range.several for each in self._scales.values()))
        shared = self._shared(
            f"{meaning} {kinds.capitalize()} are in {listed(list(scores))}.", blank
        )
        shared["answers"] = self.choices.answers
        if self._horizon:
            censored = Column(str(self.choices.y_true), ~(observed["outcome"] | self._competing))
            shared["columns"]["censored"] = censored
            shared |= {
                "horizon": self._horizon,
                "censoring": self.choices.censoring or CENSORING[0],
            }
        return self._finished(Predictions(scores=scores, **observed, **shared), blank)

    def _multiclass(self, labels: Labels, classes: tuple[str, ...]) -> MulticlassPredictions:
        scan, name, columns = self._scan, Path(self.table.name).stem, self.choices.y_prob
        scan.choices.refuse(
            ["positive", "predicted", "answers"], "each of the classes has its own score"
        )
        indices = outcomes.class_indices(scan, labels, classes)
        matrix = np.empty((len(indices), len(classes)))
        for at, column in enumerate(columns):
            matrix[:, at] = self._written(column)
        self._scales[name] = scale = self._scale(columns[0], matrix)
        matrix = scale.convert(matrix)
        unscored = np.isnan(matrix.max(axis=1))
        if 2 * scan.count(unscored) > scan.count(scan.kept):
            self.passed_over[name] = "most of its scores are missing"
        if not scale.logits:
            check_sums(scan, matrix, unscored)
        # Of logits only the hits are compared, which spares a softmax.
        residual = (matrix.argmax(axis=1) == indices) - (
            0.0 if scale.logits else matrix.max(axis=1)
        )
        self._find_cluster(scan.kept & (indices >= 0), indices, residual)
        how = "order" if self.choices.classes else "name"
        shared = self._shared(
            f"The true class is {quoted(labels.name)}. One model's {scale.range.several} are in "
            f"{listed(columns)}, matched to the classes by {how}.",
            indices < 0,
        )
        rows = MulticlassPredictions(
            matrix=matrix, labels=indices, classes=classes, name=name, **shared
        )
        return self._finished(rows, indices < 0)

    def _find_cluster(self, rows: Bools, outcome: Indices, residual: Floats) -> None:
        if self.choices.cluster is None and self._scan.sizes is None:
            rows = rows & ~np.isnan(residual)
            self._settle(cluster=cluster_column(self._free(), rows, outcome, residual))

    def _column(self, role: str, name: str) -> Column:
        match ROLES[role].holds:
            case "amounts":
                return parse(role, Cells(name, self._scan.amounts(name)))
            case "times":
                return times.time_column(self._scan, role, name)
            case "labels":
                self._labels(name)
        return parse(role, self._scan.contents[name].cells())

    def _shared(self, meaning: str, blank: Bools) -> dict[str, Any]:
        """The fields that binary and multiclass predictions have in common."""
        scan = self._scan
        missing = (~np.isfinite(scan.contents[name].numbers()) for name in self.choices.y_prob)
        scan.void = reduce(np.logical_and, missing, blank) if blank.any() else blank
        columns = {
            key_of(role, at): self._column(role, name)
            for role in ROLES
            for at, name in enumerate(self.choices.each(role))
        }
        # With follow-up, a date may be that of the event, and not of the prediction.
        unasked = self.choices.time is None and not self.choices.follow_up
        if unasked and (found := times.unasked_time(self._scan, self._free())):
            columns["time"] = found
            self._settle(time=found.name)
        if not self.choices.time:
            self.choices.refuse(["date_order"], "no column holds times")
        return {
            "weight": self._weight,
            "weights_are_counts": self._scan.sizes is not None,
            "calibration": self._calibration,
            "columns": columns,
            "features": scan.sample.features(scan.contents, self.choices, scan.void),
            "features_named": bool(self.choices.each("features")),
            "logits": any(scale.logits for scale in self._scales.values()),
            "scales": self._scales,
            "blank": self.choices.blank if self.choices.blank in ("missing", "pending") else "",
            "source": Source(self.table.name, (meaning, *self.table.notes)),
        }

    def _finished(self, rows: Kind, blank: Bools) -> Kind:
        choices = self.choices
        outcome = choices.y_true or choices.positives or "outcome"
        try:
            rows = without_blanks(
                rows, blank, self._scan, outcome, str(choices.rows or choices.weight)
            )
        except NoRowsError as error:
            raise ReadError(" ".join([str(error), *self.table.notes])) from None
        # A gate stops for a column that is named as a model, or that stands among unnamed ones.
        unnamed = not any(map(score_claim, choices.y_prob))
        self.passed_over |= {
            n: why for n, why in self._unjudged.items() if unnamed or score_claim(n)
        }
        return replace(
            rows, source=with_notes(rows, self.table, choices, self._unjudged | self.passed_over)
        )
