"""Axes: a range of values, its ticks, and where along it a value falls."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Floats, sigmoid


def _tick_label(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}".replace("-", "−")
    return f"{value:z.6g}".replace("-", "−")


def _round_step(span: float, ticks: int) -> float:
    magnitude = 10.0 ** math.floor(math.log10(span / ticks))
    return next(m * magnitude for m in (1, 2, 2.5, 5, 10) if span / (m * magnitude) <= ticks + 1e-9)


class Drawn(NamedTuple):
    """An axis's title, and each tick's place along it with its label."""

    title: str
    ticks: tuple[tuple[float, str], ...]


class Axis:
    """A linear axis with at most `ticks` round steps. With `nice`, it grows to end on ticks."""

    def __init__(
        self,
        title: str,
        low: float = 0.0,
        high: float = 1.0,
        *,
        ticks: int = 5,
        nice: bool = False,
        spell: Callable[[float], str] = _tick_label,
    ) -> None:
        if not (math.isfinite(high - low) and high - low > 1e-12 * max(abs(low), 1e-200)):
            low = low if math.isfinite(low) else 0.0
            high = low + max(1.0, abs(low))
        step = _round_step(high - low, ticks)
        if nice:
            low, high = step * math.floor(low / step + 1e-9), step * math.ceil(high / step - 1e-9)
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        self.title, self.low, self.high = title, low, high
        self.ticks = {k * step: spell(k * step) for k in range(first, last + 1)}

    @cached_property
    def drawn(self) -> Drawn:
        places = self.fraction(np.array(list(self.ticks), float)).tolist()
        return Drawn(self.title, tuple(zip(places, self.ticks.values(), strict=True)))

    def fraction(self, values: Floats) -> Floats:
        """0 at the low end and 1 at the high end; values beyond them are held there."""
        return np.minimum(np.maximum((values - self.low) / (self.high - self.low), 0.0), 1.0)

    def spaced(self, count: int) -> Floats:
        """Values at equal distances along the axis, ends included."""
        return np.linspace(self.low, self.high, count)


class LogitAxis(Axis):
    """Probabilities by their log-odds, from 10^−`below` to 1 − 10^−`above`."""

    def __init__(self, title: str, below: int, above: int) -> None:
        self.title, self.low, self.high = title, 10.0**-below, 1 - 10.0**-above
        every = math.ceil((below + above) / 5)
        self.ticks = {0.5: ".5"}
        self.ticks |= {10.0**-k: _small(k) for k in range(every, below + 1, every)}
        self.ticks |= {1 - 10.0**-k: "." + "9" * k for k in range(every, above + 1, every)}

    def fraction(self, values: Floats) -> Floats:
        held = np.append(values.clip(self.low, self.high), [self.low, self.high])
        logit = np.log(held / (1 - held))
        fractions: Floats = (logit[:-2] - logit[-2]) / (logit[-1] - logit[-2])
        return fractions

    def spaced(self, count: int) -> Floats:
        low, high = (math.log(end / (1 - end)) for end in (self.low, self.high))
        return sigmoid(np.linspace(low, high, count))


def _small(digits: int) -> str:
    return f"1e−{digits}" if digits > 3 else "." + "0" * (digits - 1) + "1"


class LogAxis(Axis):
    """Ratios or small rates, by logarithm. It grows to end on 1, 2 or 5 times a power of 10."""

    def __init__(self, title: str, low: float, high: float) -> None:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 2)
        steps = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
        self.title, self.low = title, max(step for step in steps if step <= low)
        self.high = min(step for step in steps if step >= high and step > self.low)
        within = [step for step in steps if self.low <= step <= self.high]
        if len(within) > 6:
            within = [step for step in steps[::3] if step in within][:: math.ceil(len(within) / 15)]
        self.ticks = {step: _tick_label(step) for step in within}

    def fraction(self, values: Floats) -> Floats:
        risen: Floats = np.log(values.clip(self.low, self.high) / self.low)
        return risen / math.log(self.high / self.low)

    def spaced(self, count: int) -> Floats:
        return np.geomspace(self.low, self.high, count)


class NameAxis(Axis):
    """Named rows from the top down, at 0, 1, 2 and so on."""

    def __init__(self, title: str, names: Sequence[str]) -> None:
        self.title, self.low, self.high = title, -0.7, len(names) - 0.3
        self.ticks = dict(enumerate(names))

    def fraction(self, values: Floats) -> Floats:
        return 1 - super().fraction(values)
