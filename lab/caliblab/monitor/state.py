"""All that a monitor remembers, and its file: versioned JSON that holds no rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.serial import plain
from caliblab.monitor.batches import Batch
from caliblab.monitor.evidence import SHIFT, Evidence

FORMAT, VERSION = "caliblab-monitor", 1


@dataclass(frozen=True)
class Alarm:
    """Batches are numbered from 1. Events are summed from batch `since` to batch `raised`.

    `slope` is the calibration slope of the latter, where `direction` is about that.
    """

    raised: int
    since: int
    direction: str
    observed: float
    expected: float
    slope: float | None


@dataclass(frozen=True, eq=False)
class Watch:
    """One model: its events in each batch, and the first alarm that it set off."""

    evidence: Evidence = field(default_factory=Evidence.none)
    observed: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    alarm: Alarm | None = None


@dataclass(frozen=True, eq=False)
class State:
    batches: tuple[Batch, ...] = ()
    models: Mapping[str, Watch] = field(default_factory=dict)


def state_json(state: State) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION} | plain(state)) + "\n"


def _numbers(values: Any, count: int) -> Floats:
    numbers = np.array(values, dtype=np.float64)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise ValueError(f"expected {count} finite numbers")
    return numbers


def _batch(name: Any, size: Any, fingerprint: Any, span: Any) -> Batch:
    return Batch(str(name), int(size), str(fingerprint), tuple(_numbers(span, 2)) if span else ())


def _watch(batches: int, evidence: Any, observed: Any, expected: Any, alarm: Any) -> Watch:
    watch = Watch(
        Evidence(**{key: _numbers(values, len(SHIFT)) for key, values in evidence.items()}),
        tuple(_numbers(observed, batches).tolist()),
        tuple(_numbers(expected, batches).tolist()),
        None if alarm is None else Alarm(**alarm),
    )
    named = [*(watch.evidence.start + 1)]
    if watch.alarm:
        _numbers([watch.alarm.observed, watch.alarm.expected, watch.alarm.slope or 0], 3)
        named += [watch.alarm.since, watch.alarm.raised]
    if not set(named) <= set(range(1, batches + 1)):
        raise ValueError("it names a batch that it does not list")
    return watch


def parse_state(text: str | bytes) -> State:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"a monitor's state must be JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'a monitor\'s state must have "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        raise ValueError(
            f"this state has format version {version!r:.20}, and this caliblab reads up to version "
            f"{VERSION}: upgrade caliblab"
        )
    try:
        batches = tuple(_batch(**batch) for batch in document["batches"])
        models = {name: _watch(len(batches), **each) for name, each in document["models"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise ValueError(f"this state is damaged: {error}") from None
    return State(batches, models)
