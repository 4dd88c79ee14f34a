"""One language's systems, asked together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from irostereo.pan.authors import Author
from irostereo.progress import Advance, scaled
from irostereo.settings import Recipe
from irostereo.store import Array
from irostereo.systems import build_system
from irostereo.systems.base import Context, Facts, Slot, System
from irostereo.text.masking import mask
from irostereo.voting import member_name


@dataclass
class Voices:
    """What the members say about one author."""

    segments: dict[tuple[str, int], Array] = field(default_factory=dict)
    """Each member's segment probabilities, by its name and fold."""
    pushes: Array | None = None
    """[tweets, classes]: how far each tweet moves the vote, next to the author's other tweets."""

    def add_pushes(self, pushes: Array, weight: float) -> None:
        """Systems have their own units, so each is scaled to its weight in the vote."""
        centred = pushes - pushes.mean(axis=1, keepdims=True)
        centred = centred - centred.mean(axis=0)
        share = centred * weight / (np.abs(centred).sum() or 1)
        self.pushes = share if self.pushes is None else self.pushes + share


def masked(author: Author) -> Author:
    return replace(author, tweets=tuple(map(mask, author.tweets)))


@dataclass(frozen=True)
class Ensemble:
    recipe: Recipe
    systems: Mapping[str, System]

    @property
    def hardware(self) -> str:
        """That of the systems which use torch, if any do."""
        return max((system.hardware for system in self.systems.values()), key=len)

    def ask(
        self,
        authors: Sequence[Author],
        weights: Mapping[str, float],
        folds: Sequence[int],
        advance: Advance,
        explain: bool = False,
    ) -> list[Voices]:
        """Asks the members that `weights` names."""
        voices = [Voices() for _ in authors]
        for name, system in self.systems.items():
            names = {
                member: full_name
                for member in self.recipe.systems[name].members
                if (full_name := member_name(self.recipe, name, member)) in weights
            }
            if not names:
                continue
            slots = [Slot(member, fold) for fold in folds for member in names]
            judgements = system.probabilities(
                authors, slots, scaled(advance, len(names) / len(weights)), explain
            )
            for voice, (segments, pushes) in zip(voices, judgements, strict=True):
                voice.segments |= {
                    (names[slot.member], slot.fold): segments[slot] for slot in slots
                }
                if pushes is not None:
                    voice.add_pushes(pushes, sum(weights[one] for one in names.values()))
        return voices


def build_ensemble(
    recipe: Recipe, context: Context, facts: Mapping[str, Facts] | None = None
) -> Ensemble:
    """`context` has the language's folder. `facts` are those of a trained model's systems."""
    systems = {
        name: build_system(
            settings,
            replace(context, folder=context.folder / name, facts=facts[name] if facts else {}),
        )
        for name, settings in recipe.systems.items()
    }
    return Ensemble(recipe, systems)
