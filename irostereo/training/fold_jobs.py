"""The steps of a cross-validation. This is the work of one process, or of one Ray worker."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from irostereo.ensemble.members import Ensemble, Voices, build_ensemble
from irostereo.errors import ClusterError
from irostereo.progress import Advance, scaled, unreported
from irostereo.recipes.schema import Recipe
from irostereo.store import Array
from irostereo.systems.base import Context, Metadata, Slot, System
from irostereo.training.corpus import Corpus
from irostereo.training.workspace import Workspace


class FoldMember(NamedTuple):
    system: str
    slot: Slot


class Scoring(NamedTuple):
    fold: int
    members: Mapping[str, float]
    chosen: Array
    """Which of the fold's held-out authors."""
    tweets: int | None


@dataclass
class FoldJobs:
    lang: str
    corpus: Corpus
    recipe: Recipe
    context: Context
    workspace: Workspace

    def __post_init__(self) -> None:
        self._prepared: set[str] = set()

    @cached_property
    def ensemble(self) -> Ensemble:
        if self.workspace.recall("run") is None:
            raise ClusterError(
                f"{self.workspace.model.parent.parent}: a Ray worker cannot see this folder; put "
                "it on a file system that all nodes have at the same path"
            )
        return build_ensemble(self.recipe, self.context)

    def step(self, member: FoldMember) -> str:
        return f"{self.lang}-{member.system}-{member.slot.member}-{member.slot.fold}"

    def prepare(self, name: str, advance: Advance) -> Metadata:
        self._prepared.add(name)
        return self.ensemble.systems[name].prepare(self.corpus.data.authors, advance)

    def fit(self, chain: Sequence[FoldMember], advance: Advance) -> None:
        """Records each member as it is finished, so that no crash can cost more than one."""
        for member in chain:
            if self.workspace.recall(self.step(member)) is not None:
                continue
            system, started = self._system(member.system), time.monotonic()
            split = self.corpus.split(member.slot.fold)
            epochs = system.fit(member.slot, split, scaled(advance, 1 / len(chain)))
            result = {"epochs": epochs, "seconds": time.monotonic() - started}
            self.workspace.record(self.step(member), result)

    def score(self, job: Scoring, advance: Advance) -> list[Voices]:
        authors = self.corpus.split(job.fold).held_out.where(job.chosen).authors
        cut = [replace(author, tweets=author.tweets[: job.tweets]) for author in authors]
        return self.ensemble.ask(cut, job.members, [job.fold], advance)

    def _system(self, name: str) -> System:
        # What is slow about preparing is on disk by now, if another worker did it first.
        if name not in self._prepared:
            self.prepare(name, unreported)
        return self.ensemble.systems[name]
