"""Put a table's chosen columns together as predictions, with notes on what was done."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caliblab.arrays import Bools, Floats
from caliblab.checks import counted, listed, quoted
from caliblab.io.columns.choices import SPECS, Choices, ReadError
from caliblab.io.columns.collecting import AMOUNT, Labels, Numbers, Scan, score_rule
from caliblab.io.columns.outcomes import (
    binary_outcome,
    calibration_rows,
    class_indices,
    groups_of,
    top_label_outcome,
)
from caliblab.io.columns.roles import are_shares
from caliblab.io.columns.vocabulary import class_names, words
from caliblab.io.formats.cells import TRUTH, label_key
from caliblab.io.formats.dates import DateError, times_of_texts
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Table
from caliblab.multiclass.inputs import sums_to_one
from caliblab.predictions import Column, MulticlassPredictions, Predictions, Source


class Assembly:
    """Reads the columns of resolved choices. `choices` then also holds the labels it settled."""

    def __init__(self, table: Table, choices: Choices, progress: Progress | None) -> None:
        rule = score_rule(choices.logits, choices.percent)
        scores = [Numbers(table, name, "y_prob", rule, choices) for name in choices.y_prob]
        named = choices.columns()
        amounts = {
            field: Numbers(table, name, field, AMOUNT, choices)
            for field, name in named.items()
            if SPECS[field].holds == "amounts"
        }
        self.labels = {
            field: Labels(table, name, field, choices)
            for field, name in named.items()
            if field not in amounts
        }
        numeric = [*scores, *amounts.values()]
        self.scan = Scan(table, choices, numeric, list(self.labels.values()), progress)
        self.table, self.choices = table, choices
        self.scores = {column.name: column.take() for column in scores}
        self.invalid = {column.name: column.invalid for column in scores}
        self.amounts = {field: column.take() for field, column in amounts.items()}
        self.counts = bool(choices.rows or (choices.weight and choices.weights_are_counts))
        if self.counts:
            self.scan.sizes = np.nan_to_num(
                self.amounts["rows" if choices.rows else "weight"], nan=1
            )
        for field, column in amounts.items():
            reason = f"with no valid {quoted(column.name)}"
            self.scan.leave_out(np.isnan(self.amounts[field]), reason)
        self.unscored: list[str] = []
        if time := self.labels.get("time"):
            try:
                self.amounts["time"] = times_of_texts(time.names)[time.codes]
            except DateError as error:
                raise ReadError(f"Column {quoted(time.name)}: {error}.", ["time"]) from None
            self.scan.leave_out(np.isnan(self.amounts["time"]), f"with no {quoted(time.name)}")
        self.calibration: Bools | None = None
        if "split" in self.labels:
            self.calibration, value = calibration_rows(self.scan, self.labels["split"])
            self.choices = replace(choices, calibration=value)

    def predictions(self) -> Predictions | MulticlassPredictions:
        if self.choices.rows:
            return self._counted()
        labels = self.labels["y_true"]
        if "predicted" in self.labels:
            predicted = self.labels["predicted"]
            meaning = (
                f"a row is positive where {quoted(predicted.name)} equals {quoted(labels.name)}"
            )
            outcome = top_label_outcome(self.scan, labels, predicted)
            return self._binary(f"Top-label problem: {meaning}.", outcome=outcome)
        classes, positive = self._classes(labels), self.choices.positive
        if len(classes) > 2 or (classes and self.choices.logits):
            return self._multiclass(labels, classes)
        if classes:
            positive = self._positive_side(classes)
        outcome, positive = binary_outcome(self.scan, labels, positive)
        self.choices = replace(self.choices, positive=positive)
        meaning = f"The outcome is {quoted(labels.name)}, with {quoted(positive)} as positive."
        return self._binary(meaning, outcome=outcome)

    def _classes(self, labels: Labels) -> list[str]:
        """The class of each score column, if together they are one model."""
        present = set(labels.present())
        names = class_names(list(self.scores), present)
        keys = [label_key(name) for name in names]
        matched = present.intersection(keys)
        if len(set(keys)) < max(2, len(keys)) or 2 * len(matched) <= len(present):
            return []
        if len(matched) > 2:
            return names
        # Without more to go on, model_0 and model_1 would pass for the classes of a 0/1 outcome.
        if self.choices.logits:
            stem = self.choices.y_prob[0].removesuffix(names[0])
            return names if not keys[0].isdigit() or words(stem) <= {"logit", "logits"} else []
        return names if are_shares([values[:1000] for values in self.scores.values()]) else []

    def _positive_side(self, classes: list[str]) -> str:
        """Of a column for each of two classes, keep the positive one's."""
        keys = [label_key(name) for name in classes]
        side = int(TRUTH.get(keys[1], False) or keys == ["1", "2"])
        if self.choices.positive is not None:
            if label_key(self.choices.positive) not in keys:
                message = f"The classes are {listed(classes)}, not {quoted(self.choices.positive)}."
                raise ReadError(message, ["positive"], classes)
            side = keys.index(label_key(self.choices.positive))
        other = self.choices.y_prob[1 - side]
        del self.scores[other]
        self.scan.notes.append(f"{quoted(other)} is the same model's score for the other class.")
        return classes[side]

    def _counted(self) -> Predictions:
        positives, rows = self.amounts["positives"], self.amounts["rows"]
        at = self.scan.reject(positives > rows, "with more positives than rows")
        if at is not None:
            place = self.scan.place(at, self.choices.positives)
            message = f"{place}: {positives[at]:g} positives cannot come of {rows[at]:g} rows."
            raise ReadError(message, ["skip_invalid", "positives", "rows"])
        names = quoted(str(self.choices.positives)), quoted(str(self.choices.rows))
        return self._binary(
            "The table is pre-counted: {} out of {}.".format(*names), positives=positives
        )

    def _binary(self, meaning: str, **observed: Any) -> Predictions:
        kept = self._kept()
        scores = {name: values[kept] for name, values in self.scores.items()}
        for name, values in list(scores.items()):
            if np.isnan(values).all():
                del scores[name]
                self.unscored.append(name)
                self.scan.notes.append(f"{quoted(name)} holds no scores and is left out.")
            elif absent := self.scan.count(np.isnan(self.scores[name])):
                kind = "missing or invalid" if self.invalid[name] else "missing"
                note = f"Left out for {quoted(name)}: {counted(absent)} whose score is {kind}."
                self.scan.notes.append(note)
        if not scores:
            message = f"No row has both an outcome and a score in {listed(self.choices.y_prob)}."
            raise ReadError(message, ["y_prob", "logits"], self.table.columns)
        kind = "Logits" if self.choices.logits else "Probabilities"
        shared = self._shared(kept, f"{meaning} {kind} are in {listed(list(scores))}.")
        return Predictions(scores=scores, **{k: v[kept] for k, v in observed.items()}, **shared)

    def _multiclass(self, labels: Labels, classes: list[str]) -> MulticlassPredictions:
        indices = class_indices(self.scan, labels, classes)
        matrix = np.empty((len(indices), len(classes)))
        for at, name in enumerate(self.choices.y_prob):
            matrix[:, at] = self.scores.pop(name)
        self.scan.leave_out(np.isnan(matrix.max(axis=1)), "with no valid score for some class")
        if not self.choices.logits:
            row = self.scan.reject(~sums_to_one(matrix), "whose probabilities do not sum to 1")
            if row is not None:
                total = matrix[row].sum()
                message = f"{self.scan.place(row)}: the probabilities sum to {total:.4g}, not 1."
                raise ReadError(message, ["y_prob", "skip_invalid", "logits"], self.table.columns)
        kept = self._kept()
        meaning = (
            f"The true class is {quoted(labels.name)}. One model's "
            f"{'logits' if self.choices.logits else 'probabilities'} are in "
            f"{listed(self.choices.y_prob)}, matched to the classes by name."
        )
        return MulticlassPredictions(
            matrix=matrix[kept],
            labels=indices[kept],
            classes=tuple(classes),
            name=Path(self.table.name).stem,
            **self._shared(kept, meaning),
        )

    def _kept(self) -> Bools | slice:
        kept = self.scan.kept
        counting = kept & (weight > 0) if (weight := self._weight()) is not None else kept
        if not counting.any():
            raise ReadError(" ".join(["No row with any weight is left.", *self.scan.notes]))
        return slice(None) if kept.all() else kept

    def _column(self, field: str, kept: Bools | slice) -> Column:
        if field in self.amounts:
            return Column(getattr(self.choices, field), self.amounts[field][kept])
        return groups_of(self.labels[field], kept)

    def _weight(self) -> Floats | None:
        return self.amounts.get("rows", self.amounts.get("weight"))

    def _shared(self, kept: Bools | slice, meaning: str) -> dict[str, Any]:
        """The fields that binary and multiclass predictions have in common."""
        choices, weight = self.choices, self._weight()
        notes = [meaning, *self.table.notes, *self.scan.notes]
        if choices.percent:
            notes.append("The scores are read as percentages.")
        if choices.weight:
            kind = "counts of rows" if choices.weights_are_counts else "weights"
            notes.append(f"{quoted(choices.weight)} holds {kind}.")
        used = {*choices.y_prob, *choices.columns().values()}
        if unused := [name for name in self.table.columns if name not in used]:
            notes.append(f"Not used: {listed(unused)}.")
        return {
            "weight": None if weight is None else weight[kept],
            "weights_are_counts": self.counts,
            "calibration": None if self.calibration is None else self.calibration[kept],
            "columns": {
                SPECS[field].role: self._column(field, kept)
                for field in choices.columns()
                if SPECS[field].role
            },
            "logits": choices.logits,
            "source": Source(self.table.name, tuple(notes)),
        }
