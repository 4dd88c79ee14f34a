"""The settings of Yu et al.'s ensemble."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from irostereo.data.external import ExternalData
from irostereo.data.settings import Settings, Share
from irostereo.data.task import Task
from irostereo.errors import RecipeError
from irostereo.nn.settings import Convolution, Stage
from irostereo.systems.settings import EncoderSystemSettings, Space, stage_space
from irostereo.text.schemes import Scheme
from irostereo.text.segments import Segments

LOSSES = ("ce", "focal", "cewf")


class EmbeddingConvolution(Convolution):
    """The paper's CONV member."""

    hidden_layers: PositiveInt = 4
    projection: PositiveInt = 2048
    dropout: Share = 0.5
    overlap: NonNegativeInt = 64
    solo_epochs: NonNegativeInt = 2
    standardise: bool = False
    tokens: PositiveInt | Literal["all"] = "all"
    corpus_tokens: PositiveInt | Literal["all"] = "all"


class External(Settings):
    """Pre-training on single labelled texts."""

    expected: bool = False
    positive_label: str = ""
    rank: PositiveInt | Literal["all"] = "all"
    training: Stage = Stage(learning_rate=1e-5, epochs=3, warmup_epochs=0.3)


class TransformerSettings(EncoderSystemSettings):
    """Yu, Boenninghoff and Kolossa (2022): a classifier for each loss, and a CNN."""

    known_members = (*LOSSES, "conv", "svm", "ext")

    kind: Literal["transformer"]
    members: dict[str, NonNegativeFloat] = {"ce": 1.0, "focal": 1.0, "cewf": 1.0, "conv": 3.0}
    scheme: Scheme = "scheme2"
    head: Literal["first_token", "pooled"] = "first_token"
    head_size: PositiveInt | Literal["encoder"] = "encoder"
    keep_head: bool = False
    dropout: Share = 0.1
    gamma: NonNegativeFloat = 5.0
    steepness: NonNegativeFloat = 4.0
    label_smoothing: Share = 0.0
    segments: Segments = Segments()
    shuffle_tweets: bool = False
    training: Stage = Stage()
    select_by: Literal["soft", "hard"] = "soft"
    conv: EmbeddingConvolution = EmbeddingConvolution()
    external: External = External()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        for reader in ("conv", "svm"):
            if reader in self.members and "cewf" not in self.members:
                raise ValueError(
                    f"{reader} reads the cewf member; list cewf too, with weight 0 if you like"
                )
        if "conv" in self.members and self.conv.overlap >= self.segments.length:
            raise ValueError("conv.overlap must be less than segments.length")
        if self.head == "first_token" and self.segments.encode == "tweet":
            raise ValueError('segments.encode = "tweet" needs head = "pooled"')
        if self.external.training.select == "held_out":
            raise ValueError('external.training.select must be "last" or "inner"')
        return self

    @property
    def shuffles_before_cutting(self) -> bool:
        return self.shuffle_tweets and self.segments.encode == "segment"

    def chains(self) -> list[list[str]]:
        # `ext` is the pre-trained model, which no fold trains.
        chains = (["ce"], ["focal"], ["cewf", "conv", "svm"])
        return [
            kept for chain in chains if (kept := [name for name in chain if name in self.members])
        ]

    def authors_per_pass(self) -> int:
        # Enough to keep each core busy. Tuned layers may have to be loaded again for each pass.
        return 32 if self.frozen_layers in ("all", self.layers) else 256

    def flattens_probabilities(self) -> bool:
        return bool(self.label_smoothing or any(map(self.members.get, ("focal", "cewf"))))

    def stages(self) -> list[Stage]:
        return [self.training, *([self.conv.training] if "conv" in self.members else [])]

    def search_space(self) -> Space:
        return stage_space("training", self.training)

    def for_corpus(self, authors: int, has_dev: bool) -> Self:
        settings, conv = super().for_corpus(authors, has_dev), self.conv
        if conv.corpus_tokens == "all":
            return settings
        tokens = max(conv.corpus_tokens // authors, 1)
        tokens = tokens if conv.tokens == "all" else min(tokens, conv.tokens)
        return settings.model_copy(update={"conv": conv.model_copy(update={"tokens": tokens})})

    def for_data(self, task: Task, external: ExternalData | None) -> Self:
        """The pre-trained model joins as the member `ext`, scored but without a vote."""
        if external:
            external.refuse_giveaway_tags()
        if external and len(task.classes) == 2 and self.external.positive_label in task.class_names:
            return self.model_copy(
                update={"members": {**self.members, "ext": self.members.get("ext", 0.0)}}
            )
        if "ext" in self.members:
            raise RecipeError(
                "the member ext needs --external, two classes, and external.positive_label "
                f"set to the ironic one of {', '.join(task.class_names)}"
            )
        return self
