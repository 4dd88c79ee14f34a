"""How a user says to read tables that no rule covers."""

import io
from dataclasses import dataclass
from typing import TypedDict

from irostereo.errors import RecipeError


class TableKeywords(TypedDict, total=False):
    """`TableOptions`, as the keywords of a function that reads a dataset."""

    author_column: str | int | None
    text_column: str | int | None
    label_column: str | int | None
    split: str | None
    encoding: str | None


@dataclass(frozen=True)
class TableOptions:
    """A column is a name, a dotted path or, without a header, a number from 1."""

    author_column: str | int | None = None
    text_column: str | int | None = None
    label_column: str | int | None = None
    split: str | None = None
    """What separates the tweets in a cell that holds several."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            kinds = (str, int) if name.endswith("column") else (str,)
            if value is not None and (not isinstance(value, kinds) or value in ("", 0, "0")):
                wanted = "a name, or a number from 1" if int in kinds else "some text"
                raise RecipeError(f"{name} must be {wanted}, not {value!r}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError as error:
            raise RecipeError(
                f"{self.encoding!r} is not an encoding such as utf-8, cp1252 or utf-16"
            ) from error

    @property
    def columns(self) -> dict[str, str]:
        """The roles that the user has given a column."""
        given = {"author": self.author_column, "text": self.text_column, "label": self.label_column}
        return {role: str(column) for role, column in given.items() if column is not None}

    def as_arguments(self) -> list[str]:
        """The same options for the command line."""
        return [
            word
            for name, value in vars(self).items()
            if value is not None
            for word in (f"--{name.replace('_', '-')}", str(value))
        ]


NO_OPTIONS = TableOptions()
