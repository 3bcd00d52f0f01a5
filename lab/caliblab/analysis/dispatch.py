"""The analysis that suits a set of predictions."""

from typing import TYPE_CHECKING, TypeAlias

from caliblab.analysis.binary.models import Analysis
from caliblab.predictions import MulticlassPredictions, Predictions

if TYPE_CHECKING:
    from caliblab.analysis.multiclass.models import MulticlassAnalysis

AnyPredictions: TypeAlias = Predictions | MulticlassPredictions
AnyAnalysis: TypeAlias = "Analysis | MulticlassAnalysis"


def analysis_of(predictions: AnyPredictions, seed: int) -> AnyAnalysis:
    if isinstance(predictions, Predictions):
        return Analysis(predictions, seed)
    from caliblab.analysis.multiclass.models import (
        MulticlassAnalysis,  # not on the page's way to start
    )

    return MulticlassAnalysis(predictions, seed)
