"""Identifies the language of a timeline that states none."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from irostereo.data.sampling import evenly_spaced
from irostereo.errors import OutputError
from irostereo.text.masking import PLACEHOLDER, mask

_TWEETS_READ = 40
_PARTS = 5
_PART_CHARACTERS = 300
# The identifier is easily misled by a few words, above all by slang and names.
_FEWEST_BYTES = 100
_LIKELY = 0.4
_PLAIN = 0.75
_NO_LANGUAGE = "zxx"
# Nigerian Pidgin, Aragonese and Extremaduran: casual English and Spanish get taken for them.
_LOOK_ALIKES = {"pcm", "an", "ext"}


@cache
def _identifier() -> Any:
    # Imported here because loading takes most of a second, and a stated language needs none.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError as error:
        raise OutputError(
            f"the language identifier is unpacked in the temporary folder, which failed: {error}; "
            "give --lang, or set TMPDIR to a writable folder"
        ) from error
    identifier.set_languages(sorted(set(identifier.labels) - _LOOK_ALIKES))
    return identifier


def plain_language(tweets: Sequence[str]) -> str | None:
    """The language of nearly all of a timeline; None if it is mixed, or too short to tell."""
    # Spread over the timeline, but the same whatever the order of its rows.
    distinct = sorted(set(tweets))
    sample = evenly_spaced(distinct, _TWEETS_READ)
    texts = [_words(tweet) for tweet in sample]
    vocabulary = " ".join({word for text in texts for word in text.split()})
    count = min(_PARTS, len(vocabulary.encode()) // _FEWEST_BYTES, len(texts))
    votes: Counter[str] = Counter()
    for start in range(count):
        language, probability = _identifier().classify(
            " ".join(texts[start::count])[:_PART_CHARACTERS]
        )
        # Close relatives, such as Spanish and Galician, share the probability among them.
        votes[language] += probability >= _LIKELY and language != _NO_LANGUAGE
    return next((language for language, won in votes.items() if won >= _PLAIN * count), None)


def _words(tweet: str) -> str:
    words = PLACEHOLDER.sub(" ", mask(tweet[:_PART_CHARACTERS])).lower().split()
    return " ".join(word for word in words if any(map(str.isalpha, word)))
