"""Names the columns of a truth, and leaves out those that are not wanted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from irostereo.data.truth import Label
from irostereo.errors import DataError

LEFT_OUT = "-"
USUAL_NAMES = ("type", "gender")

Names = Sequence[str] | Literal["auto"]

# PAN's attributes, each with the values that tell it from the other columns of a truth.
_KNOWN = {
    "type": "bot|human",
    "gender": "m|f|male|female|bot",
    "age_group": r"(\d\d|xx)-(\d\d|xx)|[123]0s",
    "variety": "australia|canada|great britain|ireland|new zealand|united states|argentina|chile"
    "|colombia|mexico|peru|spain|venezuela|brazil|portugal|egypt|gulf|levantine|maghrebi",
}
_NUMBER = r"-?\d+(\.\d+)?"


@dataclass(frozen=True)
class LabelColumns:
    """The columns that count, each with its place in the truth."""

    places: dict[str, int]

    @classmethod
    def choose(cls, labels: Sequence[Label], names: Names, origin: str) -> Self:
        """`names` go by place, unless they pick out some of the columns that are recognised."""
        if len({len(label) for label in labels}) > 1:
            raise DataError(f"{origin}: the labels differ in their number of columns")
        columns = [set(values) for values in zip(*labels, strict=True)]
        known = _recognised(columns)
        if names == "auto":
            names = [name or _usual_name(at, known, origin) for at, name in enumerate(known)]
        elif len(names) < len(columns) and LEFT_OUT not in names and set(names) <= set(known):
            names = [name if name in names else LEFT_OUT for name in map(str, known)]
        places = {name: at for at, name in enumerate(names[: len(columns)]) if name != LEFT_OUT}
        if not places:
            raise DataError(f"{origin}: --columns leaves out all {len(columns)} label columns")
        return cls(places)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.places)

    def pick(self, label: Label) -> Label:
        return tuple(label[at] for at in self.places.values())


def parse_names(text: str) -> list[str]:
    """`a,-,b`, where a blank leaves a column out too."""
    return [name.strip() or LEFT_OUT for name in text.split(",")]


def _recognised(columns: Sequence[set[str]]) -> list[str | None]:
    def all_match(pattern: str, values: set[str]) -> bool:
        return all(re.fullmatch(pattern, value, re.IGNORECASE) for value in values)

    if len(columns) == 1:
        return [USUAL_NAMES[0]]
    names: list[str | None] = []
    for at, values in enumerate(columns):
        fitting = (name for name in _KNOWN if name not in names and all_match(_KNOWN[name], values))
        # Such as PAN 2015's five traits, which are measurements and no classes.
        is_measured = at >= len(USUAL_NAMES) and all_match(_NUMBER, values)
        names.append(LEFT_OUT if is_measured else next(fitting, None))
    return names


def _usual_name(at: int, taken: Sequence[str | None], origin: str) -> str:
    if at < len(USUAL_NAMES) and USUAL_NAMES[at] not in taken:
        return USUAL_NAMES[at]
    raise DataError(
        f"{origin}: label column {at + 1} of {len(taken)} has no name; name the columns with "
        f"--columns A,B, with {LEFT_OUT} for one to leave out"
    )
