"""The paper's three views of a tweet, as hashed symbols."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from irostereo.store import Array
from irostereo.text.masking import PLACEHOLDER, mask
from irostereo.text.schemes import plain

_WORD = re.compile(r"[^\W_]+")
_SHAPED = re.compile(rf"{PLACEHOLDER.pattern}|[^\W_]+|\S")
_PLACEHOLDER_WORDS = {"USER": "mention", "URL": "url", "HASHTAG": "hashtag"}


def words(tweet: str) -> list[str]:
    """W2V: lower case, `url` for a link, no punctuation or emoji."""
    return _WORD.findall(plain(tweet).lower())


def shapes(tweet: str) -> list[str]:
    """SYN: each word as its letter case alone; punctuation and emoji as they are."""
    return [
        _PLACEHOLDER_WORDS.get(hit[1]) or _shape(hit[0])
        for hit in _SHAPED.finditer(mask(plain(tweet)))
    ]


def _shape(token: str) -> str:
    if not token.isalnum():
        return token
    if token.isdigit():
        return "number"
    return "uppercase_w" if token.isupper() else "lowercase_w" if token.islower() else "mixed_w"


def characters(tweet: str) -> str:
    """CHARS: A to Z in either case, digits, punctuation and emoji. Spaces stay, to part words."""
    text = " ".join(plain(tweet).split())
    if text.isascii():
        return text
    return "".join(one for one in text if one.isascii() or unicodedata.category(one)[0] in "PS")


def hashed(tokens: Iterable[str]) -> Array:
    return np.array([zlib.crc32(token.encode()) for token in tokens], dtype=np.int64)


VIEWS: dict[str, Callable[[str], Sequence[str]]] = {
    "w2v": words,
    "syn": shapes,
    "chars": characters,
}
