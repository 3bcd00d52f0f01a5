"""Can I trust this classifier's probabilities, what repairs them, and what is that worth?"""

from importlib import import_module

# Each name loads on first use, so that the page and the commands pay only for what they run.
# `__init__.pyi` repeats the list for editors and type checkers.
_PUBLIC = {
    "api": "Report analyze",
    "calibrators.beta": "Beta",
    "calibrators.isotonic": "Isotonic",
    "calibrators.platt": "Platt",
    "calibrators.prior_shift": "PriorShift",
    "calibrators.temperature": "Temperature",
    "calibrators.venn_abers": "VennAbers",
    "decisions.benefit": "net_benefit",
    "decisions.cost": "decide",
    "io.calibrator_file": "load_calibrator save_calibrator",
    "measures.aggregation": "IndicatorMatrix",
    "measures.inference": "infer_properties",
    "measures.registry": "register_measure verify_inference",
    "metrics.ambiguity": "compute_AAF1 compute_AAMass compute_AAPR get_interval interval_width",
    "metrics.binned": "ece mce reliability_table",
    "metrics.corp": "corp",
    "metrics.line": "calibration_line",
    "metrics.scores": "auc brier_score log_loss murphy",
    "metrics.smooth": "smooth_ece",
    "uncertainty.kuiper": "calibration_test",
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'caliblab' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"caliblab.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
