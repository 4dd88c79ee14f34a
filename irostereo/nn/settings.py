"""Settings that several neural systems share."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from irostereo.data.settings import Settings


class Stage(Settings):
    """One run of the training loop."""

    optimizer: Literal["adamw", "adam"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    batch_size: PositiveInt = 16
    epochs: PositiveInt = 10
    schedule: Literal["linear", "plateau"] = "linear"
    warmup_epochs: NonNegativeFloat = 1.0
    select: Literal["last", "inner", "held_out"] = "last"
    patience: PositiveInt = 4
    tie_is_gain: bool = False
    full_rate_inputs: PositiveInt | Literal["all"] = "all"

    @model_validator(mode="after")
    def _plateau_needs_validation(self) -> Self:
        if self.schedule == "plateau" and self.select == "last":
            raise ValueError('the "plateau" schedule needs select = "inner" or "held_out"')
        return self


class Convolution(Settings):
    """A convolution over tokens, and its training."""

    filters: PositiveInt = 64
    width: PositiveInt = 36
    pooling: PositiveInt = 8
    training: Stage = Stage()


class EncoderSettings(Settings):
    """Which pretrained encoder, and how much of it."""

    encoder: Annotated[str, Field(min_length=1)]
    layers: PositiveInt | Literal["all"] = "all"
    frozen_layers: NonNegativeInt | Literal["all"] = 0
