"""What a model says about one author, and how members' votes become that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from irostereo.classical.calibration import calibrated
from irostereo.data.authors import Author
from irostereo.data.truth import SEPARATOR
from irostereo.ensemble.voting import Vote, ballot, lead, tally
from irostereo.saved.manifest import Exit, Language
from irostereo.store import Array
from irostereo.systems.base import Outputs

EVIDENCE_TWEETS = 5
FULL_VOTE = "full vote"


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one author."""

    id: str
    lang: str
    labels: dict[str, str]
    """The value for each label column, such as `{"type": "I"}`."""
    probabilities: dict[str, float]
    """For each class. Under a hard vote, its share of the votes."""
    agreement: float
    """The share of members that chose the same class."""
    tweets: int
    too_short: bool
    """Whether the model was measured to do clearly worse on so few tweets."""
    tweets_for: tuple[str, ...] = ()
    """With `explain`, the tweets that speak most for the label, strongest first."""
    tweets_against: tuple[str, ...] = ()
    decided_by: str = FULL_VOTE
    """Or the name of the early exit that the author took."""

    @property
    def label(self) -> str:
        return SEPARATOR.join(self.labels.values())


@dataclass(frozen=True)
class Failure:
    """An author that could not be answered."""

    id: str
    message: str


@dataclass(frozen=True)
class Options:
    """Who votes and how, and whether evidence is wanted."""

    vote: Vote = "soft"
    fold: int | None = None
    members: Sequence[str] | None = None
    explain: bool = False
    early_exit: bool = False

    @property
    def is_calibrated(self) -> bool:
        """Temperatures were fitted for the recipe's own soft vote."""
        return self.vote == "soft" and self.members is None


def conclude(
    author: Author,
    outputs: Outputs,
    part: Language,
    weights: Mapping[str, float],
    options: Options,
    early: Exit | None = None,
) -> Prediction | None:
    """None if the `outputs` are those of an `early` exit, and not clear enough for it."""
    ballots = [ballot(segments, options.vote) for segments in outputs.segments.values()]
    shares = tally(ballots, [weights[name] for name, _ in outputs.segments])
    if early and lead(shares) <= early.threshold:
        return None
    if options.is_calibrated:
        temperature = early.temperature if early else part.temperature(len(author.tweets))
        shares = calibrated(shares, temperature)
    winner, *choices = part.task.decide(np.stack([shares, *ballots]))
    attributions = np.zeros(0) if outputs.attributions is None else outputs.attributions[:, winner]
    return Prediction(
        id=author.id,
        lang=str(author.lang),
        labels=dict(zip(part.task.columns, part.task.classes[winner], strict=True)),
        probabilities=dict(zip(part.task.class_names, shares.tolist(), strict=True)),
        agreement=float(np.mean(np.equal(choices, winner))),
        tweets=len(author.tweets),
        too_short=len(author.tweets) < part.enough_tweets,
        tweets_for=_strongest(author, attributions),
        tweets_against=_strongest(author, -attributions),
        decided_by=early.name if early else FULL_VOTE,
    )


def _strongest(author: Author, attributions: Array) -> tuple[str, ...]:
    order = np.argsort(-attributions, kind="stable")[:EVIDENCE_TWEETS]
    return tuple(dict.fromkeys(author.tweets[at] for at in order if attributions[at] > 1e-9))
