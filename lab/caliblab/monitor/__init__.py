"""Watch a model's calibration, batch after batch, with at most a 5% chance of a false alarm."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data import spelling
from caliblab.data.checks import listed, quoted
from caliblab.data.predictions import AnyPredictions, Predictions
from caliblab.io.arrays import array_predictions
from caliblab.io.saving.output import StrPath, atomic_output
from caliblab.metrics.line import calibration_line_of
from caliblab.monitor.batches import new_batch
from caliblab.monitor.evidence import Evidence, log_likelihood_ratios
from caliblab.monitor.state import Alarm, State, Watch, parse_state, state_json
from caliblab.multiclass.scores import row_scores_of
from caliblab.uncertainty.interval import LEVEL

_SURE = 0.9  # how likely a tendency must be for an alarm to name it
_NOTABLE_TILT = 0.1


@dataclass(frozen=True)
class ModelStatus:
    """`observed` and `expected` are the newest batch's events. `alarm` is the model's first."""

    observed: float
    expected: float
    e_value: float
    alarm: Alarm | None


@dataclass(frozen=True)
class Status:
    """An alarm is raised when an e-value reaches the `threshold`, and then stays on."""

    alarm: bool
    message: str
    batches: int
    threshold: float
    models: Mapping[str, ModelStatus]

    def __str__(self) -> str:
        return self.message


class Monitor:
    """Takes each new batch of outcomes, and raises an alarm once the model is miscalibrated.

    >>> monitor = Monitor()
    >>> monitor.update([1] * 25 + [0] * 75, [0.25] * 100).alarm
    False
    >>> monitor.update([1] * 50 + [0] * 50, [0.25] * 100).models["model"].alarm
    Alarm(raised=2, since=2, direction='too low', observed=50.0, expected=25.0, slope=None)
    """

    def __init__(self) -> None:
        self._state = State()

    @classmethod
    def load(cls, path: StrPath) -> "Monitor":
        monitor = cls()
        try:
            monitor._state = parse_state(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"cannot load {str(path)!r}: {error}") from None
        return monitor

    def save(self, path: StrPath) -> None:
        """Write the state, whole or not at all. It holds no rows."""
        with atomic_output(path) as stream:
            stream.write(state_json(self._state).encode())

    def update(
        self,
        y_true: Any,
        y_prob: Any,
        *,
        name: str = "",
        sample_weight: ArrayLike | None = None,
        weights_are_counts: bool = False,
        cluster: Any = None,
        time: Any = None,
        positive: object = None,
        classes: Any = None,
        logits: bool = False,
    ) -> Status:
        """Take one period's rows, given as to `analyze`. `name` is what messages call them."""
        data = array_predictions(
            y_true,
            y_prob,
            sample_weight=sample_weight,
            weights_are_counts=weights_are_counts,
            cluster=cluster,
            time=time,
            positive=positive,
            classes=classes,
            logits=logits,
        )
        return self.update_with(data, name)

    def update_with(self, predictions: AnyPredictions, name: str = "") -> Status:
        """Take a batch that was read from a file. A refused batch changes nothing."""
        if predictions.calibration is not None:
            predictions = predictions.take(~predictions.calibration)
        questions, state = _questions(predictions), self._state
        watches = state.models or dict.fromkeys(questions, Watch())
        if watches.keys() != questions.keys():
            raise ValueError(
                f"this monitor watches {listed(list(watches))}, got {listed(list(questions))}"
            )
        batches = (*state.batches, new_batch(questions[min(questions)], str(name), state.batches))
        threshold = len(watches) / LEVEL  # the models share the 5%
        models = {
            key: _after(watch, questions[key], key, threshold) for key, watch in watches.items()
        }
        self._state = State(batches, models)
        return _status(self._state, threshold)


def _questions(data: AnyPredictions) -> dict[str, Predictions]:
    """Each model's rows as a yes-or-no forecast: of many classes, its top label."""
    if isinstance(data, Predictions):
        return dict.fromkeys(data.models, data)
    models = (replace(data.model(name), name=f"{name} (top label)") for name in data.models)
    tops = ((model, row_scores_of(model)) for model in models)
    return {model.name: model.asking(top.confidence, top.correct) for model, top in tops}


def _after(watch: Watch, data: Predictions, model: str, threshold: float) -> Watch:
    rows = data.take(data.split(~np.isnan(data.scores[model]))[0])
    if not len(rows):
        raise ValueError(f"this batch has no scores of {quoted(model)}")
    table, cluster = rows.table(model), rows.columns.get("cluster")
    ratios = log_likelihood_ratios(table, None if cluster is None else cluster.values)
    evidence = watch.evidence.after(len(watch.observed), ratios)
    observed = (*watch.observed, table.positives)
    expected = (*watch.expected, float(table.everything.expected))
    alarm = watch.alarm
    if alarm is None and evidence.e_value(len(observed)) >= threshold:
        start = evidence.likeliest_start()
        seen, due = sum(observed[start:]), sum(expected[start:])
        slope = calibration_line_of(table).slope
        direction = _direction(evidence, seen - due, slope)
        tilted = "extreme" in direction or "timid" in direction
        alarm = Alarm(len(observed), start + 1, direction, seen, due, slope if tilted else None)
    return Watch(evidence, observed, expected, alarm)


def _direction(evidence: Evidence, excess: float, slope: float) -> str:
    """The tendencies that are likely, and that the figures bear out.

    A shift between two sizes of the mixture can pass for a larger or smaller one with a tilt.
    """
    shown = {
        "too low": excess > 0,
        "too high": excess < 0,
        "too extreme": slope < 1 - _NOTABLE_TILT,
        "too timid": slope > 1 + _NOTABLE_TILT,
    }
    likely = (name for name, chance in evidence.chances().items() if chance >= _SURE)
    return " and ".join(name for name in likely if shown[name]) or "off"


def _words(state: State, model: str, alarm: Alarm) -> str:
    words = (
        f"Alarm: the probabilities of {quoted(model)} have been {alarm.direction} since about "
        f"{state.batches[alarm.since - 1].called(alarm.since)}. From then until the alarm, at "
        f"batch {alarm.raised}, there were {spelling.count(alarm.observed)} events where "
        f"{spelling.count(alarm.expected)} were expected."
    )
    if alarm.slope is None:
        return words
    return f"{words} That batch had a calibration slope of {spelling.fixed(alarm.slope, 2)}."


def _status(state: State, threshold: float) -> Status:
    count = len(state.batches)
    models = {
        model: ModelStatus(w.observed[-1], w.expected[-1], w.evidence.e_value(count), w.alarm)
        for model, w in state.models.items()
    }
    alarms = [_words(state, model, each.alarm) for model, each in models.items() if each.alarm]
    calm = f"No alarm after {state.batches[-1].called(count)}."
    return Status(bool(alarms), " ".join(alarms) or calm, count, threshold, models)
