"""From segment probabilities to one answer, by soft or hard voting."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from irostereo.errors import RecipeError
from irostereo.recipes.schema import Recipe
from irostereo.store import Array

Vote = Literal["soft", "hard"]
VOTES: tuple[Vote, ...] = ("soft", "hard")

# Small enough never to outweigh a vote; it only lets the probabilities settle a tie.
_TIE_BREAK = 1e-9


def ballot(segments: Array, vote: Vote) -> Array:
    """One member's vote on one author, from its [segments, classes] probabilities.

    Soft: their mean. Hard: all for the class that most segments chose.
    """
    mean = segments.mean(axis=0, dtype=np.float64)
    if vote == "soft":
        return np.asarray(mean)
    choices = np.bincount(segments.argmax(axis=1), minlength=len(mean))
    winner = np.eye(len(mean))[np.argmax(choices + _TIE_BREAK * mean)]
    return np.asarray((1 - _TIE_BREAK) * winner + _TIE_BREAK * mean)


def tally(ballots: Sequence[Array], weights: Sequence[float]) -> Array:
    return np.asarray(np.average(ballots, axis=0, weights=weights))


def lead(shares: Array) -> Array:
    """The log-odds of the likeliest class, for one row of shares or several."""
    best = np.clip(shares.max(axis=-1), _TIE_BREAK, 1 - _TIE_BREAK)
    return np.asarray(np.log(best / (1 - best)))


def member_name(recipe: Recipe, system: str, member: str) -> str:
    """`svm`, `cewf`, or `transformer.cewf` among several systems."""
    if member == "model":
        return system
    return member if len(recipe.systems) == 1 else f"{system}.{member}"


def member_weights(recipe: Recipe) -> dict[str, float]:
    """Each member's weight in a fold's vote. A system's members share the system's weight."""
    return {
        member_name(recipe, name, member): system.weight * weight / sum(system.members.values())
        for name, system in recipe.systems.items()
        for member, weight in system.members.items()
    }


def choose_members(weights: Mapping[str, float], wanted: Sequence[str] | None) -> dict[str, float]:
    """The voters: all that have a weight, or `wanted`, each `name` or `name=weight`."""
    if wanted is None:
        return {name: weight for name, weight in weights.items() if weight}
    lightest = min(weight for weight in weights.values() if weight)
    chosen: dict[str, float] = {}
    for item in wanted:
        name, _, number = (part.strip() for part in item.partition("="))
        matches = [
            member
            for member in weights
            if member == name or (member.startswith(f"{name}.") and weights[member])
        ] or [member for member in weights if member.endswith(f".{name}")]
        if not matches:
            raise RecipeError(f"no member {name!r}; the model has {', '.join(weights)}")
        # Asking for a member that normally has no vote gives it one.
        shares = {member: weights[member] or lightest for member in matches}
        scale = _weight(number, item) / sum(shares.values()) if number else 1
        chosen |= {member: share * scale for member, share in shares.items()}
    if not chosen or 0 < sum("=" in item for item in wanted) < len(wanted):
        raise RecipeError("name at least one member, and give a weight to all of them or to none")
    return chosen


def _weight(text: str, item: str) -> float:
    try:
        if 0 < (weight := float(text)) < np.inf:
            return weight
    except ValueError:
        pass
    raise RecipeError(f"{item}: a member's weight must be a number above 0")
