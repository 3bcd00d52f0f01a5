"""A fitted calibrator as versioned JSON.

A binary calibrator is stored as its constructor's arguments and the fitted attributes that its
class annotates (`map_: Steps` becomes "map"), so a new method needs no code here.
"""

import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from caliblab.arrays import Floats
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.maps import Curve, Floors, Steps
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.io.saving.output import StrPath, atomic_output
from caliblab.serial import plain

FORMAT, VERSION = "caliblab-calibrator", 1
MAX_BYTES = 16_000_000

AnyCalibrator = Calibrator | MatrixCalibrator


class Saved(NamedTuple):
    """A calibrator, and the score column that it was fitted on ("" if that is unknown)."""

    calibrator: AnyCalibrator
    column: str


def calibrator_json(calibrator: AnyCalibrator, column: str = "") -> str:
    """The calibrator's file. `column` names the score column that it was fitted on."""
    state = calibrator.to_dict() if isinstance(calibrator, MatrixCalibrator) else _state(calibrator)
    document = {"format": FORMAT, "version": VERSION, "column": str(column)} | state
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    _check_size(text)
    return text


def save_calibrator(calibrator: AnyCalibrator, path: StrPath, column: str = "") -> None:
    """Write a fitted calibrator to a JSON file, which `load_calibrator` restores exactly."""
    with atomic_output(path) as stream:
        stream.write(calibrator_json(calibrator, column).encode())


def parse_calibrator(text: str | bytes) -> AnyCalibrator:
    return _parse(text).calibrator


def load_calibrator(path: StrPath) -> AnyCalibrator:
    """The calibrator in a JSON file. The file is checked, and nothing in it is run."""
    return read_calibrator(path).calibrator


def read_calibrator(path: StrPath) -> Saved:
    with Path(path).open("rb") as stream:
        text = stream.read(MAX_BYTES + 1)
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f"cannot load {str(path)!r}: {error}") from None


def _fitted_types(kind: type[Calibrator]) -> dict[str, Any]:
    return {name[:-1]: hint for name, hint in get_type_hints(kind).items() if name.endswith("_")}


def _state(calibrator: Calibrator) -> dict[str, Any]:
    kind = type(calibrator)
    if kind not in CALIBRATORS.values():
        raise ValueError(f"only caliblab's own calibrators can be saved, got {kind.__name__}")
    if not hasattr(calibrator, "map_"):
        raise ValueError(f"{kind.__name__} must be fitted before it is saved")
    fitted = {key: getattr(calibrator, f"{key}_") for key in _fitted_types(kind)}
    state = {"method": kind.name, "arguments": calibrator.get_params(), "logits": None} | fitted
    return {key: plain(value) for key, value in state.items()}


def _check_size(text: str | bytes) -> None:
    if len(text) > MAX_BYTES:
        raise ValueError(f"a calibrator file may hold {MAX_BYTES:,} bytes, got more")


def _require(holds: object, rule: str, value: object) -> None:
    if not holds:
        raise ValueError(f"{rule}, got {value!r:.80}")


def _parse(text: str | bytes) -> Saved:
    _check_size(text)
    try:
        # Whole numbers are read as floats too, so that none is too large to convert later.
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"a calibrator file must be JSON: {error}") from None
    found = document.pop("format", None) if isinstance(document, dict) else None
    _require(found == FORMAT, f'a calibrator file must have "format": "{FORMAT}"', found)
    version, column = document.pop("version", None), document.pop("column", None)
    if isinstance(version, float) and version > VERSION:
        raise ValueError(
            f"this calibrator has format version {version:g}, and this caliblab reads up to "
            f"version {VERSION}: upgrade caliblab"
        )
    _require(isinstance(version, float) and version == VERSION, "version must be 1", version)
    _require(isinstance(column, str), "column must be text", column)
    method = document.get("method")
    methods = MATRIX_CALIBRATORS if "classes" in document else CALIBRATORS
    _require(method in list(methods), f"method must be one of {', '.join(methods)}", method)
    if "classes" not in document:
        return Saved(_restore(CALIBRATORS[method], document), column)
    try:
        calibrator = MATRIX_CALIBRATORS[method].from_dict(document)
    except ValueError as error:  # it can quote a value of any length
        raise ValueError(f"{error!s:.200}") from None
    _fields(document, "a calibrator", calibrator.to_dict())
    return Saved(calibrator, column)


def _restore(kind: type[Calibrator], state: dict[str, Any]) -> Calibrator:
    types = _fitted_types(kind)
    _fields(state, "a calibrator", ["method", "arguments", *types])
    arguments = state["arguments"]
    for name, value in _fields(arguments, "arguments", kind().get_params()).items():
        _require(value is None or _is_number(value), f"{name} must be a number or null", value)
    calibrator = kind(**arguments)
    logits = _value(state["logits"], "logits", bool, False)
    for key, hint in types.items():
        setattr(calibrator, f"{key}_", _value(state[key], key, hint, logits))
    try:
        calibrator.parameters()
    except ArithmeticError:
        raise ValueError(
            f"map must be one that {kind.name} can fit, got {state['map']!r:.80}"
        ) from None
    return calibrator


def _value(stored: Any, name: str, hint: Any, logits: bool) -> Any:
    if hint is Curve:
        return _curve(stored, name)
    if hint is Steps:
        return _steps(stored, name, logits)
    kind = "true or false" if hint is bool else "a finite number"
    fits = isinstance(stored, bool) if hint is bool else _is_number(stored)
    _require(fits, f"{name} must be {kind}", stored)
    return stored


def _fields(stored: Any, name: str, keys: Collection[str]) -> dict[str, Any]:
    _require(isinstance(stored, dict), f"{name} must be an object", stored)
    rule = f"{name} must have the keys {sorted(keys)}"
    _require(stored.keys() == set(keys), rule, sorted(stored))
    return dict(stored)


def _is_number(value: object) -> bool:
    return isinstance(value, float) and math.isfinite(value)


def _numbers(stored: Any, name: str, highest: float | None = None) -> Floats:
    """Finite numbers, which with `highest` lie from 0 to that."""
    fits = isinstance(stored, list) and stored and all(map(_is_number, stored))
    _require(fits, f"{name} must be finite numbers", stored)
    if highest is not None:
        for value in (min(stored), max(stored)):
            _require(0 <= value <= highest, f"{name} must lie from 0 to {highest:g}", value)
    return np.array(stored)


def _curve(stored: Any, name: str) -> Curve:
    _fields(stored, name, ["a", "b", "c", "floors"])
    floors = _fields(stored["floors"], "floors", ["at_zero", "at_one"])
    a, b, c = _numbers([stored[key] for key in "abc"], "a, b and c").tolist()
    _numbers(list(floors.values()), "floors", highest=0.25)
    return Curve(a, b, c, Floors(**floors))


def _steps(stored: Any, name: str, logits: bool) -> Steps:
    _fields(stored, name, ["starts", "values"])
    starts = _numbers(stored["starts"], "starts", highest=None if logits else 1)
    values = _numbers(stored["values"], "values", highest=1)
    _require(len(values) == len(starts), f"there must be {len(starts)} values", len(values))
    _require((starts[1:] > starts[:-1]).all(), "starts must rise", stored["starts"])
    return Steps(starts, values)
