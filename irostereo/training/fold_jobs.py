"""The steps of a cross-validation. This is the work of one process, or of one Ray worker."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from irostereo.data.sampling import evenly_spaced
from irostereo.ensemble.members import Ensemble
from irostereo.errors import ClusterError
from irostereo.progress import Advance, scaled, unreported
from irostereo.recipes.schema import Recipe
from irostereo.saved.workspace import Workspace
from irostereo.store import Array
from irostereo.systems.base import Context, Needs, Outputs, Slot, System
from irostereo.systems.settings import Metadata
from irostereo.training.corpus import Corpus

_SAMPLED = 16


class FoldMember(NamedTuple):
    """One member of one system, in one fold."""

    system: str
    slot: Slot


class Scoring(NamedTuple):
    """A request for members' votes on held-out authors."""

    fold: int
    members: Mapping[str, float]
    chosen: Array
    """Which of the fold's held-out authors."""
    tweets: int | None


@dataclass
class FoldJobs:
    """Each job is given to whichever worker is free; they share only the workspace."""

    lang: str
    corpus: Corpus
    recipe: Recipe
    context: Context
    workspace: Workspace

    def __post_init__(self) -> None:
        self._prepared: set[str] = set()

    @cached_property
    def ensemble(self) -> Ensemble:
        """With what pre-training recorded, so only for the jobs that come after it."""
        names = self.recipe.systems
        return self._build({name: self.workspace.recall(self.shared_step(name)) for name in names})

    def shared_step(self, system: str) -> str:
        return f"{self.lang}-{system}-shared"

    def step(self, member: FoldMember) -> str:
        return f"{self.lang}-{member.system}-{member.slot.member}-{member.slot.fold}"

    def pretrain(self, job: tuple[str, Metadata], advance: Advance) -> None:
        name, checked = job
        if self.workspace.recall(self.shared_step(name)) is None:
            metadata = checked | self._build({}).systems[name].pretrain(advance)
            self.workspace.record(self.shared_step(name), metadata)

    def needs(self, name: str, advance: Advance) -> Needs | None:
        authors = self.corpus.data.authors
        return self.ensemble.systems[name].needs(evenly_spaced(authors, _SAMPLED), len(authors))

    def prepare(self, name: str, advance: Advance) -> None:
        self._prepared.add(name)
        self.ensemble.systems[name].prepare(self.corpus.data.authors, advance)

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

    def score(self, job: Scoring, advance: Advance) -> list[Outputs]:
        authors = self.corpus.split(job.fold).held_out.where(job.chosen).authors
        # So that every worker reads a timeline's start in the same way.
        for name in self.recipe.systems:
            self._system(name)
        cut = [replace(author, tweets=author.tweets[: job.tweets]) for author in authors]
        return self.ensemble.probabilities(cut, job.members, [job.fold], advance)

    def _build(self, metadata: Mapping[str, Metadata]) -> Ensemble:
        if self.workspace.recall("run") is None:
            raise ClusterError(
                f"{self.workspace.model.parent.parent}: a Ray worker cannot see this folder; put "
                "it on a file system that all nodes have at the same path"
            )
        return Ensemble(self.recipe, self.context, metadata)

    def _system(self, name: str) -> System:
        # What is slow about preparing is on disk by now, if another worker did it first.
        if name not in self._prepared:
            self.prepare(name, unreported)
        return self.ensemble.systems[name]
