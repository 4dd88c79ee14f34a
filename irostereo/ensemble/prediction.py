"""What a model says about one author, and how members' votes become that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from irostereo.classical.calibration import calibrated
from irostereo.data.authors import Author
from irostereo.data.truth import SEPARATOR
from irostereo.ensemble.fitted_vote import pooled
from irostereo.ensemble.members import masked
from irostereo.ensemble.voting import Vote, ballot, lead, tally
from irostereo.saved.manifest import Exit, Language, Members
from irostereo.store import Array
from irostereo.systems.base import Outputs
from irostereo.text.timelines import without_copied_rows, without_retweets, worded

EVIDENCE_TWEETS = 5
FULL_VOTE = "full vote"


@dataclass(frozen=True, repr=False)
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
    distinct_tweets: int = 0
    """How many different tweets with words the model read: the length that `too_short` means."""
    retweets_left_out: int = 0
    statistics: dict[str, float] = field(default_factory=dict)
    """What the model measures beside the probabilities, such as `ironic_share`."""
    tweet_scores: tuple[tuple[str, dict[str, float]], ...] = ()
    """If asked for, each tweet that was read, with its probability for each class."""
    evidence_scores: dict[str, dict[str, float]] = field(default_factory=dict)
    """The same for `tweets_for` and `tweets_against`, where the model scores single tweets."""

    @property
    def label(self) -> str:
        return SEPARATOR.join(self.labels.values())

    def __repr__(self) -> str:
        shares = ", ".join(f"{name!r}: {share:.3f}" for name, share in self.probabilities.items())
        shown = ("too_short", "truth", "tweets_for")
        remarks = "".join(
            f", {name}={value!r}" for name in shown if (value := vars(self).get(name))
        )
        return (
            f"Prediction(id={self.id!r}, label={self.label!r}, probabilities={{{shares}}}{remarks})"
        )


@dataclass(frozen=True, repr=False)
class ScoredAuthor(Prediction):
    """An author of a training set, answered by members that did not train on it."""

    truth: str | None = None
    """None for an author without a label."""
    fold: int | None = None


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
    tweet_scores: bool = False

    @property
    def is_calibrated(self) -> bool:
        """Temperatures were fitted for the recipe's own soft vote."""
        return self.vote == "soft" and self.members is None


@dataclass(frozen=True)
class Timeline:
    """An author as one language's ensemble reads it."""

    author: Author
    tweets: tuple[str, ...]
    retweets_left_out: int
    length: int

    @classmethod
    def read(cls, author: Author, part: Members) -> Self:
        own = author.tweets if part.retweets else without_retweets(author.tweets, part.masked)
        tweets = without_copied_rows(own) if part.recipe.copied_rows == "undo" else own
        return cls(author, tweets, len(author.tweets) - len(own), len(worded(tweets)))

    def for_members(self, part: Members, share: float = 1) -> Author:
        """The first `share` of it. An author with nothing but retweets is one blank tweet."""
        tweets = self.tweets[: math.ceil(share * len(self.tweets))] or ("",)
        author = replace(self.author, tweets=tweets)
        return masked(author) if part.masked else author


def vote_shares(outputs: Outputs, weights: Mapping[str, float], vote: Vote) -> Array:
    ballots = [ballot(segments, vote) for segments in outputs.segments.values()]
    return tally(ballots, [weights.get(slot.member, 0) for slot in outputs.segments])


def conclude(
    timeline: Timeline,
    outputs: Outputs,
    part: Language,
    weights: Mapping[str, float],
    options: Options,
    early: Exit | None = None,
) -> Prediction | None:
    """None if the `outputs` are those of an `early` exit, and not clear enough for it."""
    task = part.task
    if part.vote and options.is_calibrated and not (early and early.members):
        by_member = {name: vote_shares(outputs, {name: 1}, "soft")[None] for name in weights}
        shares = pooled(part.vote, task, by_member)[0]
    else:
        shares = vote_shares(outputs, weights, options.vote)
    if early and lead(shares) <= early.threshold:
        return None
    if options.is_calibrated:
        temperature = early.temperature if early else part.temperature(max(timeline.length, 1))
        shares = calibrated(shares, temperature)
    ballots = [ballot(segments, options.vote) for segments in outputs.segments.values()]
    plain = part.recipe.for_plain_votes(task)
    (winner,) = (task if options.is_calibrated else plain).decide(shares[None])
    choices = plain.decide(np.stack(ballots))
    if not timeline.length:
        # PAN wants a label for every author, so the vote still gives one.
        shares = np.full_like(shares, 1 / len(shares))

    def by_class(row: Array) -> dict[str, float]:
        return dict(zip(task.class_names, row.tolist(), strict=True))

    attributions = np.zeros(0)
    if options.explain and timeline.length and outputs.attributions is not None:
        attributions = outputs.attributions[:, winner]
    tweets_for, tweets_against = (
        _strongest(timeline.tweets, sign * attributions) for sign in (1, -1)
    )
    scored = (
        {} if outputs.tweets is None else dict(zip(timeline.tweets, outputs.tweets, strict=False))
    )
    return Prediction(
        id=timeline.author.id,
        lang=str(timeline.author.lang),
        labels=dict(zip(task.columns, task.classes[winner], strict=True)),
        probabilities=by_class(shares),
        agreement=float(np.mean(np.equal(choices, winner))),
        tweets=len(timeline.author.tweets) - timeline.retweets_left_out,
        too_short=timeline.length < part.enough_tweets,
        tweets_for=tweets_for,
        tweets_against=tweets_against,
        decided_by=early.name if early else FULL_VOTE,
        distinct_tweets=timeline.length,
        retweets_left_out=timeline.retweets_left_out,
        statistics=dict(outputs.statistics),
        tweet_scores=tuple(
            (tweet, by_class(scored[tweet]))
            for tweet in (timeline.author.tweets if options.tweet_scores else ())
            if tweet in scored
        ),
        evidence_scores={
            tweet: by_class(scored[tweet]) for tweet in (*tweets_for, *tweets_against) if scored
        },
    )


def _strongest(tweets: Sequence[str], attributions: Array) -> tuple[str, ...]:
    order = np.argsort(-attributions, kind="stable")
    return tuple(dict.fromkeys(tweets[at] for at in order if attributions[at] > 1e-9))[
        :EVIDENCE_TWEETS
    ]
