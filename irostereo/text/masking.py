"""PAN's masking of links, handles and hashtags."""

import re
from collections.abc import Iterable

PLACEHOLDER = re.compile(r"#(USER|URL|HASHTAG)#")

_AFTER_WWW = re.compile(r"\.(?<=[wW]{3}\.)")
_ONLY_PLACEHOLDERS = re.compile(r"[^#]*+(?:#(?:USER|URL|HASHTAG)#[^#]*+)*+")
# With the first character taken out of the branches, the search skips all other characters.
_MASKABLE = re.compile(
    r"[#@hHwWpP](?:"
    r"(?<=#)(?P<kept>(?:USER|URL|HASHTAG)#)"
    r"|(?P<URL>(?i:t(?<=ht)tps?://|w(?<=\bww)w\.|i(?<=\bpi)c\.twitter\.com/)"
    r"\S*[^\s.,;:!?)\]\"'”’])"
    r"|(?<=@)(?<![\w#]@)(?P<USER>[A-Za-z0-9_]+)"
    r"|(?<=#)(?<!&#)(?=\d*[^\W\d])(?P<HASHTAG>\w+))"
)


def mask(tweet: str, kinds: tuple[str, ...] = ("USER", "URL", "HASHTAG")) -> str:
    """Raw text in its masked form. Masked text stays as it is."""
    # Most tweets hold nothing to mask, and these tests say so far sooner than the pattern.
    if not (
        ("/" in tweet and ("://" in tweet or "m/" in tweet or "M/" in tweet))
        or ("." in tweet and _AFTER_WWW.search(tweet))
        or ("@" in tweet and "USER" in kinds)
        or ("HASHTAG" in kinds and "#" in tweet and not _ONLY_PLACEHOLDERS.fullmatch(tweet))
    ):
        return tweet
    return _MASKABLE.sub(
        lambda hit: f"#{hit.lastgroup}#" if hit.lastgroup in kinds else hit[0], tweet
    )


def looks_masked(tweets: Iterable[str]) -> bool:
    """Whether placeholders outnumber real links, handles and hashtags."""
    hits = (hit for tweet in tweets for hit in _MASKABLE.finditer(tweet))
    return sum(1 if hit.lastgroup == "kept" else -1 for hit in hits) > 0
