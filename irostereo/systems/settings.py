"""What generic code needs to know of a system without building it."""

from typing import Any, ClassVar, Self

from pydantic import NonNegativeFloat, model_validator

from irostereo.data.settings import Settings
from irostereo.nn.settings import Stage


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

    def flattens_probabilities(self) -> bool:
        """Whether its losses draw its probabilities towards even shares."""
        return False

    def adapts(self) -> bool:
        """Whether it learns from the unlabelled text of a second distribution."""
        return False
