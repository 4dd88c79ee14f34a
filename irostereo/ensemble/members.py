"""One language's systems, asked together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from irostereo.data.authors import Author
from irostereo.ensemble.voting import member_name, tally
from irostereo.progress import Advance, scaled
from irostereo.recipes.schema import Recipe
from irostereo.store import Array
from irostereo.systems.base import REFIT, Context, Outputs, Slot
from irostereo.systems.registry import build_system
from irostereo.systems.settings import Metadata
from irostereo.text.masking import mask


def masked(author: Author) -> Author:
    return replace(author, tweets=tuple(map(mask, author.tweets)))


class Ensemble:
    """`context` has the language's folder, and `metadata` what each system has recorded."""

    def __init__(self, recipe: Recipe, context: Context, metadata: Mapping[str, Metadata]) -> None:
        self._recipe = recipe
        self.systems = {
            name: build_system(
                settings,
                replace(context, folder=context.folder / name, metadata=metadata.get(name, {})),
            )
            for name, settings in recipe.systems.items()
        }

    @property
    def hardware(self) -> str:
        """That of the systems which use torch, if any do."""
        return max((system.hardware for system in self.systems.values()), key=len)

    def probabilities(
        self,
        authors: Sequence[Author],
        weights: Mapping[str, float],
        folds: Sequence[int],
        advance: Advance,
        explain: bool = False,
        refits: bool = False,
    ) -> list[Outputs]:
        """Asks the members that `weights` names. Their slots come back under those names.

        With `refits`, a member that was refitted on all authors answers for each of its folds.
        """
        by_system, system_weights = [], []
        for name, system in self.systems.items():
            names = {
                member: full_name
                for member in self._recipe.systems[name].members
                if (full_name := member_name(self._recipe, name, member)) in weights
            }
            if not names:
                continue
            is_refitted = refits and self._recipe.systems[name].refit
            slots = {
                Slot(names[member], fold): Slot(member, REFIT if is_refitted else fold)
                for fold in folds
                for member in names
            }
            asked = list(dict.fromkeys(slots.values()))
            share = scaled(advance, len(names) / len(weights))
            by_system.append(
                [
                    outputs._replace(
                        segments={named: outputs.segments[slot] for named, slot in slots.items()}
                    )
                    for outputs in system.probabilities(authors, asked, share, explain)
                ]
            )
            system_weights.append(sum(weights[full_name] for full_name in names.values()))
        return [_merged(outputs, system_weights) for outputs in zip(*by_system, strict=True)]

    def embed(self, authors: Sequence[Author], advance: Advance) -> Array:
        """By the weightiest member of the weightiest system, in the first fold."""
        name, system = max(self._recipe.systems.items(), key=lambda pair: pair[1].weight)
        member = max(system.members, key=system.members.__getitem__)
        return self.systems[name].embed(authors, Slot(member, 0), advance)


def _merged(systems: Sequence[Outputs], weights: Sequence[float]) -> Outputs:
    segments = {slot: rows for outputs in systems for slot, rows in outputs.segments.items()}
    attributions = [
        weight * _normalised(outputs.attributions)
        for outputs, weight in zip(systems, weights, strict=True)
        if outputs.attributions is not None
    ]
    scored = [
        (outputs.tweets, weight)
        for outputs, weight in zip(systems, weights, strict=True)
        if outputs.tweets is not None
    ]
    return Outputs(
        segments,
        np.sum(attributions, axis=0) if attributions else None,
        tally(*zip(*scored, strict=True)) if scored else None,
        {name: value for outputs in systems for name, value in outputs.statistics.items()},
    )


def _normalised(attributions: Array) -> Array:
    """Against the other classes and the author's other tweets, and free of the system's unit."""
    centred = attributions - attributions.mean(axis=1, keepdims=True)
    centred = centred - centred.mean(axis=0)
    return np.asarray(centred / (np.abs(centred).sum() or 1))
