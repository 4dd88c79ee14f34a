"""PAN's masking of links, handles and hashtags."""

import re
from collections.abc import Iterable

PLACEHOLDER = re.compile(r"#(USER|URL|HASHTAG)#")

_ONLY_PLACEHOLDERS = re.compile(r"[^#]*+(?:#(?:USER|URL|HASHTAG)#[^#]*+)*+")
_MASKABLE = re.compile(
    r"(?P<kept>#(?:USER|URL|HASHTAG)#)"
    r"|(?P<URL>(?i:https?://|\bwww\.|\bpic\.twitter\.com/)\S*[^\s.,;:!?)\]\"'”’])"
    r"|(?P<USER>(?<![\w#])@[A-Za-z0-9_]+)"
    r"|(?P<HASHTAG>(?<!&)#(?=\d*[^\W\d])\w+)"
)


def mask(tweet: str, kinds: tuple[str, ...] = ("USER", "URL", "HASHTAG")) -> str:
    """Raw text in its masked form. Masked text stays as it is."""
    # Most tweets hold nothing to mask, and these tests say so far sooner than the pattern.
    if not (
        ("URL" in kinds and ("/" in tweet or "w." in tweet or "W." in tweet))
        or ("USER" in kinds and "@" in tweet)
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
