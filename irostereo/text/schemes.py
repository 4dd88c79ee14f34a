"""The normalisation schemes. Each turns one tweet into the text that a system reads."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from irostereo.text.masking import PLACEHOLDER, mask
from irostereo.text.tweet_tokens import tweet_tokens

Scheme = Literal["scheme1", "scheme2", "scheme3", "bertweet", "plain"]

_BERTWEET_PLACEHOLDERS = {"USER": "@USER", "URL": "HTTPURL", "HASHTAG": "#HASHTAG"}
_CONTRACTION = re.compile(r"(?<=\w)(n't|'m|'re|'s|'ll|'d|'ve)\b")
_CLOCK_SUFFIX = re.compile(r"\b([ap]) \. m\b( \.(?!\.))?")
_LETTERS = re.compile(r"[^\W\d_]+(?:_[^\W\d_]+)*")
# NLTK's tokenizer is quadratic on some text, so it gets at most this much at once.
_BITE = re.compile(r".{1,600}(?:\s|\Z)|.{600}", re.DOTALL)


@cache
def _emoji_names() -> dict[str, str]:
    """The names that BERTweet was trained on, frozen here so that no upgrade can change them."""
    table = json.loads(Path(__file__).with_name("emoji_names.json").read_text("utf-8"))
    return {symbol: f":{name}:" for symbol, name in table.items()}


@cache
def _emoji_to_words() -> dict[int, str]:
    return {0xFE0F: "", 0x200D: ""} | {
        ord(symbol): f" {name} " for symbol, name in _emoji_names().items()
    }


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)


def plain(tweet: str) -> str:
    """The tweet as its author typed it: Twitter's escapes undone, and only links masked."""
    unescaped = tweet.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return mask(unescaped, kinds=("URL",))


def scheme1(tweet: str) -> str:
    """No placeholders, single spaces, emoji as their names."""
    return " ".join(PLACEHOLDER.sub(" ", plain(tweet)).translate(_emoji_to_words()).split())


def scheme2(tweet: str) -> str:
    """Like `bertweet`, but placeholders stand apart, and a lone @ or U+FE0F stays."""
    return _bertweet_text(tweet, " ", _bertweet_token)


def bertweet(tweet: str) -> str:
    """Scheme 2 as Yu et al. ran it: BERTweet's placeholders and normalisation."""
    changed = {"@": "@USER", "\ufe0f": ""}
    text = _bertweet_text(tweet, "", lambda token: changed.get(token, _bertweet_token(token)))
    return " ".join(text.split())


def _bertweet_text(tweet: str, gap: str, spell: Callable[[str], str]) -> str:
    text = PLACEHOLDER.sub(lambda match: gap + _BERTWEET_PLACEHOLDERS[match[1]] + gap, plain(tweet))
    bites = _BITE.findall(text.replace("’", "'").replace("…", "..."))
    text = " ".join(spell(token) for bite in bites for token in tweet_tokens(bite))
    # NLTK decodes character references, even those that name half a surrogate pair.
    text = text.encode(errors="replace").decode()
    text = _CONTRACTION.sub(r" \1", re.sub(r"\bcannot\b", "can not", text))
    text = re.sub(r"\b(ca|ai) n't", r"\1n't", text)
    return _CLOCK_SUFFIX.sub(lambda match: f"{match[1]}.m{'.' if match[2] else ''}", text)


@lru_cache(maxsize=2**14)
def _bertweet_token(token: str) -> str:
    if token.startswith("@") and len(token) > 1:
        return "@USER"
    if token.lower().startswith(("http", "www")):
        return "HTTPURL"
    return _emoji_names().get(token, token)


def scheme3(tweet: str) -> str:
    """Scheme 1 in lower case, without punctuation, numbers or English stop words."""
    words = _LETTERS.findall(scheme1(tweet).lower())
    return " ".join(word for word in words if word not in _stop_words())


SCHEMES: dict[Scheme, Callable[[str], str]] = {
    "scheme1": scheme1,
    "scheme2": scheme2,
    "scheme3": scheme3,
    "bertweet": bertweet,
    "plain": plain,
}
