"""`manifest.json`: what a model is, which files belong to it, and how it scored."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from irostereo.classical.calibration import at_length
from irostereo.data.task import Task
from irostereo.errors import ModelError
from irostereo.progress import Epoch
from irostereo.recipes.schema import About, Recipe
from irostereo.store import file_digest

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
HELD_OUT_FILE = "held_out.safetensors"

_TOLERATED_LOSS = 0.05

Validation = Literal["out_of_fold", "dev", "selection"]

VALIDATIONS: dict[Validation, str] = {
    "out_of_fold": "out of fold: each author was scored by members that never saw it",
    "dev": "on the dev set, whose labels did not train these members",
    "selection": "selection scores: the held-out authors chose the epochs, so they run high",
}

# No part starts with a dot, so a stranger's manifest cannot point outside its folder.
_InsidePath = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class FoldScores(_Record):
    """The task's measure for one member, or for the ensemble."""

    folds: list[float]
    overall: float
    accuracy: float


class HeldOutScores(_Record):
    """How the members and their vote did on authors that they were not trained on."""

    validation: Validation
    authors: int
    members: dict[str, FoldScores]
    ensemble: FoldScores
    hard_vote: FoldScores
    column_accuracy: dict[str, float]
    auc: float
    calibration_error: float


class Length(_Record):
    """The soft vote on timelines cut to their first `tweets`."""

    tweets: PositiveInt
    score: float
    temperature: PositiveFloat


class Exit(_Record):
    """Cheap evidence, and the lead in log-odds above which it stands for the full vote."""

    name: str
    members: list[str] | None
    """None for all that vote."""
    share: Annotated[float, Field(gt=0, le=1)]
    """How much of the timeline is read, from its start."""
    threshold: float
    temperature: PositiveFloat


class EarlyExit(_Record):
    """The exits in the order that they are tried."""

    exits: list[Exit]
    decided: float
    """The share of held-out authors that took an exit."""
    same: float
    """The share that got the full vote's label."""


class FittedVote(_Record):
    """What a fitted vote has learnt of each member."""

    temperatures: dict[str, PositiveFloat]
    weights: dict[str, list[NonNegativeFloat]]
    """One for each label column."""


class Members(_Record):
    """What it takes to run one language's trained members."""

    recipe: Recipe
    task: Task
    masked: bool
    retweets: bool = True
    """Whether it was trained with retweets, and so reads them."""
    systems: dict[str, dict[str, str | int | float]]


class Language(Members):
    """One language's ensemble; its files are in the folder of that name."""

    folds: PositiveInt
    authors: int
    seconds: dict[str, float]
    curves: dict[str, list[list[Epoch]]]
    """Each member's epochs, fold by fold."""
    scores: HeldOutScores
    lengths: list[Length] = Field(min_length=1)
    """Ascending. The last stands for whole timelines, and has their median length."""
    shift_auc: float | None
    adapted_to: Literal["dev", "other", None]
    """Whose unlabelled text took part in training."""
    early_exit: EarlyExit | None = None
    vote: FittedVote | None = None

    @property
    def enough_tweets(self) -> int:
        """The shortest measured length from which on the score stays near its best."""
        *short, whole = self.lengths
        enough = max(whole.tweets // 2, *(length.tweets + 1 for length in short), 1)
        for length in reversed(short):
            if length.score < whole.score - _TOLERATED_LOSS:
                break
            enough = length.tweets
        return enough

    def temperature(self, tweets: int) -> float:
        temperatures = np.array([length.temperature for length in self.lengths])
        return float(at_length(tweets, [length.tweets for length in self.lengths], temperatures))

    @model_validator(mode="before")
    @classmethod
    def _with_automatic_columns(cls, saved: Any) -> Any:
        """The usual names were once the default. For one column, `auto` means the same."""
        match saved:
            case {"recipe": {"columns": ["type", "gender"]}, "task": {"columns": [_]}}:
                return {**saved, "recipe": {**saved["recipe"], "columns": "auto"}}
        return saved

    @model_validator(mode="after")
    def _describes_every_system(self) -> Self:
        if self.systems.keys() != self.recipe.systems.keys():
            raise ValueError("its systems are not those of its recipe")
        return self


class Manifest(_Record):
    """All that a model folder says about itself."""

    format_version: int = FORMAT_VERSION
    recipe: str
    dataset: str
    command: str
    libraries: dict[str, str]
    languages: dict[Annotated[str, Field(pattern="^[a-z]{2,3}$")], Language] = Field(min_length=1)
    files: dict[_InsidePath, str]
    """The SHA-256 of each file that prediction needs."""

    @property
    def about(self) -> About:
        """As the recipe has it, with a plain question if it names none."""
        about = next(iter(self.languages.values())).recipe.about
        question = about.question or f"Which class of {self.dataset} is this author in?"
        return about.model_copy(update={"question": question})

    @property
    def statistics(self) -> list[str]:
        """The names of what its systems measure of an author, beside its probabilities."""
        systems = (
            system for part in self.languages.values() for system in part.recipe.systems.values()
        )
        return list(dict.fromkeys(name for system in systems for name in system.statistics))

    def downloads(self) -> set[str]:
        """The hub models that prediction needs."""
        return {
            reference
            for part in self.languages.values()
            for name, system in part.recipe.systems.items()
            for reference in system.downloads(part.systems[name])
        }


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError as error:
        raise ModelError(f"{folder}: not a finished model, as it has no {MANIFEST}") from error
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: damaged: {error}") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelError(
            f"{path}: model format {version} is newer than this release's {FORMAT_VERSION}; "
            "upgrade irostereo"
        )
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ModelError(f"{path}: damaged: {place}: {problem['msg']}") from error


def verify_files(folder: Path, manifest: Manifest) -> None:
    def verify(name: str, digest: str) -> None:
        try:
            intact = file_digest(folder / name) == digest
        except OSError as error:
            raise ModelError(
                f"{folder / name}: {error.strerror}; copy the whole model folder"
            ) from error
        if not intact:
            raise ModelError(f"{folder / name}: damaged; it is not the file that training wrote")

    # Threads, since a large model is many gigabytes and hashing releases the GIL.
    with ThreadPoolExecutor() as threads:
        list(threads.map(verify, manifest.files, manifest.files.values()))
