"""Can I trust this classifier's probabilities, what repairs them, and what is that worth?"""

from importlib import import_module

__version__ = "0.3.0"

# Each name loads on first use, so that the page and the commands pay only for what they run.
# `__init__.pyi` repeats the list for editors and type checkers.
_PUBLIC = {
    "analysis.settings": "Settings",
    "api": "Report analyze",
    "calibrators.beta": "Beta",
    "calibrators.blend": "Blend",
    "calibrators.by_group": "BlendByGroup",
    "calibrators.by_label": "BlendByLabel",
    "calibrators.by_segment": "BlendBySegment",
    "calibrators.matrix.blend": "MatrixBlend",
    "calibrators.isotonic": "Isotonic",
    "calibrators.platt": "Platt",
    "calibrators.prior_shift": "PriorShift",
    "calibrators.temperature": "Temperature",
    "calibrators.venn_abers": "VennAbers",
    "data.scales": "Scale",
    "decisions.benefit": "net_benefit",
    "decisions.capacity": "capacity_threshold",
    "decisions.cost": "decide",
    "decisions.diagram": "murphy_diagram",
    "decisions.referral": "refer",
    "io.saving.calibrator_file": "load_calibrator save_calibrator",
    "gate": "check",
    "guarantees.rule": "Guarantee",
    "guarantees.sets": "PredictionSets",
    "guarantees.threshold": "guarantee",
    "io.export": "calibrator_code",
    "measures.aggregation": "IndicatorMatrix",
    "measures.inference": "infer_properties",
    "measures.registry": "get_measure register_measure verify_inference",
    "measures.thresholds": "best_threshold",
    "metrics.ambiguity": (
        "compute_AAF1 compute_AAMass compute_AAPR f1_threshold get_interval interval_width"
    ),
    "metrics.ambiguity_spread": "ambiguity_profile mean_entropy mean_margin",
    "metrics.binned": "ece mce reliability_table",
    "metrics.corp": "corp",
    "metrics.line": "calibration_line",
    "metrics.scores": "auc brier_score log_loss murphy",
    "metrics.smooth": "smooth_ece",
    "monitor": "Monitor",
    "multiclass.decisions": "multiclass_decide",
    "calibrators.matrix.isotonic": "OneVsRestIsotonic",
    "multiclass.scores": "multiclass_scores top_label",
    "calibrators.matrix.temperature": "SoftmaxTemperature",
    "segments.search": "find_segments",
    "uncertainty.bins": "wilson",
    "uncertainty.omnibus": "calibration_test",
    "uncertainty.spiegelhalter": "spiegelhalter",
    "uncertainty.summary": "compare intervals",
    "analysis.validate": "validate",
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'caliblab' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"caliblab.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
