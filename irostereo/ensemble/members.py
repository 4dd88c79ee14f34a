"""One language's systems, asked together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from irostereo.data.authors import Author
from irostereo.ensemble.voting import member_name
from irostereo.progress import Advance, scaled
from irostereo.recipes.schema import Recipe
from irostereo.store import Array
from irostereo.systems import build_system
from irostereo.systems.base import Context, Metadata, Slot, System
from irostereo.text.masking import mask


@dataclass
class Voices:
    """What the members say about one author."""

    segments: dict[tuple[str, int], Array] = field(default_factory=dict)
    """Each member's segment probabilities, by its name and fold."""
    attributions: Array | None = None
    """[tweets, classes]: how far each tweet moves the vote, next to the author's other tweets."""

    def add_attributions(self, attributions: Array, weight: float) -> None:
        """Systems have their own units, so each is scaled to its weight in the vote."""
        centred = attributions - attributions.mean(axis=1, keepdims=True)
        centred = centred - centred.mean(axis=0)
        share = centred * weight / (np.abs(centred).sum() or 1)
        self.attributions = share if self.attributions is None else self.attributions + share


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
            outputs = system.probabilities(
                authors, slots, scaled(advance, len(names) / len(weights)), explain
            )
            for voice, (segments, attributions) in zip(voices, outputs, strict=True):
                voice.segments |= {
                    (names[slot.member], slot.fold): segments[slot] for slot in slots
                }
                if attributions is not None:
                    voice.add_attributions(
                        attributions, sum(weights[one] for one in names.values())
                    )
        return voices


def build_ensemble(
    recipe: Recipe, context: Context, metadata: Mapping[str, Metadata] | None = None
) -> Ensemble:
    """`context` has the language's folder. `metadata` are those of a trained model's systems."""
    systems = {
        name: build_system(
            settings,
            replace(
                context, folder=context.folder / name, metadata=metadata[name] if metadata else {}
            ),
        )
        for name, settings in recipe.systems.items()
    }
    return Ensemble(recipe, systems)
