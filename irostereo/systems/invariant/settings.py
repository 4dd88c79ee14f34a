"""The settings of Fagni and Tesconi's system."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from irostereo.data.settings import Settings, Share
from irostereo.nn.settings import Stage
from irostereo.systems.settings import Range, Space, SystemSettings


class WordVectors(Settings):
    """A word2vec file, or how to train vectors without one."""

    file: str = ""
    limit: PositiveInt = 300_000
    size: PositiveInt = 128
    epochs: PositiveInt = 5
    min_count: PositiveInt = 3
    whiten: bool = False


class UserEncoder(Settings):
    """The paper's base user encoder, BUE."""

    filters: PositiveInt = 512
    width: PositiveInt = 10
    size: PositiveInt = 512
    dropout: Share = 0.5
    input_dropout: Share = 0.3
    sampled_tweets: PositiveInt = 40
    skip: Annotated[float, Field(ge=0, lt=1)] = 0.0
    training: Stage = Stage(optimizer="adam", learning_rate=5e-4, batch_size=32, epochs=12)


class InvariantSettings(SystemSettings):
    """Fagni and Tesconi (2019): user vectors, masked against shift, and an SVM."""

    known_members = tuple(
        f"{encoding}-{user}"
        for encoding in ("w2v", "w2v-syn", "w2v-syn-chars")
        for user in ("bue", "due", "masked")
    )

    kind: Literal["invariant"]
    members: dict[str, NonNegativeFloat] = {"w2v-syn-masked": 1.0}
    word_vectors: WordVectors = WordVectors()
    tweet_training: Stage = Stage(
        optimizer="adam", learning_rate=3e-3, batch_size=256, epochs=2, warmup_epochs=0.1
    )
    tweets_per_author: PositiveInt | Literal["all"] = "all"
    bue: UserEncoder = UserEncoder()
    due: Stage = Stage(optimizer="adam", learning_rate=1e-3, batch_size=32, epochs=20)
    threshold: Annotated[float, Field(gt=0.5, le=1)] = 0.65
    c: PositiveFloat = 0.1
    gamma: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _epochs_are_fixed(self) -> Self:
        if any(
            stage.select != "last" for stage in (self.tweet_training, self.bue.training, self.due)
        ):
            raise ValueError('the stages of this system need select = "last"')
        return self

    def adapts(self) -> bool:
        return any(not member.endswith("-bue") for member in self.members)

    def flattens_probabilities(self) -> bool:
        # An author unlike all training ones gets margins near the SVM's biases.
        return True

    def search_space(self) -> Space:
        return {
            "threshold": Range(0.6, 0.75, logarithmic=False),
            "c": Range.around(self.c),
            "gamma": Range.around(self.gamma),
        }
