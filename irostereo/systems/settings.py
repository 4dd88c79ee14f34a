"""What generic code needs to know of a system without building it."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeFloat, model_validator

from irostereo.data.external import ExternalData
from irostereo.data.settings import Settings
from irostereo.data.task import Task
from irostereo.nn.settings import EncoderSettings, Stage

Metadata = dict[str, str | float]
"""What a system wants kept in the manifest, such as its encoder's revision."""


@dataclass(frozen=True)
class Range:
    """The real numbers that a search draws a setting from."""

    low: float
    high: float
    logarithmic: bool

    @classmethod
    def around(cls, value: float) -> Self:
        return cls(value / 5, value * 5, logarithmic=True)


Space = dict[str, Range | list[Any]]
"""A range or the choices for each key that is searched."""


def stage_space(key: str, stage: Stage) -> Space:
    sizes = sorted({max(1, stage.batch_size // 2), stage.batch_size, 2 * stage.batch_size})
    return {f"{key}.learning_rate": Range.around(stage.learning_rate), f"{key}.batch_size": sizes}


class SystemSettings(Settings):
    """What every system has: its weight in the vote, and its members' weights within that."""

    known_members: ClassVar[tuple[str, ...]] = ("model",)
    is_cheap: ClassVar[bool] = False
    """Whether it needs only milliseconds of one CPU core for an author."""
    uses_external: ClassVar[bool] = False
    """Whether it can learn from single labelled texts."""
    scores_tweets: ClassVar[bool] = False
    """Whether it has probabilities for single tweets."""
    averages_tweets: ClassVar[bool] = False
    """Whether it judges an author by the mean of its tweets' scores."""
    statistics: ClassVar[tuple[str, ...]] = ()
    """The names of what it measures of an author, beside the probabilities."""

    weight: NonNegativeFloat = 1.0
    members: dict[str, NonNegativeFloat] = {"model": 1.0}
    refit: bool | Literal["dev"] = False
    non_english: dict[str, Any] = {}

    @model_validator(mode="after")
    def _members_exist(self) -> Self:
        for member in self.members.keys() - set(self.known_members):
            raise ValueError(f"no member {member!r}; there are {', '.join(self.known_members)}")
        if not any(self.members.values()):
            raise ValueError("at least one member needs a weight above 0")
        if self.refit and any(stage.select == "held_out" for stage in self.stages()):
            raise ValueError('a refit holds nobody out, so it cannot have select = "held_out"')
        return self

    def chains(self) -> list[list[str]]:
        """The members, in groups that train independently. In one, each builds on those before."""
        return [[member for member in self.known_members if member in self.members]]

    def authors_per_pass(self) -> int:
        """How many authors it likes to be asked about at once."""
        return 1

    def stages(self) -> list[Stage]:
        """The training runs that could look at held-out authors."""
        return []

    def flattens_probabilities(self) -> bool:
        """Whether its losses draw its probabilities towards even shares."""
        return False

    def adapts(self) -> bool:
        """Whether it learns from the unlabelled text of a second distribution."""
        return False

    def search_space(self) -> Space:
        """Its most telling settings, for a search that names none."""
        return {}

    def for_data(self, task: Task, external: ExternalData | None) -> Self:
        """The settings as they apply to this data. Raises if it cannot be trained on."""
        return self

    def for_corpus(self, authors: int, has_dev: bool) -> Self:
        """The settings as they apply to so many authors, split into folds or by a dev set."""
        return self.model_copy(update={"refit": has_dev}) if self.refit == "dev" else self

    def downloads(self, metadata: Metadata) -> list[str]:
        """The hub models that prediction needs beside the model's own files."""
        return []

    def card_lines(self, metadata: Metadata) -> list[str]:
        """What the model card says of it, beyond its members and their scores."""
        return []


class EncoderSystemSettings(SystemSettings, EncoderSettings):
    """A system on a pretrained encoder, which `irostereo.nn.encoder_store` keeps for it."""

    uses_external = True
    scores_tweets = True

    def downloads(self, metadata: Metadata) -> list[str]:
        return [str(metadata["encoder"])] if metadata.get("encoder_in") == "hub" else []

    def card_lines(self, metadata: Metadata) -> list[str]:
        lines = [f"Encoder: {self.layers} layers of {metadata['encoder']}"]
        if "external_test_f1" in metadata:
            lines.append(
                f"Pre-trained model on the external test set: F1 {metadata['external_test_f1']}, "
                f"accuracy {metadata['external_test_accuracy']}"
            )
        return lines
