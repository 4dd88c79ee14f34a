"""Text without the marks of where it was collected, which would give its label away."""

import html
import re

import emoji

from irostereo.store import fingerprint
from irostereo.text.masking import mask

_TELLTALE = re.compile(
    r"#(?:USER|URL|HASHTAG)#|<url>|emoticonX\w+|(?<!\S)/s\b"
    r"|#(?:sarcas\w*|iron(?:y|ic\w*)|not|yeahright|satire|jk|justkidding)\b",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "...", "\ufe0f": None})
_SPLIT_CONTRACTION = re.compile(r" ?' ?(?=(?:s|t|m|d|re|ve|ll)\b)")
_SPLIT_PUNCTUATION = re.compile(r" (?=[.,!?;])")
_FULL_STOP = re.compile(r"(?<!\.)\.$")
# Emoji that Unicode adds later change no name that a saved model was trained on.
_NEWEST_EMOJI = 16


def neutral(tweet: str) -> str:
    """Lower case, emoji as words; no links, mentions, irony tags, tokenisation or last stop."""
    # A character reference can name half a surrogate pair.
    text = html.unescape(tweet).encode(errors="replace").decode()
    text = _TELLTALE.sub(" ", mask(text, kinds=("USER", "URL"))).translate(_TYPOGRAPHY)
    if not text.isascii():
        text = emoji.demojize(text, delimiters=(" :", ": "))
    text = " ".join(text.replace("_", " ").lower().split())
    return _FULL_STOP.sub("", _SPLIT_PUNCTUATION.sub("", _SPLIT_CONTRACTION.sub("'", text)))


def emoji_digest() -> str:
    """Changes when a release of the emoji package renames one."""
    known = emoji.EMOJI_DATA.items()
    return fingerprint({symbol: data["en"] for symbol, data in known if data["E"] <= _NEWEST_EMOJI})
