"""From a table and the user's choices to predictions, with notes on what was done."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caliblab.data.arrays import Bools, Floats, sigmoid
from caliblab.data.blanks import Kind, NoRowsError, without_blanks
from caliblab.data.checks import listed, quoted
from caliblab.data.dates import Times
from caliblab.data.labels import Labels
from caliblab.data.matrix_checks import sums_to_one
from caliblab.data.predictions import (
    AnyPredictions,
    Column,
    MulticlassPredictions,
    Predictions,
    Source,
)
from caliblab.data.roles import ROLES, Cells, key_of, parse
from caliblab.data.scales import Scale
from caliblab.io.columns import optional, outcomes
from caliblab.io.columns.candidates import named_choices, wanted_columns
from caliblab.io.columns.choices import SPECS, Choices, ReadError, question
from caliblab.io.columns.collecting import AMOUNT, SKIP, Scan, score_rule
from caliblab.io.columns.layout import Layout
from caliblab.io.columns.splits import calibration_rows
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Table


class Assembly:
    """After `predictions`, its attributes are those of a `Reading`."""

    def __init__(self, table: Table, choices: Choices, progress: Progress | None) -> None:
        choices = named_choices(table, choices)
        self.table, self._rule = table, score_rule(choices.logits, choices.percent)
        self._scan = scan = Scan(table, choices, wanted_columns(table, choices), progress)
        self._amounts = {
            field: scan.numbers(name, AMOUNT)
            for field, name in choices.columns()
            if SPECS[field].holds == "amounts"
        }
        self._weight = self._amounts.get("rows", self._amounts.get("weight"))
        if self._weight is not None and (choices.rows or choices.weights_are_counts):
            scan.sizes = np.nan_to_num(self._weight, nan=1)
        self._layout = Layout(scan)
        self.choices, self.passed_over = self._layout.choices, self._layout.passed_over
        self.from_confidence = False
        self._refuse_idle_choices()
        if len(scan.kept) * len(self.choices.y_prob) > table.most_numbers:
            raise MemoryError(f"the limit is {table.most_numbers:,} numbers")
        self._calibration: Bools | None = None
        if self.choices.split:
            self._calibration, value = calibration_rows(scan, self._labels(self.choices.split))
            self.choices = replace(self.choices, calibration=value)
        self._times = self._read_times()

    def _refuse_idle_choices(self) -> None:
        asked, settled = self._scan.choices, self.choices
        asked.refuse(["calibration"] * (not settled.split), "no column splits the rows")
        asked.refuse(["weights_are_counts"] * (not settled.weight), "no column holds weights")
        if self._layout.classes:
            asked.refuse(["positive", "predicted"], "each of the classes has its own score")

    def _labels(self, name: str) -> Labels:
        return self._noted(self._scan.contents[name].labels)

    def _noted(self, labels: Labels) -> Labels:
        if labels.merged:
            merged = listed(labels.merged)
            self._scan.notes.append(f"In {quoted(labels.name)}, {merged} are read as one.")
        return labels

    def _read_times(self) -> Times | None:
        scan, name, times = self._scan, self.choices.time, None
        if name:
            times = optional.times_of(scan, name)
        elif name is None and (found := optional.unasked_times(scan, self._layout.free)):
            name, times = found
            self.choices = replace(self.choices, time=name)
        if name:
            scan.notes.append(f"The time is {quoted(name)}.")
        else:
            scan.choices.refuse(["date_order"], "no column holds times")
        return times

    def predictions(self) -> AnyPredictions:
        labels = self._layout.labels and self._noted(self._layout.labels)
        if labels and self.table.joined:
            rows, found = map(self._scan.count, (self._scan.kept, labels.among(labels.present())))
            if 2 * found < rows:
                reason = f"it has an outcome for only {found:,} of {rows:,} rows"
                self.passed_over[f"{labels.name} (joined)"] = reason
        if labels and self._layout.classes:
            return self._multiclass(labels, self._layout.classes)
        values = {c.name: self._scan.numbers(c.name, self._rule) for c in self._layout.scores}
        if labels is None:
            return self._counted(values)
        if self.choices.predicted:
            return self._from_confidence(labels, self._labels(self.choices.predicted), values)
        return self._two_labels(labels, values)

    def _two_labels(self, labels: Labels, values: dict[str, Floats], how: str = "") -> Predictions:
        scan = self._scan
        outcome, positive = outcomes.binary_outcome(scan, labels, self.choices.positive, values)
        if scan.choices.positive is None:
            outcomes.confirm_positive(scan, labels, outcome, values)
        self.choices = replace(self.choices, positive=positive)
        meaning = f"The outcome is {quoted(labels.name)}, with {quoted(positive)} as positive.{how}"
        return self._binary(meaning, values, labels.blank, outcome=outcome)

    def _from_confidence(
        self, labels: Labels, predicted: Labels, values: dict[str, Floats]
    ) -> Predictions:
        scan, right = self._scan, outcomes.same_labels(labels, predicted)
        scan.leave_out(outcomes.unnamed(predicted), f"with no {quoted(predicted.name)}")
        known = labels.among(labels.present())
        if not (right & known).any() and len(labels.codes) > 20:
            message = f"{quoted(predicted.name)} never equals {quoted(labels.name)}."
            raise ReadError(message, ["predicted", "y_true"])
        if labels.are_many or len(predicted.counts) > 2:
            scan.choices.refuse(["positive"], "a row is positive where the prediction is right")
            meaning = (
                f"a row is positive where {quoted(predicted.name)} equals {quoted(labels.name)}"
            )
            return self._binary(
                f"Top-label problem: {meaning}.", values, outcomes.unnamed(labels), outcome=right
            )
        self.choices = replace(
            self.choices, positive=outcomes.positive_of(labels, self.choices.positive)
        )
        says_yes = predicted.meaning(str(self.choices.positive))
        for name, confidence in values.items():
            values[name] = np.where(says_yes, confidence, (not self.choices.logits) - confidence)
        self.from_confidence = True
        how = (
            f" The confidence in {quoted(predicted.name)} is turned into that label's probability."
        )
        return self._two_labels(labels, values, how)

    def _counted(self, values: dict[str, Floats]) -> Predictions:
        positives, rows = self._amounts["positives"], self._amounts["rows"]
        at = self._scan.reject(positives > rows, "with more positives than rows")
        if at is not None:
            place = self._scan.place(at, self.choices.positives)
            message = f"{place}: {positives[at]:g} positives cannot come of {rows[at]:g} rows."
            raise question(message, [SKIP], "positives", "rows")
        names = quoted(str(self.choices.positives)), quoted(str(self.choices.rows))
        meaning = "The table is pre-counted: {} out of {}.".format(*names)
        return self._binary(meaning, values, np.isnan(positives), positives=positives)

    def _binary(
        self, meaning: str, values: dict[str, Floats], blank: Bools, **observed: Any
    ) -> Predictions:
        known, judged = self._scan.kept & ~blank, {}
        for name, column in values.items():
            if known.any() and np.isnan(column[known]).all():
                self.passed_over[name] = "it holds no scores"
            else:
                judged[name] = column
        if not judged:
            message = f"No row has both an outcome and a score in {listed(self.choices.y_prob)}."
            raise ReadError(message, ["y_prob"], self.table.columns)
        if "outcome" in observed and self._seeks_cluster():
            first = values[next(iter(judged))]
            score = sigmoid(first) if self.choices.logits else first
            self._find_cluster(np.where(blank, np.nan, observed["outcome"] - score))
        kind = "Logits" if self.choices.logits else "Probabilities"
        shared = self._shared(list(judged), f"{meaning} {kind} are in {listed(list(judged))}.")
        return self._finished(Predictions(scores=judged, **observed, **shared), blank)

    def _multiclass(self, labels: Labels, classes: list[str]) -> MulticlassPredictions:
        scan, name = self._scan, Path(self.table.name).stem
        indices = outcomes.class_indices(scan, labels, classes)
        matrix = np.empty((len(indices), len(classes)))
        for at, column in enumerate(self.choices.y_prob):
            matrix[:, at] = scan.numbers(column, self._rule)
        unscored = np.isnan(matrix.max(axis=1))
        if 2 * scan.count(unscored) > scan.count(scan.kept):
            self.passed_over[name] = "most of its scores are missing"
        if not self.choices.logits:
            astray = ~sums_to_one(matrix) & ~unscored
            row = scan.reject(astray, "whose probabilities do not sum to 1")
            if row is not None:
                message = (
                    f"{scan.place(row)}: the probabilities sum to {matrix[row].sum():.4g}, not 1."
                )
                raise question(message, [SKIP] * (2 * scan.count(astray) < len(astray)), "y_prob")
        if self._seeks_cluster():
            right = np.where(indices < 0, np.nan, matrix.argmax(axis=1) == indices)
            # Of logits only the hits are compared, which spares a softmax.
            self._find_cluster(right - (0.0 if self.choices.logits else matrix.max(axis=1)))
        how = "order" if self.choices.classes else "name"
        meaning = (
            f"The true class is {quoted(labels.name)}. One model's "
            f"{'logits' if self.choices.logits else 'probabilities'} are in "
            f"{listed(self.choices.y_prob)}, matched to the classes by {how}."
        )
        shared = self._shared([name], meaning)
        rows = MulticlassPredictions(
            matrix=matrix, labels=indices, classes=tuple(classes), name=name, **shared
        )
        return self._finished(rows, indices < 0)

    def _seeks_cluster(self) -> bool:
        return self.choices.cluster is None and self._scan.sizes is None

    def _find_cluster(self, residual: Floats) -> None:
        cluster = optional.cluster_column(self._scan, self._layout.free, residual)
        self.choices = replace(self.choices, cluster=cluster)

    def _finished(self, rows: Kind, blank: Bools) -> Kind:
        choices, labels = self.choices, self._layout.labels
        outcome = labels.name if labels else str(choices.positives)
        try:
            weight = str(choices.rows or choices.weight)
            rows = without_blanks(rows, blank, self._scan, outcome, weight)
        except NoRowsError as error:
            raise ReadError(" ".join([str(error), *self.table.notes])) from None
        if cluster := rows.columns.get("cluster"):
            notes = (*rows.source.notes, optional.cluster_note(cluster))
            rows = replace(rows, source=replace(rows.source, notes=notes))
        return rows

    def _column(self, role: str, name: str) -> Column:
        match ROLES[role].holds:
            case "amounts":
                return parse(role, Cells(name, self._amounts[role]))
            case "times":
                return Column(
                    name,
                    self._times
                    if role == "time" and self._times is not None
                    else optional.times_of(self._scan, name, role),
                )
            case "labels":
                self._labels(name)
        return parse(role, self._scan.contents[name].cells())

    def _shared(self, models: list[str], meaning: str) -> dict[str, Any]:
        """The fields that binary and multiclass predictions have in common."""
        choices = self.choices
        columns = {
            key_of(role, at): self._column(role, name)
            for role in ROLES
            for at, name in enumerate(choices.each(role))
        }
        scale = Scale(
            "logit" if choices.logits else "percent" if choices.percent else "probability"
        )
        notes = [meaning, *self.table.notes]
        if choices.percent:
            notes.append("The scores are read as percentages.")
        if choices.weight:
            kind = "counts of rows" if choices.weights_are_counts else "weights"
            notes.append(f"{quoted(choices.weight)} holds {kind}.")
        unjudged = {n: why for n, why in self.passed_over.items() if n in self.table.columns}
        for reason in dict.fromkeys(unjudged.values()):
            names = [name for name in unjudged if unjudged[name] == reason]
            notes.append(f"Not judged, as {reason}: {listed(names)}.")
        used = choices.named() | set(self.passed_over)
        if unused := [name for name in self.table.columns if name not in used]:
            notes.append(f"Not used: {listed(unused)}.")
            notes += optional.time_offer(self.table, unused) * (choices.time is None)
        return {
            "weight": self._weight,
            "weights_are_counts": self._scan.sizes is not None,
            "calibration": self._calibration,
            "columns": columns,
            "logits": choices.logits,
            "scales": dict.fromkeys(models, scale),
            "blank": choices.blank if choices.blank in ("missing", "pending") else "",
            "source": Source(self.table.name, tuple(notes)),
        }
