"""Old names, until their last users have moved."""

from caliblab.analysis.models import Analysis as analysis_of
from caliblab.predictions import AnyPredictions

__all__ = ["AnyPredictions", "analysis_of"]
