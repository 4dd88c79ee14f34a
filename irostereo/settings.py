"""The typed, frozen settings that a recipe is made of. docs/recipes.md describes each key.

Manifests store these in full, so a key that is added later needs a default that keeps the
behaviour of the models saved without it.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Scheme = Literal["scheme1", "scheme2", "scheme3", "plain"]
Share = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Span = tuple[PositiveInt, PositiveInt]

LOSSES = ("ce", "focal", "cewf")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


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

    @model_validator(mode="after")
    def _plateau_needs_validation(self) -> Self:
        if self.schedule == "plateau" and self.select == "last":
            raise ValueError('the "plateau" schedule needs select = "inner" or "held_out"')
        return self


class Segments(Settings):
    encode: Literal["segment", "tweet"] = "segment"
    unit: Literal["words", "tokens"] = "words"
    length: PositiveInt = 500
    overlap: NonNegativeInt = 128
    max_tokens: Annotated[int, Field(ge=8)] = 500
    reshuffle: bool = False

    @model_validator(mode="after")
    def _windows_advance(self) -> Self:
        if self.overlap >= self.length:
            raise ValueError(f"overlap ({self.overlap}) must be less than length ({self.length})")
        if self.reshuffle and self.encode != "tweet":
            raise ValueError('reshuffle needs encode = "tweet"')
        return self


class Convolution(Settings):
    filters: PositiveInt = 64
    width: PositiveInt = 36
    pooling: PositiveInt = 8
    training: Stage = Stage()


class EmbeddingConvolution(Convolution):
    hidden_layers: PositiveInt = 4
    projection: PositiveInt = 2048
    dropout: Share = 0.5
    overlap: NonNegativeInt = 64
    solo_epochs: NonNegativeInt = 2


class External(Settings):
    expected: bool = False
    positive_label: str = ""
    rank: PositiveInt | Literal["all"] = "all"
    training: Stage = Stage(learning_rate=1e-5, epochs=3, warmup_epochs=0.3)


class SystemSettings(Settings):
    """What every system has: its weight in the vote, and its members' weights within that."""

    known_members: ClassVar[tuple[str, ...]] = ("model",)
    is_cheap: ClassVar[bool] = False
    """Whether it needs only milliseconds of one CPU core for an author."""

    weight: NonNegativeFloat = 1.0
    members: dict[str, NonNegativeFloat] = {"model": 1.0}
    non_english: dict[str, Any] = {}

    @model_validator(mode="after")
    def _members_exist(self) -> Self:
        for member in self.members.keys() - set(self.known_members):
            raise ValueError(f"no member {member!r}; there are {', '.join(self.known_members)}")
        if not any(self.members.values()):
            raise ValueError("at least one member needs a weight above 0")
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

    def is_muted(self) -> bool:
        """Whether its losses draw its probabilities towards even shares."""
        return False

    def adapts(self) -> bool:
        """Whether it learns from the unlabelled text of a second distribution."""
        return False


class TransformerSettings(SystemSettings):
    known_members = (*LOSSES, "conv", "ext")

    kind: Literal["transformer"]
    members: dict[str, NonNegativeFloat] = {"ce": 1.0, "focal": 1.0, "cewf": 1.0, "conv": 3.0}
    scheme: Scheme = "scheme2"
    encoder: Annotated[str, Field(min_length=1)]
    layers: PositiveInt | Literal["all"] = "all"
    frozen_layers: NonNegativeInt | Literal["all"] = 0
    head: Literal["first_token", "pooled"] = "first_token"
    head_size: PositiveInt | Literal["encoder"] = "encoder"
    dropout: Share = 0.1
    gamma: NonNegativeFloat = 5.0
    steepness: NonNegativeFloat = 4.0
    label_smoothing: Share = 0.0
    segments: Segments = Segments()
    training: Stage = Stage()
    conv: EmbeddingConvolution = EmbeddingConvolution()
    external: External = External()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if "conv" in self.members and "cewf" not in self.members:
            raise ValueError("conv reads the cewf member; list cewf too, with weight 0 if you like")
        if "conv" in self.members and self.conv.overlap >= self.segments.length:
            raise ValueError("conv.overlap must be less than segments.length")
        if self.head == "first_token" and self.segments.encode == "tweet":
            raise ValueError('segments.encode = "tweet" needs head = "pooled"')
        if self.external.training.select == "held_out":
            raise ValueError('external.training.select must be "last" or "inner"')
        return self

    def chains(self) -> list[list[str]]:
        chains = (["ce"], ["focal"], ["cewf", "conv"], ["ext"])
        return [kept for chain in chains if (kept := [one for one in chain if one in self.members])]

    def authors_per_pass(self) -> int:
        # Tuned layers may have to be loaded again for each pass, so their passes are long.
        return 1 if self.frozen_layers in ("all", self.layers) else 256

    def is_muted(self) -> bool:
        return bool(self.label_smoothing or self.members.keys() & {"focal", "cewf"})

    def stages(self) -> list[Stage]:
        return [self.training, *([self.conv.training] if "conv" in self.members else [])]


