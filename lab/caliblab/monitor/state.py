"""All that a monitor remembers, and its file: versioned JSON that holds no rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.serial import plain
from caliblab.monitor.batches import Batch
from caliblab.monitor.evidence import SHAPE, Evidence
from caliblab.monitor.likelihood import Spread

FORMAT, VERSION = "caliblab-monitor", 2


@dataclass(frozen=True)
class Alarm:
    """A model's first alarm. Batches are numbered from 1.

    Attributes
    ----------
    raised : int
        The batch that set it off.
    since : int
        The batch at which the fault most likely began.
    direction : str
        "too low", "too high", "too extreme", "too timid", two of those, or "off".
    observed, expected : float
        The events from batch `since` to batch `raised`.
    slope : float or None
        The calibration slope of batch `raised`, where `direction` is about that.
    """

    raised: int
    since: int
    direction: str
    observed: float
    expected: float
    slope: float | None


@dataclass(frozen=True, eq=False)
class Watch:
    """One model: its events in each batch, its first alarm, and its clusters' spread so far."""

    evidence: Evidence = field(default_factory=Evidence.none)
    observed: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    alarm: Alarm | None = None
    spread: Spread = field(default_factory=Spread)


@dataclass(frozen=True, eq=False)
class State:
    batches: tuple[Batch, ...] = ()
    models: Mapping[str, Watch] = field(default_factory=dict)


def state_json(state: State) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION} | plain(state)) + "\n"


def _numbers(values: Any, *shape: int) -> Floats:
    numbers = np.array(values, dtype=np.float64)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise ValueError(f"expected {' by '.join(map(str, shape))} finite numbers")
    return numbers


def _batch(name: Any, size: Any, fingerprint: Any, span: Any, id_hashes: Any = ()) -> Batch:
    ends = tuple(_numbers(span, 2)) if span else ()
    return Batch(str(name), int(size), str(fingerprint), ends, tuple(map(str, id_hashes)))


def _evidence(version: int, batches: int, stored: Any) -> Evidence:
    shocks, faults = SHAPE
    keys = "summed", "best", "start"
    if version == 1:
        summed, best, start = (_numbers(stored[key], faults) for key in keys)
        return Evidence.without_shocks(summed, best, start, batches)
    summed, best, start = (_numbers(stored[key], shocks, faults) for key in keys)
    return Evidence(summed, best, start, _numbers(stored["no_fault"], shocks))


def _watch(
    version: int,
    batches: int,
    evidence: Any,
    observed: Any,
    expected: Any,
    alarm: Any,
    spread: Any = None,
) -> Watch:
    watch = Watch(
        _evidence(version, batches, evidence),
        tuple(_numbers(observed, batches).tolist()),
        tuple(_numbers(expected, batches).tolist()),
        None if alarm is None else Alarm(**alarm),
        Spread()
        if version == 1
        else Spread(*_numbers([spread["observed"], spread["independent"]], 2)),
    )
    named = [*(watch.evidence.start.ravel() + 1)]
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
    if (version := document.get("version")) not in (1, VERSION):
        raise ValueError(
            f"this state has format version {version!r:.20}, and this caliblab reads up to version "
            f"{VERSION}: upgrade caliblab"
        )
    try:
        batches = tuple(_batch(**batch) for batch in document["batches"])
        models = {
            name: _watch(version, len(batches), **each) for name, each in document["models"].items()
        }
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise ValueError(f"this state is damaged: {error}") from None
    return State(batches, models)
