"""Every member's votes on the authors that it did not train on, and the scores made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from irostereo.classical.calibration import calibrated, fit_temperature, to_logits
from irostereo.classical.splits import stratified_parts
from irostereo.data.measures import accuracy, calibration_error, roc_auc
from irostereo.data.task import Task
from irostereo.ensemble.fitted_vote import fit_vote, pooled
from irostereo.ensemble.voting import VOTES, Vote, ballot, choose_members, member_weights, tally
from irostereo.errors import ModelError
from irostereo.recipes.schema import Recipe
from irostereo.saved.manifest import (
    HELD_OUT_FILE,
    FittedVote,
    FoldScores,
    HeldOutScores,
    Length,
    Validation,
)
from irostereo.store import Array, Arrays, nest, read_arrays, section, write_arrays
from irostereo.systems.base import Outputs, Slot


@dataclass(frozen=True)
class HeldOut:
    """One row for each author. It holds no ids."""

    truth: Array
    fold: Array
    ballots: dict[Vote, Arrays]
    fitted: Array | None = None
    """A fitted vote's probabilities, each by weights that other authors decided."""

    @classmethod
    def collect(cls, truth: Array, fold: Array, outputs: Sequence[Outputs]) -> Self:
        ballots = {
            vote: {
                name: np.stack(
                    [
                        ballot(author.segments[Slot(name, at)], vote)
                        for author, at in zip(outputs, fold, strict=True)
                    ]
                )
                for name, _ in outputs[0].segments
            }
            for vote in VOTES
        }
        return cls(truth, fold, ballots)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (path := folder / HELD_OUT_FILE).exists():
            raise ModelError(
                f"{path}: missing. Shipped models leave it out, as it holds a label for each "
                "author; train the recipe yourself to get it"
            )
        arrays = read_arrays(path)
        ballots = {vote: section(arrays, vote) for vote in VOTES}
        return cls(arrays["truth"], arrays["fold"], ballots, arrays.get("fitted"))

    def write(self, folder: Path, **beside: Array) -> None:
        """`beside` is what else must stay behind when the model is shared."""
        arrays = {"truth": self.truth, "fold": self.fold, **beside}
        arrays |= {} if self.fitted is None else {"fitted": self.fitted}
        for vote, ballots in self.ballots.items():
            arrays |= nest(vote, ballots)
        write_arrays(folder / HELD_OUT_FILE, arrays)

    def shares(self, weights: Mapping[str, float], vote: Vote = "soft") -> Array:
        return tally([self.ballots[vote][name] for name in weights], list(weights.values()))

    def own_shares(self, recipe: Recipe) -> Array:
        """The model's own soft vote."""
        if self.fitted is None:
            return self.shares(choose_members(member_weights(recipe), None))
        return self.fitted

    def fit_vote(self, task: Task, recipe: Recipe) -> FittedVote:
        voters = choose_members(member_weights(recipe), None)
        return fit_vote(task, self.ballots["soft"], self.truth, voters)

    def cross_fitted(self, task: Task, recipe: Recipe, whole: Self, places: Array) -> Self:
        """With the `fitted` vote. These authors are those at `places` in `whole`, whose other
        parts fit their weights."""
        fitted = np.zeros((len(self.truth), len(task.classes)))
        for inside in whole.parts():
            vote = whole.where(~inside).fit_vote(task, recipe)
            fitted[inside[places]] = pooled(vote, task, self.where(inside[places]).ballots["soft"])
        return replace(self, fitted=fitted)

    def where(self, chosen: Array) -> Self:
        ballots = {
            vote: {name: rows[chosen] for name, rows in by_member.items()}
            for vote, by_member in self.ballots.items()
        }
        fitted = None if self.fitted is None else self.fitted[chosen]
        return type(self)(self.truth[chosen], self.fold[chosen], ballots, fitted)

    def parts(self) -> list[Array]:
        """Masks for fitting on some authors and measuring on others: the folds, or two halves."""
        part_of = self.fold if self.fold.any() else stratified_parts(self.truth, 2, seed=0)
        return [part_of == part for part in np.unique(part_of)]

    def cross_calibrated(self, shares: Array) -> Array:
        """Each author's probabilities under a temperature that was fitted on other authors."""
        result = shares.copy()
        for inside in self.parts():
            if (others := ~inside).any():
                temperature = fit_temperature(to_logits(shares[others]), self.truth[others])
                result[~others] = calibrated(shares[~others], temperature)
        return result

    def answers(self, task: Task, shares: Array) -> Array:
        """As in prediction, the soft vote is decided from its calibrated probabilities."""
        return task.decide(self.cross_calibrated(shares))

    def confidence(self, task: Task, shares: Array) -> tuple[Array, Array]:
        """The calibrated probability of each answer, and whether it is right."""
        probabilities = self.cross_calibrated(shares)
        answers = task.decide(probabilities)
        return probabilities[np.arange(len(answers)), answers], answers == self.truth

    def at_length(self, tweets: int, task: Task, recipe: Recipe) -> Length:
        shares = self.own_shares(recipe)
        score = task.score(self.truth, self.answers(task, shares))
        return Length(
            tweets=tweets, score=score, temperature=fit_temperature(to_logits(shares), self.truth)
        )

    def scores(self, task: Task, recipe: Recipe, validation: Validation) -> HeldOutScores:
        weights = member_weights(recipe)
        voters = choose_members(weights, None)
        shares = self.own_shares(recipe)
        answers = self.answers(task, shares)
        plain = recipe.for_plain_votes(task)
        present = np.unique(self.truth)
        return HeldOutScores(
            validation=validation,
            authors=len(answers),
            members={
                name: self._fold_scores(task, plain.decide(self.ballots["soft"][name]))
                for name in weights
            },
            ensemble=self._fold_scores(task, answers),
            hard_vote=self._fold_scores(task, plain.decide(self.shares(voters, "hard"))),
            column_accuracy={
                name: accuracy(values[self.truth], values[answers])
                for name, values in zip(task.columns, np.array(task.classes).T, strict=True)
            },
            auc=float(
                np.mean([roc_auc(self.truth == label, shares[:, label]) for label in present])
            ),
            calibration_error=calibration_error(*self.confidence(task, shares)),
        )

    def _fold_scores(self, task: Task, answers: Array) -> FoldScores:
        folds = [self.fold == fold for fold in np.unique(self.fold)]
        return FoldScores(
            folds=[task.score(self.truth[inside], answers[inside]) for inside in folds],
            overall=task.score(self.truth, answers),
            accuracy=accuracy(self.truth, answers),
        )
