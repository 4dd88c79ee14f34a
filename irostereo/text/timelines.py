"""What counts as a timeline's own, distinct text."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from irostereo.data.authors import is_retweet
from irostereo.text.masking import mask

_WORDLESS = re.compile(r"(?:RT )?(?:#(?:USER|URL|HASHTAG)#|[\W\d_])*+")


def has_words(tweet: str) -> bool:
    return bool(worded([tweet]))


def worded(tweets: Iterable[str]) -> set[str]:
    """The distinct tweets that have words. Links and mentions are none, and make none distinct."""
    texts = {mask(tweet, ("USER", "URL")) for tweet in tweets}
    return {text.lower() for text in texts if not _WORDLESS.fullmatch(text)}


def without_retweets(tweets: Sequence[str], keep_masked: bool) -> tuple[str, ...]:
    """With `keep_masked`, text that PAN has masked stays as PAN gives it."""
    return tuple(
        tweet
        for tweet in tweets
        if not is_retweet(tweet) or (keep_masked and tweet.startswith("RT #USER#"))
    )


def without_copied_rows(tweets: tuple[str, ...]) -> tuple[str, ...]:
    """Undoes the repetition of every row, or of a whole file. An author's own repeats stay."""
    copies = math.gcd(*Counter(tweets).values())
    if copies < 2:
        return tweets
    is_by_row = all(tweets[start::copies] == tweets[::copies] for start in range(1, copies))
    if is_by_row:
        return tweets[::copies]
    wanted, seen = Counter(tweets), Counter[str]()
    kept = []
    for tweet in tweets:
        seen[tweet] += 1
        if seen[tweet] * copies <= wanted[tweet]:
            kept.append(tweet)
    return tuple(kept)