class TfidfSettings(SystemSettings):
    is_cheap = True

    scheme: Scheme = "scheme3"
    word_ngrams: Span = (1, 3)
    char_ngrams: Span = (3, 5)
    min_df: PositiveInt = 2
    max_features: PositiveInt | Literal["all"] = "all"
    term_frequency: Literal["count", "log"] = "count"

    @model_validator(mode="after")
    def _spans_ascend(self) -> Self:
        if any(low > high for low, high in (self.word_ngrams, self.char_ngrams)):
            raise ValueError("an n-gram range is [shortest, longest]")
        return self


class BaselineSettings(TfidfSettings):
    kind: Literal["baseline"]
    classifier: Literal["svm", "lr", "rf"]
    dimensions: PositiveInt = 1000
    forest_trials: PositiveInt = 10


class NgramSettings(TfidfSettings):
    kind: Literal["ngram"]
    c: PositiveFloat = 1.0
    habits: NonNegativeFloat = 0.1


class WordCnnSettings(SystemSettings):
    kind: Literal["word_cnn"]
    scheme: Scheme = "scheme3"
    embedding_size: PositiveInt = 100
    min_df: PositiveInt = 2
    conv: Convolution = Convolution()

    def stages(self) -> list[Stage]:
        return [self.conv.training]


class WordVectors(Settings):
    file: str = ""
    limit: PositiveInt = 300_000
    size: PositiveInt = 128
    epochs: PositiveInt = 5
    min_count: PositiveInt = 3


class UserEncoder(Settings):
    filters: PositiveInt = 512
    width: PositiveInt = 10
    size: PositiveInt = 512
    dropout: Share = 0.5
    input_dropout: Share = 0.3
    sampled_tweets: PositiveInt = 40
    training: Stage = Stage(optimizer="adam", learning_rate=5e-4, batch_size=32, epochs=12)


class InvariantSettings(SystemSettings):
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
    bue: UserEncoder = UserEncoder()
    due: Stage = Stage(optimizer="adam", learning_rate=1e-3, batch_size=32, epochs=20)
    threshold: Annotated[float, Field(gt=0.5, le=1)] = 0.65
    c: PositiveFloat = 0.1
    gamma: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _epochs_are_fixed(self) -> Self:
        if any(one.select != "last" for one in (self.tweet_training, self.bue.training, self.due)):
            raise ValueError('the stages of this system need select = "last"')
        return self

    def adapts(self) -> bool:
        return any(not member.endswith("-bue") for member in self.members)


AnySystem = (
    TransformerSettings | BaselineSettings | NgramSettings | WordCnnSettings | InvariantSettings
)


class Recipe(Settings):
    name: str
    seed: NonNegativeInt = 0
    folds: Annotated[int, Field(ge=2)] = 4
    measure: Literal["auto", "accuracy", "macro_f1"] = "auto"
    columns: tuple[Name, ...] = ("type", "gender")
    systems: dict[Name, Annotated[AnySystem, Field(discriminator="kind")]]

    @model_validator(mode="after")
    def _can_answer(self) -> Self:
        if not any(system.weight for system in self.systems.values()):
            raise ValueError("at least one system needs a weight above 0")
        if len({"id", "lang", *self.columns}) != len(self.columns) + 2:
            raise ValueError("columns must differ from each other, and from id and lang")
        return self

    @property
    def is_cheap(self) -> bool:
        return all(system.is_cheap for system in self.systems.values())

    def selects_on_held_out(self) -> bool:
        stages = (stage for system in self.systems.values() for stage in system.stages())
        return any(stage.select == "held_out" for stage in stages)
