"""From a table and the user's choices to predictions, with notes on what was done."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caliblab.data.arrays import Bools, Floats, sigmoid
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.dates import Times
from caliblab.data.matrix_checks import sums_to_one
from caliblab.data.predictions import (
    AnyPredictions,
    Column,
    MulticlassPredictions,
    Predictions,
    Source,
    Unlabelled,
)
from caliblab.io.columns import optional, outcomes
from caliblab.io.columns.candidates import named_choices, wanted_columns
from caliblab.io.columns.choices import SPECS, Choices, ReadError, question
from caliblab.io.columns.collecting import AMOUNT, SKIP, Scan, score_rule
from caliblab.io.columns.contents import Labels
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
            for field, name in choices.columns().items()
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
        # Rows that lack nothing so far may yet be waiting for their outcome and its cost.
        self._awaited = scan.kept.copy()
        for field, values in self._amounts.items():
            scan.leave_out(np.isnan(values), f"with no valid {quoted(getattr(choices, field))}")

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
            scan.leave_out(np.isnan(times), f"with no {quoted(name)}")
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
        predictions = self._binary(meaning, values, outcome=outcome)
        return self._with_unlabelled(predictions, ~labels.among(labels.present()), values)

    def _from_confidence(
        self, labels: Labels, predicted: Labels, values: dict[str, Floats]
    ) -> Predictions:
        scan, right = self._scan, outcomes.same_labels(labels, predicted)
        outcomes.keep_named(scan, predicted)
        known = labels.among(labels.present())
        if not (right & known).any() and len(labels.codes) > 20:
            message = f"{quoted(predicted.name)} never equals {quoted(labels.name)}."
            raise ReadError(message, ["predicted", "y_true"])
        if labels.are_many or len(predicted.counts) > 2:
            scan.choices.refuse(["positive"], "a row is positive where the prediction is right")
            outcomes.keep_named(scan, labels)
            meaning = (
                f"a row is positive where {quoted(predicted.name)} equals {quoted(labels.name)}"
            )
            return self._binary(f"Top-label problem: {meaning}.", values, outcome=right)
        self.choices = replace(
            self.choices, positive=outcomes.positive_of(labels, self.choices.positive)
        )
        says_yes = outcomes.means(predicted, str(self.choices.positive))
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
        predictions = self._binary(meaning, values, positives=positives)
        return self._with_unlabelled(predictions, np.isnan(positives), values)

    def _binary(self, meaning: str, values: dict[str, Floats], **observed: Any) -> Predictions:
        scan, kept, judged = self._scan, self._kept(), {}
        for name, column in values.items():
            if np.isnan(column[kept]).all():
                self.passed_over[name] = "it holds no scores"
                continue
            judged[name] = column[kept]
            if absent := scan.count(np.isnan(column)):
                kind = "missing or invalid" if self.choices.skip_invalid else "missing"
                scan.notes.append(
                    f"Left out for {quoted(name)}: {counted(absent)} whose score is {kind}."
                )
        if not judged:
            message = f"No row has both an outcome and a score in {listed(self.choices.y_prob)}."
            raise ReadError(message, ["y_prob"], self.table.columns)
        if "outcome" in observed and self._seeks_cluster():
            first = values[next(iter(judged))]
            self._find_cluster(
                observed["outcome"] - (sigmoid(first) if self.choices.logits else first)
            )
        kind = "Logits" if self.choices.logits else "Probabilities"
        shared = self._shared(kept, f"{meaning} {kind} are in {listed(list(judged))}.")
        return Predictions(scores=judged, **{k: v[kept] for k, v in observed.items()}, **shared)

    def _with_unlabelled(
        self, predictions: Predictions, unknown: Bools, values: dict[str, Floats]
    ) -> Predictions:
        if not unknown.any():
            return predictions
        scored = np.logical_or.reduce([~np.isnan(values[model]) for model in predictions.models])
        rows = self._awaited & unknown & scored
        if self._calibration is not None:
            rows &= ~self._calibration
        if self._weight is not None:
            rows &= self._weight > 0
        if self._times is None:
            share = len(predictions) / (len(predictions) + int(rows.sum()))
            return replace(predictions, source=replace(predictions.source, labelled_share=share))
        scores = {model: values[model][rows] for model in predictions.models}
        weight = None if self._weight is None else self._weight[rows]
        time = {"time": Column("time", self._times[rows])}
        waiting = Unlabelled(scores=scores, weight=weight, columns=time) if rows.any() else None
        return replace(predictions, unlabelled=waiting)

    def _multiclass(self, labels: Labels, classes: list[str]) -> MulticlassPredictions:
        scan, name = self._scan, Path(self.table.name).stem
        indices = outcomes.class_indices(scan, labels, classes)
        matrix = np.empty((len(indices), len(classes)))
        for at, column in enumerate(self.choices.y_prob):
            matrix[:, at] = scan.numbers(column, self._rule)
        unscored = np.isnan(matrix.max(axis=1))
        if 2 * scan.count(unscored) > scan.count(scan.kept):
            self.passed_over[name] = "most of its scores are missing"
        scan.leave_out(unscored, "with no valid score for some class")
        if not self.choices.logits:
            astray = ~sums_to_one(matrix)
            row = scan.reject(astray, "whose probabilities do not sum to 1")
            if row is not None:
                message = (
                    f"{scan.place(row)}: the probabilities sum to {matrix[row].sum():.4g}, not 1."
                )
                raise question(message, [SKIP] * (2 * scan.count(astray) < len(astray)), "y_prob")
        kept = self._kept()
        if self._seeks_cluster():
            right = matrix.argmax(axis=1) == indices
            # Of logits only the hits are compared, which spares a softmax.
            self._find_cluster(right - (0.0 if self.choices.logits else matrix.max(axis=1)))
        how = "order" if self.choices.classes else "name"
        meaning = (
            f"The true class is {quoted(labels.name)}. One model's "
            f"{'logits' if self.choices.logits else 'probabilities'} are in "
            f"{listed(self.choices.y_prob)}, matched to the classes by {how}."
        )
        return MulticlassPredictions(
            matrix=matrix[kept],
            labels=indices[kept],
            classes=tuple(classes),
            name=name,
            **self._shared(kept, meaning),
        )

    def _seeks_cluster(self) -> bool:
        return self.choices.cluster is None and self._scan.sizes is None

    def _find_cluster(self, residual: Floats) -> None:
        cluster = optional.cluster_column(self._scan, self._layout.free, residual)
        self.choices = replace(self.choices, cluster=cluster)

    def _kept(self) -> Bools | slice:
        kept = self._scan.kept
        if not (kept if self._weight is None else kept & (self._weight > 0)).any():
            raise ReadError(
                " ".join(["No row with any weight is left.", *self.table.notes, *self._scan.notes])
            )
        return slice(None) if kept.all() else kept

    def _column(self, field: str, name: str, kept: Bools | slice) -> Column:
        match SPECS[field].holds:
            case "amounts":
                return Column(name, self._amounts[field][kept])
            case "times" if self._times is not None:
                return Column(name, self._times[kept])
            case "identifiers":
                codes = optional.clusters_of(self._scan.contents[name], kept, self.choices.missing)
                self._scan.notes.append(optional.cluster_note(column := Column(name, codes)))
                return column
        return optional.groups_of(self._labels(name), kept)

    def _shared(self, kept: Bools | slice, meaning: str) -> dict[str, Any]:
        """The fields that binary and multiclass predictions have in common."""
        choices = self.choices
        columns = {
            role: self._column(field, name, kept)
            for field, name in choices.columns().items()
            if (role := SPECS[field].role)
        }
        notes = [meaning, *self.table.notes, *self._scan.notes]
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
            "weight": None if self._weight is None else self._weight[kept],
            "weights_are_counts": self._scan.sizes is not None,
            "calibration": None if self._calibration is None else self._calibration[kept],
            "columns": columns,
            "logits": choices.logits,
            "source": Source(self.table.name, tuple(notes)),
        }
