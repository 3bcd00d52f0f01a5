"""Settle the outcome and the scores: go ahead with the best reading if it is plain, or else ask.

It is plain where the names and the values agree, and no other reading is as well named or better
borne out by the values.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from caliblab.data.arrays import ratio
from caliblab.data.checks import listed, quoted
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.classes import class_outcomes, one_hot_labels
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.evidence import STRONG, Evidence, evidence
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.proposals import Changes, Proposal, Proposer
from caliblab.io.columns.scale_doubts import described
from caliblab.io.columns.scores import best_named, why_not_a_model
from caliblab.io.columns.vocabulary import Claim, is_general, score_claim, words
from caliblab.io.errors import Answer, ReadError, question

# Outcomes are ranked on at most so many pairs of columns, which takes a few seconds.
_MOST_PAIRS = 2000
# The log-odds from which an outcome among features may be plain without a plain name.
_PLAIN = 4


def resolve(scan: Scan) -> Proposal:
    """The best reading. Raises a `ReadError` if there is none, or if it is not plain."""
    proposer, choices = Proposer(scan), scan.choices
    found = _ranked(scan, proposer) if proposer.scores else []
    if not found and (choices.y_true or not proposer.scores):
        message = f"No column plainly holds scores; the columns are {listed(scan.table.columns)}."
        raise ReadError(message, ["y_prob", "scale"], scan.table.columns)
    if not found:
        raise _no_outcome(proposer, found)
    best, *others = found
    among_features = bool(best.unjudged or proposer.features - {best.outcome})
    if among_features and not scan.table.joined and all(map(_seems_a_feature, found)):
        raise _no_outcome(proposer, found)

    used = replace(choices, **best.changes).named()
    unused = [column for column in proposer.own if column.name not in used and not choices.y_prob]
    broken = {column.name: why for column in unused if (why := why_not_a_model(column))}
    best = best._replace(unjudged={**best.unjudged, **broken})
    rivals = [each for each in others if _rivals(each, best)]
    if rivals or not _is_plain(best, among_features):
        raise _question(best, [best, *rivals])
    if best.doubts:
        raise _question(best, [])
    return best


def _ranked(scan: Scan, proposer: Proposer) -> list[Proposal]:
    """A reading for each possible outcome, the likeliest first."""
    columns, choices = scan.columns, scan.choices
    if choices.rows:
        return [Proposal({"y_prob": choices.y_prob or best_named(proposer.scores, choices)})]
    if choices.class_outcomes:
        return [_of_class_outcomes(scan, choices.class_outcomes, proposer, Claim.CERTAIN)]
    if choices.y_true:
        return list(filter(None, [proposer.of_column(columns[choices.y_true])]))
    each_class = class_outcomes(proposer.free, proposer.scores)
    names = set(scan.table.joined or columns) - {*each_class, *proposer.cuts}
    outcomes = _distinct_outcomes([column for column in proposer.free if column.name in names])
    most = max(3, _MOST_PAIRS // max(1, len(outcomes)))
    found = [each for column in outcomes if (each := proposer.of_column(column, most))]
    if each_class:
        found.append(_of_class_outcomes(scan, each_class, proposer, Claim.USUAL))
    fitted = [each.evidence for each in found if each.evidence.fits]
    found.sort(key=lambda each: 3 * STRONG * _is_outdone(each, fitted) - each.standing)
    if found and len(proposer.scores) > most and not found[0].classes:
        found[0] = proposer.of_column(columns[found[0].outcome]) or found[0]
    return found


def _is_outdone(proposal: Proposal, fitted: Sequence[Evidence]) -> bool:
    """Scores that fit another column have skill, so a lack of it cannot explain a missing link."""
    seen = proposal.evidence
    return not seen.linked and any(other.beats(seen) for other in fitted)


def _distinct_outcomes(free: Sequence[Profile]) -> list[Profile]:
    """Of any columns that divide the rows alike, only the best named."""
    claims = {c: c.as_outcome for c in free if c.as_outcome is not None}
    distinct: dict[object, Profile] = {}
    for c in sorted(claims, key=lambda c: (-claims[c], not c.span, "1" not in words(c.name))):
        division = frozenset((c.events == side).tobytes() for side in (0, 1))
        distinct.setdefault(division if c.sides and len(c.events) > 20 else c.name, c)
    return sorted(distinct.values(), key=lambda column: column.position)


def _of_class_outcomes(
    scan: Scan, names: tuple[str, ...], proposer: Proposer, claim: Claim
) -> Proposal:
    if not (found := proposer.of_classes(one_hot_labels(scan, names), proposer.scores)):
        message = f"Each of {listed(names)} needs a score column named for its class."
        raise ReadError(message, ["y_prob"])
    return found._replace(changes={**found.changes, "class_outcomes": names}, claim=claim)


def _seems_a_feature(one: Proposal) -> bool:
    """A broken model's outcome has only its name."""
    return one.standing < 0 and one.evidence.can_tell and one.claim < Claim.NAMED


