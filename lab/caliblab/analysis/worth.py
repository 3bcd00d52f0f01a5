"""What the repair saves: at the user's costs and, until there are any, at others."""

import math
from itertools import groupby

from caliblab.analysis.settings import Costs
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.data import spelling
from caliblab.data.memo import memo
from caliblab.uncertainty.interval import Interval

# What a miss may cost, in false alarms.
RATIOS = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0


def saving_of(study: Study, costs: Costs) -> Interval:
    change = study.cost_delta(study.repair, costs)
    return Interval(0.0 - change.estimate, 0.0 - change.high, 0.0 - change.low)


@memo
def paying_ratios(study: Study) -> tuple[float, ...]:
    """Those of `RATIOS` at which the repair clearly saves. Many classes have no such ratio."""
    if study.task is Task.MULTICLASS:
        return ()
    return tuple(ratio for ratio in RATIOS if saving_of(study, Costs(1.0, ratio)).low > 0)


def _ratios_sentence(paying: tuple[float, ...]) -> str:
    if not paying:
        return "No ratio of costs shows a clear saving on these rows."
    runs = [list(run) for pays, run in groupby(RATIOS, lambda ratio: ratio in paying) if pays]
    spans = [f"{run[0]:g}" + f" to {run[-1]:g}" * (len(run) > 1) for run in runs]
    listing = ", or ".join(filter(None, [", ".join(spans[:-1]), spans[-1]]))
    return f"It clearly pays where a miss costs {listing} times a false alarm."


def saving_sentence(saving: Interval, opening: str = "At your costs") -> str:
    if saving.estimate == 0:
        return f"{opening} it saves nothing."
    per_100 = f"{spelling.cost(saving.estimate)} per 100 decisions"
    if math.isnan(saving.low):
        return f"{opening} the saving is {per_100}, on too few events to be sure."
    per_100 += f" (95% interval {spelling.span(saving.low, saving.high, spelling.cost)})."
    if saving.low > 0:
        return f"{opening} it saves {per_100}"
    effect = "costs more than the raw scores" if saving.high < 0 else "makes no clear difference"
    return f"{opening} it {effect}: the saving is {per_100}"


def worth_sentences(study: Study, costs: Costs) -> list[str]:
    saving, many = saving_of(study, costs), study.task is Task.MULTICLASS
    assumed = "every mistake costs 1" if many else f"a miss costs {costs.fn:g} false alarms"
    sentences = [
        saving_sentence(saving, f"Assuming that {assumed}," if costs.assumed else "At your costs")
    ]
    # A large fault can be harmless at one threshold, which should not be read as harmless.
    if not many and not study.cost_columns and (costs.assumed or not saving.low > 0):
        sentences.append(_ratios_sentence(paying_ratios(study)))
    return sentences
