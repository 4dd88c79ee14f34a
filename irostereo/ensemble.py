"""One language's systems, asked together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from irostereo.pan.authors import Author
from irostereo.progress import Advance, scaled
from irostereo.settings import Recipe
from irostereo.store import Array
from irostereo.systems.base import Slot, System
from irostereo.text.masking import mask
from irostereo.voting import member_name

Voices = dict[tuple[str, int], Array]
"""For one author, the segment probabilities of each member, by its name and fold."""


def masked(author: Author) -> Author:
    return replace(author, tweets=tuple(map(mask, author.tweets)))


@dataclass(frozen=True)
class Ensemble:
    recipe: Recipe
    systems: Mapping[str, System]

    def ask(
        self,
        authors: Sequence[Author],
        members: Iterable[str],
        folds: Sequence[int],
        advance: Advance,
    ) -> list[Voices]:
        wanted = set(members)
        voices: list[Voices] = [{} for _ in authors]
        for name, system in self.systems.items():
            names = {
                member: full_name
                for member in self.recipe.systems[name].members
                if (full_name := member_name(self.recipe, name, member)) in wanted
            }
            if not names:
                continue
            slots = [Slot(member, fold) for fold in folds for member in names]
            opinions = system.probabilities(
                authors, slots, scaled(advance, len(names) / len(wanted))
            )
            for voice, opinion in zip(voices, opinions, strict=True):
                voice.update({(names[slot.member], slot.fold): opinion[slot] for slot in slots})
        return voices
