"""A guaranteed threshold, or prediction sets, as versioned JSON."""

import json
import math
from dataclasses import astuple
from typing import Any

from caliblab.calibrators.base import Origin
from caliblab.data.arrays import Floats
from caliblab.data.checks import as_probabilities, check_count, check_range
from caliblab.data.matrix_checks import MAX_CLASSES, as_classes
from caliblab.data.scales import Scale
from caliblab.data.serial import plain
from caliblab.guarantees.rule import Guarantee
from caliblab.guarantees.sets import PredictionSets
from caliblab.io.saving.stored import fields_of, require, restored

RULE_FORMAT, SETS_FORMAT, VERSION = "caliblab-guarantee", "caliblab-sets", 1

AnyPromise = Guarantee | PredictionSets

_NUMBER_OR_NULL = float | None
_HEADER: dict[str, Any] = {
    "column": str,
    "scale": str,
    "score_centre": float,
    "score_spread": float,
    "percent_sign": bool,
    "rows": _NUMBER_OR_NULL,
    "date": str,
    "caliblab": str,
    "classes": tuple[str, ...],
}
_RULE: dict[str, Any] = {
    "measure": str,
    "target": float,
    "confidence": float,
    "answers": bool,
    "threshold": _NUMBER_OR_NULL,
    "negative_threshold": _NUMBER_OR_NULL,
    "share": float,
    "observed": _NUMBER_OR_NULL,
    "reason": str,
    "attainable": _NUMBER_OR_NULL,
    "rows_needed": _NUMBER_OR_NULL,
}
_SETS: dict[str, Any] = {"coverage": float, "by_class": bool, "thresholds": Floats}


def promise_json(promise: AnyPromise) -> str:
    """The text of a rule's file, or of the sets'."""
    if isinstance(promise, Guarantee):
        name, own = RULE_FORMAT, {key: getattr(promise, key) for key in _RULE}
    else:
        promise.check_fitted()
        values = promise.coverage, promise.by_class, promise.thresholds_
        name, own = SETS_FORMAT, dict(zip(_SETS, values, strict=True))
    origin = promise.origin_
    rows = None if origin.rows is None else round(origin.rows)
    header = origin.column, *astuple(origin.scale), rows, origin.date, origin.version
    document = {"format": name, "version": VERSION}
    document |= dict(zip(_HEADER, (*header, promise.classes_), strict=True)) | own
    lines = (f'  "{key}": {json.dumps(plain(value))}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def promise_from(document: dict[str, Any]) -> AnyPromise:
    """From a file's JSON object, whose format is one of the two, and whose numbers are floats."""
    name = document.pop("format")
    version = restored(document.pop("version", None), "version", float)
    if version > VERSION:
        raise ValueError(
            f"this file has format version {version:g}, and this caliblab reads up to version "
            f"{VERSION}: upgrade caliblab"
        )
    require(version == VERSION, f"version must be {VERSION}", version)
    own = fields_of(document, "the file", _HEADER | (_RULE if name == RULE_FORMAT else _SETS))
    column, *scale, rows, date, release, classes = (own.pop(key) for key in _HEADER)
    origin = Origin(column, Scale(*scale), rows=rows, date=date, version=release)
    if classes or name == SETS_FORMAT:
        check_count(len(as_classes(classes)), "the number of classes", 2, MAX_CLASSES)
    return (_rule if name == RULE_FORMAT else _sets)(own, classes, origin)


def _rule(own: dict[str, Any], classes: tuple[str, ...], origin: Origin) -> Guarantee:
    known = {key: value for key, value in own.items() if value is not None}
    rule = Guarantee(**known, classes_=classes, origin_=origin)
    low, high, *_ = (Scale() if classes else origin.scale).range
    for key in known.keys() & {"threshold", "negative_threshold"}:
        check_range(known[key], key, low, high)
    two_ends = rule.promised and rule.is_band
    negative = rule.negative_threshold
    require(math.isnan(negative) != two_ends, "a band, and no other rule, has two ends", negative)
    require(rule.answers or not classes, "a rule for many classes is about answers", rule.answers)
    return rule


def _sets(own: dict[str, Any], classes: tuple[str, ...], origin: Origin) -> PredictionSets:
    sets = PredictionSets(own["coverage"], own["by_class"])
    thresholds = as_probabilities(own["thresholds"], "thresholds")
    require(len(thresholds) == len(classes), "each class needs one threshold", len(thresholds))
    sets.classes_, sets.thresholds_, sets.origin_ = classes, thresholds, origin
    return sets
