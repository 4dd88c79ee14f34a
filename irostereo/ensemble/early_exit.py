"""Fixes, from held-out votes, when cheap evidence is clear enough to stand for the full vote."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irostereo.classical.calibration import fit_temperature, to_logits
from irostereo.data.task import Task
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.voting import choose_members, lead, member_weights
from irostereo.recipes.schema import Recipe
from irostereo.saved.manifest import EarlyExit, Exit, Language
from irostereo.store import Array

# With fewer held-out authors, one disagreement in 200 could go unnoticed.
FEWEST_AUTHORS = 200
# The surest disagreement that was seen is unlikely to be the surest that there is.
_SAFETY = 1.25
# Even where none was seen, an exit needs this share of the median lead.
_LEAST_LEAD = 0.5
_SECOND_SHARE = 1 / 3
# In usual lengths. A timeline's start is no random sample, so its error stops falling.
_LONGEST_TRUSTED = 4


class _Candidate(NamedTuple):
    name: str
    members: list[str] | None
    share: float
    shares: Array


def fit_thresholds(leads: Sequence[Array], agrees: Sequence[Array]) -> list[float]:
    """For each exit in turn, a lead above that of every author left whom it would get wrong."""
    left = np.ones(len(leads[0]), dtype=bool)
    thresholds = []
    for ahead, same in zip(leads, agrees, strict=True):
        surest_mistake = ahead[left & ~same].max(initial=0)
        thresholds.append(float(max(_SAFETY * surest_mistake, _LEAST_LEAD * np.median(ahead))))
        left &= ahead <= thresholds[-1]
    return thresholds


def plan_exits(
    recipe: Recipe, task: Task, whole: HeldOut, cut: HeldOut | None, share: float
) -> EarlyExit | None:
    """`cut` has the same authors as `whole`, judged on the first `share` of their tweets."""
    weights = member_weights(recipe)
    voters = choose_members(weights, None)
    cheap = [name for name, system in recipe.systems.items() if system.is_cheap]
    if len(whole.truth) < FEWEST_AUTHORS or voters.keys() <= set(cheap):
        return None
    candidates = []
    if cheap:
        shares = whole.shares(choose_members(weights, cheap))
        candidates.append(_Candidate("+".join(cheap), cheap, 1, shares))
    if cut:
        candidates.append(_Candidate("sample", None, share, cut.own_shares(recipe)))
    if not candidates:
        return None

    answers = whole.answers(task, whole.own_shares(recipe))
    leads = np.array([lead(candidate.shares) for candidate in candidates])
    agrees = np.array(
        [whole.answers(task, candidate.shares) == answers for candidate in candidates]
    )
    # What is reported comes from thresholds that were fitted on the other authors.
    early, changed = np.zeros((2, len(answers)), dtype=bool)
    for inside in whole.parts():
        limits = fit_thresholds(list(leads[:, ~inside]), list(agrees[:, ~inside]))
        for ahead, same, limit in zip(leads, agrees, limits, strict=True):
            stops = inside & ~early & (ahead > limit)
            early, changed = early | stops, changed | (stops & ~same)
    exits = [
        Exit(
            name=candidate.name,
            members=candidate.members,
            share=candidate.share,
            threshold=threshold,
            temperature=fit_temperature(to_logits(candidate.shares), whole.truth),
        )
        for candidate, threshold in zip(
            candidates, fit_thresholds(list(leads), list(agrees)), strict=True
        )
    ]
    return EarlyExit(exits=exits, decided=float(early.mean()), same=float(1 - changed.mean()))


def exits_of(part: Language) -> list[Exit]:
    """Where the vote is a mean over tweets, a small sample is followed by a larger one."""
    exits = part.early_exit.exits if part.early_exit else []
    if exits and _averages_tweets(part) and 2 * exits[0].share < _SECOND_SHARE:
        return [*exits, exits[0].model_copy(update={"share": _SECOND_SHARE})]
    return exits


def may_exit(part: Language, tweets: int) -> bool:
    """The thresholds do not hold for a timeline far shorter than those that they came from."""
    return 2 * tweets >= part.lengths[-1].tweets


def for_length(part: Language, early: Exit, tweets: int) -> Exit:
    """The threshold for a mean over tweets follows the standard error of the sample's mean."""
    if not (part.early_exit and _averages_tweets(part)):
        return early
    fitted, usual = part.early_exit.exits[0], part.lengths[-1].tweets
    variance = (1 / early.share - 1) / min(tweets, _LONGEST_TRUSTED * usual)
    threshold = fitted.threshold * math.sqrt(variance / ((1 / fitted.share - 1) / usual))
    temperature = part.temperature(math.ceil(early.share * tweets))
    return early.model_copy(update={"threshold": threshold, "temperature": temperature})


def _averages_tweets(part: Language) -> bool:
    return all(system.averages_tweets for system in part.recipe.systems.values())