def _rivals(other: Proposal, best: Proposal) -> bool:
    """Whether it is nearly as well named, or better borne out by the values."""
    return other.claim > best.claim - STRONG or other.evidence.fits > best.evidence.linked


def _is_plain(best: Proposal, among_features: bool) -> bool:
    """A plain name is enough. Any other needs the scores' support, the more so among features."""
    seen = best.evidence
    if best.claim >= Claim.NAMED:
        return True
    if not among_features:
        return bool(best.claim) or seen.linked or not seen.can_tell
    if not seen.can_tell:
        return bool(best.claim)
    if is_general(best.outcome):  # such a name is no help here
        best = best._replace(claim=Claim.NONE)
    return (seen.linked if best.claim == Claim.USUAL else seen.fits) and best.odds > _PLAIN


def _question(best: Proposal, outcomes: Sequence[Proposal]) -> ReadError:
    """About the doubts of the best reading and, unless there are none, the `outcomes` in doubt."""
    doubts = list(best.doubts)
    ways = [each.changes for each in outcomes[:4] or [best]]
    ways += [{**best.changes, **other} for others in best.doubts.values() for other in others]
    if outcomes:
        names = listed([each.outcome for each in outcomes], 5, "or")
        doubts.insert(0, f"The outcome may be {names}, but that is not plain.")
        ways = [{"y_true": None, **way} for way in ways]  # the choice in doubt comes first
    if broken := [name for name in best.unjudged if score_claim(name) == Claim.NAMED]:
        doubts.append(f"{quoted(broken[0])} is not judged, as {best.unjudged[broken[0]]}.")
    answers = [Answer(*each) for each in {_described(way): way for way in ways}.items()]
    return question(" ".join(doubts), answers, *(["labels"] if outcomes else []))


def _described(changes: Changes) -> str:
    """A reading in a few words."""
    choices = Choices(**changes)
    outcome = listed(choices.each("y_true") or choices.class_outcomes, 3)
    text = f"Judge the {described(changes)} against {outcome}"
    if choices.classes:
        text += f", for {listed(choices.classes, 6)} in that order"
    if choices.predicted:
        text += f", as the confidence in {quoted(choices.predicted)}"
    return text


def _no_outcome(proposer: Proposer, found: Sequence[Proposal]) -> ReadError:
    columns = proposer.table.columns
    if found:
        why = f"the scores are not like probabilities of {listed([p.outcome for p in found], 5)}"
    elif proposer.cuts:
        cut = quoted(proposer.cuts[0])
        why = f"{cut} equals the score cut at a threshold, as a prediction does"
    elif answers := _counts_on_offer(proposer):
        message = "No column holds an outcome. Is the table counted?"
        return question(message, answers, "y_true", "labels")
    else:
        why = f"the columns are {listed(columns)}"
    message = f"No column plainly holds the outcome: {why}. Choose it, or add a file of outcomes."
    return ReadError(message, ["y_true", "labels"], columns)


def _counts_on_offer(proposer: Proposer) -> list[Answer]:
    """Two columns of whole numbers, whose ratio the scores predict."""
    named = best_named(proposer.scores, proposer.choices)
    score = next(c for c in proposer.scores if c.name in named).probabilities("probability")
    whole = [c for c in proposer.free if c.span and c.span[0] >= 0 and not (c.graded or c.sides)]
    whole = [c for c in whole if c.name in proposer.features][:20]
    values = {c.name: c.contents.numbers()[c.rows] for c in whole}
    return [
        Answer(
            f"Each row counts {quoted(few)} out of {quoted(many)}", {"positives": few, "rows": many}
        )
        for few, many in permutations(values, 2)
        if not (values[few] > values[many]).any()
        and evidence(score, ratio(values[few], values[many])).correlation > 0.7
    ]
