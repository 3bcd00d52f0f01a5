"""How each interval of the validation table was made, in words that a paper can cite."""

from caliblab.analysis.study import Study
from caliblab.uncertainty.curve_errors import DRAWS
from caliblab.variance.sample_size import class_sizes, too_few

_SCORE = "score intervals above and below, joined by MOVER (Zou and Donner, 2008)"
_CURVES = f"{DRAWS} curves drawn around the spline fit, the lower end by inverting a test"
# The intervals that allow for the estimation of the weights for censoring.
_RESCALED = "observed_risk", "oe_ratio", "brier", "scaled_brier", "auc"


def _plain_methods(study: Study) -> dict[str, str]:
    oe = "delta method on the log"
    if too_few(*class_sizes(study.raw)):
        oe = "Jeffreys interval of the rate, over the mean probability"
    wald = "Wald, with the larger of the model-based and the sandwich (HC0) variance"
    if study.raw.squares:
        wald = "Wald, with the sandwich (HC0) variance"
    risk = {"observed_risk": "Jeffreys interval at the effective sample size"}
    return {
        **(risk if study.given.cohort else {}),
        "oe_ratio": oe,
        **dict.fromkeys(("calibration_intercept", "calibration_slope"), wald),
        **dict.fromkeys(("ici", "e50", "e90"), _CURVES),
        "brier": f"each row's loss, with {_SCORE}",
        "scaled_brier": f"each row's influence on the ratio, with {_SCORE}",
        "auc": f"DeLong's influences, with {_SCORE}",
        "net_benefit": "Poisson score intervals of the counts, joined by MOVER",
    }


def _is_censored(study: Study) -> bool:
    return bool(study.given.cohort and study.given.cohort.exits.lost.any())


def interval_methods(study: Study) -> dict[str, str]:
    """By the measure's name in a `Validation`."""
    methods = {}
    for key, method in _plain_methods(study).items():
        parts = [method[0].upper() + method[1:]]
        if study.raw.clusters:
            parts.append("widened for clusters by the jackknife, with Student's t")
        if _is_censored(study):
            estimated = key in _RESCALED and not study.too_few_reason
            parts.append(f"censoring weights taken as {'estimated' if estimated else 'known'}")
        methods[key] = "; ".join(parts)
    return methods
