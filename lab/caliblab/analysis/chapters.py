"""Which chapters a written report has. The JSON report always holds everything."""

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import ALL_CHAPTERS, SPECS, WRITTEN_CHAPTERS, Settings

_OF_COLUMNS = {"classes", "models", "validation", "groups", "segments", "time"}
# With many labels, all other chapters and settings are about the chosen one.
OF_ALL_LABELS = {"overview", "labels", "method"}
_OF_NO_ONE_LABEL = {"seed", "since", "bins", "binning", "axis"}


def chosen_chapters(analysis: Analysis, settings: Settings) -> tuple[str, ...]:
    """Those that were named, in reading order. A writer skips any that the rows cannot fill.

    By default they are the usual ones, the method, and any whose settings were changed.
    """
    wanted = set(WRITTEN_CHAPTERS if ALL_CHAPTERS in settings.chapters else settings.chapters)
    if not wanted:
        changed = [name for name in SPECS if getattr(settings, name) != SPECS[name].default]
        wanted = {SPECS[name].metadata.get("chapter", "") for name in (*changed, *settings.given)}
        wanted |= OF_ALL_LABELS
        if not analysis.has_labels or settings.model or settings.given - _OF_NO_ONE_LABEL:
            wanted |= _OF_COLUMNS
        if not analysis.study(settings.model).costs(settings).assumed:
            wanted.add("decision")
        if analysis.predictions.source.default_model:  # an example, which compares the repairs
            wanted |= {"scores", "decision"}
    return tuple(name for name in WRITTEN_CHAPTERS if name in wanted and suits(name, analysis))


def suits(chapter: str, analysis: Analysis) -> bool:
    """Most chapters judge the raw scores as probabilities, which a rating is not."""
    return analysis.has_probabilities or chapter in ("overview", "thresholds", "method")
