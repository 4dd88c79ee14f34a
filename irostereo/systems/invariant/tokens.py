"""The paper's three views of a tweet, as hashed symbols."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from irostereo.data.authors import Author
from irostereo.store import Array
from irostereo.text.masking import mask
from irostereo.text.schemes import plain

_WORD = re.compile(r"[^\W_]+")
_PLACEHOLDER_WORDS = {"#USER#": "mention", "#URL#": "url", "#HASHTAG#": "hashtag"}
_SHAPED = re.compile("|".join([*_PLACEHOLDER_WORDS, _WORD.pattern, r"\S"]))


def words(tweet: str) -> list[str]:
    """W2V: lower case, `url` for a link, no punctuation or emoji."""
    return _WORD.findall(plain(tweet).lower())


def shapes(tweet: str) -> list[str]:
    """SYN: each word as its letter case alone; punctuation and emoji as they are."""
    return list(map(_shape, _SHAPED.findall(mask(plain(tweet)))))


def _shape(token: str) -> str:
    if not token.isalnum():
        return _PLACEHOLDER_WORDS.get(token, token)
    if token.isdigit():
        return "number"
    return "uppercase_w" if token.isupper() else "lowercase_w" if token.islower() else "mixed_w"


def characters(tweet: str) -> str:
    """CHARS: A to Z in either case, digits, punctuation and emoji. Spaces stay, to part words."""
    text = " ".join(plain(tweet).split())
    if text.isascii():
        return text
    return "".join(char for char in text if char.isascii() or unicodedata.category(char)[0] in "PS")


def hashed(tokens: Iterable[str]) -> Array:
    return np.fromiter(map(zlib.crc32, map(str.encode, tokens)), np.uint32)


VIEWS: dict[str, Callable[[str], Sequence[str]]] = {
    "w2v": words,
    "syn": shapes,
    "chars": characters,
}


class TokenCache:
    """Reads an author once for all folds. Unless it `keeps_all`, it keeps only the latest."""

    def __init__(self, keeps_all: bool) -> None:
        self._keeps_all = keeps_all
        self._read: dict[Author, dict[str, list[Array]]] = {}

    def of(self, author: Author, view: str) -> list[Array]:
        """Each tweet's hashed symbols."""
        if not (self._keeps_all or author in self._read):
            self._read.clear()
        views = self._read.setdefault(author, {})
        if view not in views:
            views[view] = [hashed(VIEWS[view](tweet)) for tweet in author.tweets]
        return views[view]
