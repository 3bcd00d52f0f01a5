"""A report made step by step, so that a terminal can show how far it has come."""

from caliblab.analysis.dispatch import AnyPredictions, analysis_of
from caliblab.analysis.settings import Settings
from caliblab.api import Report, report_on
from caliblab.cli.reading import progress_bar


def report_with_progress(predictions: AnyPredictions, settings: Settings) -> Report:
    analysis = analysis_of(predictions, settings.seed)
    with progress_bar("Analysing") as progress:
        if progress:
            for done, name in enumerate(analysis.names):
                study = analysis.study(name)
                for step, method in enumerate(study.methods, 1):
                    study.unbinned_scores(method)  # remembered for the report
                    progress((done + step / (len(study.methods) + 1)) / len(analysis.names))
        return report_on(analysis, settings)
