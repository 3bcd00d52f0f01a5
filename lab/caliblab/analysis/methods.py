"""The names of the ways to treat a model's scores: as they are, or through a repair."""

from caliblab.calibrators import CALIBRATORS

RAW = "raw"
BLEND = "blend"
DEFAULT_METHODS: tuple[str, ...] = (RAW, "temperature", "isotonic")
ALL_METHODS: tuple[str, ...] = tuple(dict.fromkeys((*DEFAULT_METHODS, BLEND, *CALIBRATORS)))


def label_of(method: str) -> str:
    return "Raw" if method == RAW else CALIBRATORS[method].label
