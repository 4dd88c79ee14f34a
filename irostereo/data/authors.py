"""One author, and the PAN XML file that holds one."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from lxml import etree

from irostereo.errors import DataError

MAX_AUTHOR_BYTES = 50_000_000
MAX_TWEET_CHARACTERS = 100_000
MAX_ID_BYTES = 200

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*")
_UNSAFE_IN_ID = re.compile(r"^\.|[/\\\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_RETWEET = re.compile(r"RT (@\w|#USER#)")
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
_HOLDER_OF_STRAY_TEXT = (
    "(/descendant::text()[normalize-space()][not(ancestor::*[local-name()='document'])])[1]/.."
)


@dataclass(frozen=True)
class Author:
    """A timeline. A retweet is marked by how its text starts; see `is_retweet`."""

    id: str
    lang: str | None
    tweets: tuple[str, ...]


def is_retweet(tweet: str) -> bool:
    return bool(_RETWEET.match(tweet))


def canonical_id(text: str) -> str:
    # macOS spells accents in file names differently from the truth file that lists them.
    return unicodedata.normalize("NFC", text.strip())


def make_author(author_id: str, lang: str | None, tweets: Iterable[str], origin: str) -> Author:
    """Check an author from any source, and even out what differs between ways of saving text."""
    if not author_id or _UNSAFE_IN_ID.search(author_id) or len(author_id.encode()) > MAX_ID_BYTES:
        raise DataError(
            f"{origin}: the id {author_id[:80]!r} cannot name an answer file; an id has 1 to "
            f"{MAX_ID_BYTES} bytes, no slash or control character, and no leading dot"
        )
    texts = [text for tweet in tweets if (text := tweet.strip())]
    if not texts:
        raise DataError(f"{origin}: no tweets")
    if max(map(len, texts)) > MAX_TWEET_CHARACTERS:
        raise DataError(f"{origin}: a tweet is over {MAX_TWEET_CHARACTERS:,} characters long")
    if sum(map(len, texts)) > MAX_AUTHOR_BYTES:
        raise DataError(f"{origin}: over the limit of {MAX_AUTHOR_BYTES // 10**6} MB an author")
    return Author(author_id, language_code(lang, origin), tuple(map(_canonical_text, texts)))


def _canonical_text(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    # Web pages and spreadsheets put non-breaking spaces where the writer typed plain ones.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return unicodedata.normalize("NFC", _LONE_SURROGATE.sub("\ufffd", text))


def language_code(tag: str | None, origin: str) -> str | None:
    """`EN` and `en-GB` are both `en`; a blank is no language."""
    if not tag or not tag.strip():
        return None
    if match := _LANGUAGE_TAG.fullmatch(tag.strip().lower()):
        return match[1]
    raise DataError(f"{origin}: {tag[:40]!r} is not a language code such as 'en'")


def parse_xml(content: bytes, origin: str) -> etree._Element:
    """Parse without reading any file or address that the document names."""
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg).splitlines()[0]
        raise DataError(f"{origin}, line {error.lineno}: malformed XML: {cause}") from error


def parse_author(content: bytes, author_id: str, folder_lang: str | None, origin: str) -> Author:
    """Read the tweets and the language. Other attributes can hold the label and are never read."""
    root = parse_xml(content, origin)
    for entity in root.iter(etree.Entity):
        raise DataError(
            f"{origin}, line {entity.sourceline}: custom entities such as {entity.text} "
            "are not expanded; write the text itself"
        )
    for element in root.xpath(_HOLDER_OF_STRAY_TEXT):
        raise DataError(f"{origin}, line {element.sourceline}: text outside any <document>")
    lang = language_code(root.get("lang"), origin)
    if lang and folder_lang and lang != folder_lang:
        raise DataError(f"{origin}: lang is {lang!r}, but its folder is for {folder_lang!r}")
    tweets = (
        "".join(document.itertext()) if len(document) else document.text or ""
        for document in root.iter("{*}document")
    )
    return make_author(author_id, lang or folder_lang, tweets, origin)
