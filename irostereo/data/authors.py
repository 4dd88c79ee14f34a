"""One author, and the forms in which a dataset offers its authors."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from irostereo.data.languages import language_code
from irostereo.data.problems import CONTROL
from irostereo.data.truth import Truth
from irostereo.errors import DataError
from irostereo.progress import log

MAX_AUTHOR_BYTES = 50_000_000
MAX_TWEET_CHARACTERS = 100_000
MAX_ID_CHARACTERS = 1_000
AUTHOR_TOO_LARGE = f"over the limit of {MAX_AUTHOR_BYTES // 10**6} MB an author"
TWEET_TOO_LONG = f"a tweet is over {MAX_TWEET_CHARACTERS:,} characters long"

_RETWEET = re.compile(r"RT (@\w|#USER#)")
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Author:
    """A timeline. A retweet is marked by how its text starts; see `is_retweet`."""

    id: str
    lang: str | None
    tweets: tuple[str, ...]


class Entry(Protocol):
    """An author that has been found."""

    @property
    def id(self) -> str: ...

    @property
    def origin(self) -> str: ...

    def read(self) -> Author:
        """Raises `DataError` if the author cannot be used."""


@dataclass(frozen=True)
class Group:
    """Authors that share a truth: a language folder, some tables or a mapping."""

    origin: str
    lang: str | None
    entries: Sequence[Entry]
    truth: Callable[[], Truth | None]
    columns: Sequence[str] = ()
    """The columns found, if the authors come from tables."""
    problems: Sequence[str] = ()
    """The rows and files that were lost. They have been logged as errors."""
    choices: Sequence[str] = ()
    """Which columns were taken from which tables; see `log_choices`."""


def log_choices(groups: Sequence[Group]) -> None:
    """Apart from reading, so that a run's first line can name its model."""
    for group in groups:
        for message in group.choices:
            log.info("%s", message)


def is_retweet(tweet: str) -> bool:
    return bool(_RETWEET.match(tweet))


def as_retweet(text: str, name: str) -> str:
    """Mark `text` as a retweet of the account `name`."""
    if is_retweet(text):
        return text
    handle = re.search(r"\w[\w.@-]*", name)
    return f"RT @{handle[0] if handle else 'unknown'}: {text}"


def make_author(author_id: str, lang: str | None, tweets: Iterable[str], origin: str) -> Author:
    """Check an author from any source, and even out what differs between ways of saving text."""
    if CONTROL.search(author_id):
        raise DataError(f"{origin}: the id holds control characters")
    if not 0 < len(author_id) <= MAX_ID_CHARACTERS:
        raise DataError(f"{origin}: an id has 1 to {MAX_ID_CHARACTERS:,} characters")
    texts = [text for tweet in tweets if (text := tweet.strip())]
    if not texts:
        raise DataError(f"{origin}: no tweets")
    if max(map(len, texts)) > MAX_TWEET_CHARACTERS:
        raise DataError(f"{origin}: {TWEET_TOO_LONG}")
    if sum(map(len, texts)) > MAX_AUTHOR_BYTES:
        raise DataError(f"{origin}: {AUTHOR_TOO_LARGE}")
    return Author(author_id, language_code(lang, origin), tuple(map(_canonical_text, texts)))


def _canonical_text(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    # Web pages and spreadsheets put non-breaking spaces where the writer typed plain ones.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return unicodedata.normalize("NFC", _LONE_SURROGATE.sub("\ufffd", text))
