"""The contract between a system and the code that trains, runs and votes with its members."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np

from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author
from irostereo.data.external import ExternalData, LabelledText
from irostereo.data.measures import accuracy, class_figures
from irostereo.data.task import Task
from irostereo.nn.settings import Stage
from irostereo.progress import Advance, Epoch
from irostereo.store import Array, derived_seed
from irostereo.systems.settings import Metadata

_INNER_PARTS = 6

REFIT = -2
"""As a fold: the one that holds nobody out, and is trained after the scores' folds."""


class Slot(NamedTuple):
    """One trained member: which, and for which fold."""

    member: str
    fold: int


class Outputs(NamedTuple):
    """What members say about one author."""

    segments: dict[Slot, Array]
    """Each member's [segments, classes] probabilities; one row if it judges the author whole."""
    attributions: Array | None = None
    """If asked for, [tweets, classes]: how much each tweet speaks for each class, in any unit."""
    tweets: Array | None = None
    """With those, from a system that `scores_tweets`: each tweet's own probabilities."""
    statistics: Mapping[str, float] = {}

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """From the outputs for a timeline's consecutive parts."""
        segments = {
            slot: np.concatenate([part.segments[slot] for part in parts])
            for slot in parts[0].segments
        }
        attributions = [part.attributions for part in parts if part.attributions is not None]
        return cls(segments, np.concatenate(attributions) if attributions else None)


class Cues(NamedTuple):
    """Things of one kind that a system looks for in a timeline, such as words."""

    kind: str
    texts: Sequence[str]
    effects: Array
    """[cues, classes]: how much each speaks for each class, in any unit."""
    authors: Array
    """How many of the given authors show each."""


class Needs(NamedTuple):
    """Roughly what training a system takes, beside what any Python process does."""

    memory: float
    disk: float
    """In bytes, like `memory`."""
    reading_seconds: float = 0


@dataclass(frozen=True)
class Context:
    """Where a system keeps its members, and what it is being used for."""

    mode: Literal["train", "predict"]
    """In training the same authors are read again and again, so systems keep what they can."""
    folder: Path
    task: Task
    seed: int
    device: str
    metadata: Metadata = field(default_factory=dict)
    """What the system's `check` and `pretrain` returned. Those two are called without it."""
    cache: Path | None = None
    shares_cache: bool = False
    """Whether many fits read the same authors, so that even quick work is worth caching."""
    external: ExternalData | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    """What one system has prepared, for another of its ensemble that reads in the same way."""

    def file(self, slot: Slot) -> Path:
        fold = "refit" if slot.fold == REFIT else f"fold{slot.fold}"
        return self.folder / f"{fold}-{slot.member}.safetensors"

    def seed_for(self, *purpose: object) -> int:
        """Each member has a seed of its own, so a resumed run trains the same model."""
        return derived_seed(self.seed, *purpose)


@dataclass(frozen=True)
class Labelled:
    """Authors with their classes."""

    authors: list[Author]
    truth: Array
    """Class numbers."""

    @property
    def median_tweets(self) -> int:
        return int(np.median([len(author.tweets) for author in self.authors]))

    def where(self, chosen: Array) -> Self:
        return type(self)([self.authors[at] for at in np.flatnonzero(chosen)], self.truth[chosen])


@dataclass(frozen=True)
class Split:
    """One fold's authors."""

    train: Labelled
    held_out: Labelled
    unlabelled: Sequence[Author] = ()
    """Authors from the distribution that the model is meant for, if that is another."""

    def for_stage(self, stage: Stage, seed: int) -> tuple[Labelled, Labelled | None]:
        """The authors to train on, and those that pick the epoch. Systems ask for no others."""
        if stage.select == "last":
            return self.train, None
        if stage.select == "held_out":
            return self.train, self.held_out if self.held_out.authors else None
        inner = stratified_parts(self.train.truth, _INNER_PARTS, seed) == 0
        return self.train.where(~inner), self.train.where(inner)


def validator(
    task: Task, validation: Labelled | None, segments: Callable[[Author], Array]
) -> Callable[[], float] | None:
    """Scores the soft vote over each author's [segments, classes] probabilities."""
    if validation is None:
        return None

    def validate() -> float:
        votes = np.stack([segments(author).mean(axis=0) for author in validation.authors])
        return task.score(validation.truth, task.decide(votes))

    return validate


def external_figures(test: Sequence[LabelledText], answers: Array) -> Metadata:
    """How a pre-trained model did on the external test set."""
    truth = np.array([ironic for _, ironic in test])
    return {
        "external_test_f1": round(class_figures(truth, answers, 1).f1, 4),
        "external_test_accuracy": round(accuracy(truth, answers), 4),
    }


class System(Protocol):
    """A family of members. It is built from its settings and a `Context`, and keeps its members
    in the context's folder: `fit` saves one, and `probabilities` loads those it is asked for."""

    @property
    def hardware(self) -> str:
        """Where it runs, for the log."""

    def check(self) -> Metadata:
        """Fail now on whatever would stop training later."""
        return {}

    def pretrain(self, advance: Advance) -> Metadata:
        """Train and save what all folds share. It runs once, and sees no author."""
        return {}

    def needs(self, sample: Sequence[Author], authors: int) -> Needs | None:
        """For so many `authors` like the sampled ones. None, if it cannot tell."""
        return None

    def prepare(self, authors: Sequence[Author], advance: Advance) -> None:
        """Read ahead what every fold will ask for. It sees no label, and may be repeated."""
        return

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        """Train one member and save it."""

    def probabilities(
        self,
        authors: Sequence[Author],
        slots: Sequence[Slot],
        advance: Advance,
        explain: bool = False,
    ) -> list[Outputs]:
        """One `Outputs` for each author, which the other authors have no influence on."""

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        """[authors, features]: what the member makes of each author before it classifies."""

    def cues(
        self, authors: Sequence[Author], slots: Sequence[Slot], advance: Advance
    ) -> list[Cues]:
        """What the members weigh in these authors. Nothing, if their features have no names."""
        return []


class SingleAuthorSystem(System):
    """A system that gains nothing from being asked about many authors at once."""

    @abstractmethod
    def outputs(self, author: Author, slots: Sequence[Slot], explain: bool) -> Outputs: ...

    def _map(
        self, work: Callable[[Author], Outputs], authors: Sequence[Author]
    ) -> Iterator[Outputs]:
        return map(work, authors)

    def probabilities(
        self,
        authors: Sequence[Author],
        slots: Sequence[Slot],
        advance: Advance,
        explain: bool = False,
    ) -> list[Outputs]:
        outputs = []
        for judged in self._map(lambda author: self.outputs(author, slots, explain), authors):
            outputs.append(judged)
            advance(1 / len(authors))
        return outputs
