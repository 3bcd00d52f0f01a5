"""The predictions for each kind of problem, once its columns are known."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caliblab.data.arrays import Bools, Floats, sigmoid
from caliblab.data.blanks import by_label
from caliblab.data.cells import TRUTH, label_key
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.data.predictions import CENSORING, Column, MulticlassPredictions, Predictions
from caliblab.data.scales import Scale
from caliblab.io.columns import outcomes
from caliblab.io.columns.classes import check_sums
from caliblab.io.columns.collecting import SKIP
from caliblab.io.columns.confidence import same_labels
from caliblab.io.columns.draft import Draft
from caliblab.io.columns.evidence import evidence
from caliblab.io.columns.follow_up import horizon_and_status
from caliblab.io.columns.vocabulary import names_right_answers
from caliblab.io.errors import ReadError, question


def two_labels(
    draft: Draft, labels: Labels, scores: dict[str, Floats], how: str = "", **own: Any
) -> Predictions:
    scan = draft.scan
    outcome, positive = outcomes.binary_outcome(scan, labels, scores)
    draft.settle(positive=positive)
    events = np.where(labels.blank, np.nan, outcome)
    if mirrored := outcomes.other_sides(scores, labels.name, positive, events):
        scores = {name: each for name, each in scores.items() if name not in mirrored}
        scan.notes.append(f"The same scores for the other class are in {listed(mirrored)}.")
    for name in scores:
        if draft.scales[name].name == "score" and evidence(scores[name], events).correlation < 0:
            draft.scales[name] = replace(draft.scales[name], spread=-draft.scales[name].spread)
            scores[name] = -scores[name]
            scan.notes.append(f"A higher {quoted(name)} goes with a lower chance.")
    if not draft.from_confidence:
        outcomes.confirm_positive(scan, labels, outcome, scores)
    if names_right_answers(labels.name) and TRUTH.get(label_key(positive)):
        draft.settle(answers=True)
    meaning = f"The outcome is {quoted(labels.name)}, with {quoted(positive)} as positive.{how}"
    return _binary(draft, meaning, scores, labels.blank, outcome=outcome, **own)


def followed(draft: Draft, labels: Labels) -> Predictions:
    scan, scores = draft.scan, draft.scores()
    horizon, status = horizon_and_status(scan.choices, labels, next(iter(scores.values())))
    how, competing = "", np.zeros_like(scan.kept)
    if status:
        how = f" {status.described(labels)}."
        labels, competing = status.as_two(labels)
        if not labels.sides(scan.choices.positive):  # it is the one label that is not censored
            scan.choices = replace(scan.choices, positive=status.positive)
    event, other = outcomes.sides_of(labels, scan.choices.positive, scores)
    how = how or "".join(f" Censored: {quoted(labels.spelled(key))}." for key in other[:1])
    columns = {"censored": Column(labels.name, ~(labels.among(event) | competing))}
    censoring = scan.choices.censoring or CENSORING[0]
    return two_labels(
        draft, labels, scores, how, columns=columns, horizon=horizon, censoring=censoring
    )


def from_confidence(draft: Draft, labels: Labels, predicted: Labels) -> Predictions:
    scan, scores, right = draft.scan, draft.scores(), same_labels(labels, predicted)
    scan.leave_out(outcomes.unnamed(predicted), f"with no {quoted(predicted.name)}")
    if not (right & ~labels.blank).any() and len(labels.codes) > 20:
        message = f"{quoted(predicted.name)} never equals {quoted(labels.name)}."
        raise ReadError(message, ["predicted", "y_true"])
    if labels.are_many or len(predicted.counts) > 2:
        scan.choices.refuse(["positive"], "a row is positive where the prediction is right")
        where = f"where {quoted(predicted.name)} equals {quoted(labels.name)}"
        meaning = f"Top-label problem: a row is positive {where}."
        draft.settle(answers=True)
        return _binary(draft, meaning, scores, outcomes.unnamed(labels), outcome=right)
    positive, _ = outcomes.sides_of(labels, scan.choices.positive, scores)
    says_yes = predicted.meaning(positive[0] if positive else "1")
    for name, confidence in scores.items():
        opposite = -confidence if draft.scales[name].logits else 1 - confidence
        scores[name] = np.where(says_yes, confidence, opposite)
        draft.scales[name] = Scale("logit" if draft.scales[name].logits else "probability")
    draft.from_confidence = True
    how = f" The confidence in {quoted(predicted.name)} is turned into that label's probability."
    return two_labels(draft, labels, scores, how)


def counted(draft: Draft) -> Predictions:
    scan, names = draft.scan, (str(draft.choices.positives), str(draft.choices.rows))
    positives, rows = map(scan.amounts, names)
    if (at := scan.reject(positives > rows, "with more positives than rows")) is not None:
        fault = f"{positives[at]:g} positives cannot come of {rows[at]:g} rows"
        raise question(f"{scan.place(at, names[0])}: {fault}.", [SKIP], "positives", "rows")
    meaning = f"The table is pre-counted: {quoted(names[0])} out of {quoted(names[1])}."
    return _binary(draft, meaning, draft.scores(), np.isnan(positives), positives=positives)


def _binary(
    draft: Draft, meaning: str, scores: dict[str, Floats], blank: Bools, **own: Any
) -> Predictions:
    known = draft.scan.kept & ~blank
    empty = [name for name in scores if known.any() and np.isnan(scores[name][known]).all()]
    if len(empty) == len(scores):
        message = f"No row has both an outcome and a score in {listed(empty)}."
        raise ReadError(message, ["y_prob"], draft.scan.table.columns)
    draft.passed_over |= dict.fromkeys(empty, "it holds no scores")
    scores = {name: each for name, each in scores.items() if name not in empty}
    draft.scales = {name: draft.scales[name] for name in scores}
    name, first = next(iter(scores.items()))
    if (outcome := own.get("outcome")) is not None:
        probability = sigmoid(first) if draft.scales[name].logits else first
        draft.find_cluster(known, outcome.astype(np.intp), outcome - probability)
    kinds = " and ".join(dict.fromkeys(each.range.several for each in draft.scales.values()))
    meaning += f" {kinds.capitalize()} are in {listed(list(scores))}."
    return draft.finished(
        Predictions, meaning, blank, scores=scores, answers=draft.choices.answers, **own
    )


def many_labels(draft: Draft) -> Predictions:
    scan = draft.scan
    scores, events, unknown = draft.scores(), {}, {}
    for name, outcome in zip(scores, draft.choices.class_outcomes, strict=True):
        labels = outcomes.outcome_labels(scan, draft.columns[outcome], True)
        events[name], _ = outcomes.binary_outcome(scan, labels, {name: scores[name]})
        unknown[name] = labels.blank
    scores, blank = by_label(scores, unknown)
    meaning = (
        f"Each of {len(scores):,} labels has its own outcome: {listed(list(scores), 5)} are "
        f"judged against {listed(draft.choices.class_outcomes, 5)}."
    )
    return draft.finished(Predictions, meaning, blank, scores=scores, outcomes=events)


def many_classes(draft: Draft, labels: Labels, classes: tuple[str, ...]) -> MulticlassPredictions:
    scan, name, columns = draft.scan, Path(draft.scan.table.name).stem, draft.choices.y_prob
    scan.choices.refuse(
        ["positive", "predicted", "answers"], "each of the classes has its own score"
    )
    indices = outcomes.class_indices(scan, labels, classes)
    matrix = np.empty((len(indices), len(classes)))
    for at, column in enumerate(columns):
        matrix[:, at] = draft.written(column)
    draft.scales[name] = scale = draft.scale(columns[0], matrix)
    matrix = scale.convert(matrix)
    unscored = np.isnan(matrix.max(axis=1))
    if 2 * scan.count(unscored) > scan.count(scan.kept):
        draft.passed_over[name] = "most of its scores are missing"
    if not scale.logits:
        check_sums(scan, matrix, unscored)
    # Of logits only the hits are compared, which spares a softmax.
    residual = (matrix.argmax(axis=1) == indices) - (0.0 if scale.logits else matrix.max(axis=1))
    draft.find_cluster(scan.kept & (indices >= 0), indices, residual)
    how = "order" if draft.choices.classes else "name"
    meaning = (
        f"The true class is {quoted(labels.name)}. One model's {scale.range.several} are in "
        f"{listed(columns)}, matched to the classes by {how}."
    )
    return draft.finished(
        MulticlassPredictions,
        meaning,
        indices < 0,
        matrix=matrix,
        labels=indices,
        classes=classes,
        name=name,
    )
