"""The settings of the irony system."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from irostereo.data.external import ExternalData
from irostereo.data.settings import Share
from irostereo.data.task import Task
from irostereo.errors import RecipeError
from irostereo.nn.settings import Stage
from irostereo.systems.settings import EncoderSystemSettings, Metadata, Space, stage_space


class IronySettings(EncoderSystemSettings):
    """An encoder tuned on single texts, and for each fold a threshold on an author's mean score."""

    averages_tweets = True
    statistics = ("ironic_share",)

    kind: Literal["irony"]
    positive_label: str = "I"
    frozen_layers: NonNegativeInt = 0
    rank: PositiveInt = 64
    max_tokens: Annotated[int, Field(ge=8)] = 64
    texts_per_file: PositiveInt = 3500
    everyday_tweets: NonNegativeInt = 3500
    label_smoothing: Share = 0.05
    training: Stage = Stage(learning_rate=5e-5, batch_size=32, epochs=2, warmup_epochs=0.12)
    false_alarms: Annotated[float, Field(gt=0, lt=1)] = 0.05
    prior_tweets: NonNegativeFloat = 3.0

    @model_validator(mode="after")
    def _epochs_are_fixed(self) -> Self:
        if self.training.select != "last":
            raise ValueError('the training of this system needs select = "last"')
        return self

    def authors_per_pass(self) -> int:
        return 32

    def search_space(self) -> Space:
        return stage_space("training", self.training)

    def for_data(self, task: Task, external: ExternalData | None) -> Self:
        if not external or len(task.classes) != 2 or self.positive_label not in task.class_names:
            raise RecipeError(
                "an irony system needs --external, two classes, and positive_label set to the "
                f"ironic one of {', '.join(task.class_names)}"
            )
        return self

    def card_lines(self, metadata: Metadata) -> list[str]:
        return [
            *super().card_lines(metadata),
            f"An author is {self.positive_label} if the mean irony score of its distinct tweets is "
            f"above a threshold that at least {1 - self.false_alarms:.0%} of the "
            "sincere training authors stay under. The "
            "probability is 0.5 at that threshold, and is calibrated for equal numbers of the "
            "two classes; it is not the share of ironic tweets",
        ]
