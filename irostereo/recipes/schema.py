"""A recipe: the systems of an ensemble, and what holds for all of them."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from irostereo.data.label_columns import LEFT_OUT
from irostereo.data.settings import Settings, Share
from irostereo.data.task import Task
from irostereo.systems.registry import AnySystem

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
_ColumnName = Annotated[str, Field(pattern=rf"^([A-Za-z][A-Za-z0-9_-]*|{LEFT_OUT})$")]


class About(Settings):
    """What the log, the reports and the card tell people about a model."""

    question: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    """What a label means, in words."""
    notes: str = ""
    """Markdown for the end of the card."""


class Planting(Settings):
    """Makes labelled authors from everyday timelines and single labelled texts."""

    timelines: PositiveInt = 500
    fewest_tweets: PositiveInt = 20
    most_tweets: PositiveInt = 100
    shares: tuple[Share, Share] = (0.2, 0.8)


class Recipe(Settings):
    """All that decides which model a dataset trains."""

    name: str
    seed: NonNegativeInt = 0
    folds: Annotated[int, Field(ge=2)] = 4
    measure: Literal["auto", "accuracy", "macro_f1"] = "auto"
    columns: Annotated[tuple[_ColumnName, ...], Field(min_length=1)] | Literal["auto"] = "auto"
    weights: Literal["fixed", "fitted"] = "fixed"
    retweets: bool = True
    copied_rows: Literal["count", "undo"] = "count"
    about: About = About()
    planting: Planting | None = None
    systems: dict[Name, Annotated[AnySystem, Field(discriminator="kind")]]

    @model_validator(mode="after")
    def _can_answer(self) -> Self:
        if not any(system.weight for system in self.systems.values()):
            raise ValueError("at least one system needs a weight above 0")
        named = (
            [] if self.columns == "auto" else [name for name in self.columns if name != LEFT_OUT]
        )
        if len({"id", "lang", *named}) != len(named) + 2:
            raise ValueError("columns must differ from each other, and from id and lang")
        return self

    @property
    def is_cheap(self) -> bool:
        return all(system.is_cheap for system in self.systems.values())

    def adapts(self) -> bool:
        return any(system.adapts() for system in self.systems.values())

    def refits(self) -> bool:
        return any(system.refit for system in self.systems.values())

    def flattens_probabilities(self) -> bool:
        return any(
            system.weight and system.flattens_probabilities() for system in self.systems.values()
        )

    def for_plain_votes(self, task: Task) -> Task:
        """How to decide from members' own probabilities, which only a fitted vote calibrates."""
        is_flat = self.weights == "fitted" and self.flattens_probabilities()
        return task.model_copy(update={"by_column": False}) if is_flat else task

    def selects_on_held_out(self) -> bool:
        stages = (stage for system in self.systems.values() for stage in system.stages())
        return any(stage.select == "held_out" for stage in stages)
