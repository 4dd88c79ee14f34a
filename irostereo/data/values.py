"""Ids and labels, however a program happened to write them."""

import math
import re
import unicodedata
from functools import lru_cache

# What pandas, R, databases and spreadsheets write in place of a value. `None` can be a class.
_MARKS = r"NaN nan NA <NA> N/A n/a NULL null \N #N/A #NAME? #VALUE! #DIV/0! #REF! #NUM! #ERROR!"
MISSING = frozenset(["", *_MARKS.split()])
ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# A spreadsheet keeps 15 digits of a number.
LARGEST_EXACT_NUMBER = 10**15
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# Row after row has the same author, label and language.
_VALUES_KEPT = 64


def canonical_id(text: str) -> str:
    # macOS spells accents in file names differently from the truth file that lists them.
    return unicodedata.normalize("NFC", text.strip())


def canonical_value(text: str) -> str:
    """pandas writes whole numbers with a point once a column has had a gap."""
    text = canonical_id(text)
    return whole[1] if text.endswith("0") and (whole := _WHOLE_NUMBER.fullmatch(text)) else text


@lru_cache(_VALUES_KEPT)
def handle_key(author_id: str) -> str:
    """The same for `Jack`, `jack` and `@jack`."""
    return canonical_value(author_id).removeprefix("@").casefold()


def cell_value(cell: object) -> str | None:
    """A cell as an id, a label or a tag. None if it is missing, or is a list or an object."""
    if isinstance(cell, str):
        return _text_value(cell)
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    elif isinstance(cell, float) and math.isfinite(cell) and abs(cell) >= LARGEST_EXACT_NUMBER:
        cell = f"{cell:.14E}"
    elif cell is None or isinstance(cell, dict | list | tuple):
        return None
    return _text_value(str(cell))


@lru_cache(_VALUES_KEPT)
def _text_value(text: str) -> str | None:
    text = canonical_value(text)
    return None if text in MISSING else text
