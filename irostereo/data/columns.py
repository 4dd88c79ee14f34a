"""Chooses a table's columns from its first records, and reads tweets out of records with them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from irostereo.data.authors import MAX_TWEET_CHARACTERS, TWEET_TOO_LONG, as_retweet
from irostereo.data.exports import (
    ACCOUNT_IN_ADDRESS,
    DELETED,
    EXPORTS,
    RETWEET_KINDS,
    Export,
    Paths,
)
from irostereo.data.fields import Picker, Record, field_names, plain_name, values_at
from irostereo.data.markup import html_text
from irostereo.data.options import TableOptions
from irostereo.data.problems import some
from irostereo.data.values import MISSING, ROUNDED_NUMBER, cell_value
from irostereo.errors import DataError

FILE_NAME = "@file"
"""As the author column: each file is one author, whatever its columns."""

_COLUMNS_SHOWN = 40
_FALSE = frozenset(["0", "-1", "false", "no", "n", "f", "none", "[]", "{}"])
_TRUE = frozenset(["1", "true", "yes", "y", "t"])
_BYTES_LITERAL = re.compile(r"""b'([^'\\]|\\.)*'|b"([^"\\]|\\.)*\"""")
# A spreadsheet that shows a long id in full has zeros after its first 15 digits.
_ZEROED_ID = re.compile(r"\d{15}0+")
_NAMES_A_PERSON = re.compile(
    r"user|author|name|handle|account|owner|sender|creator|poster|speaker|writer|person|member"
    r"|profile|channel|(^|_)(by|who|from|uid)($|_)"
)
_ABOUT_OTHERS = re.compile(r"reply|mention|retweet|quote|entities|place|media|(?<!ac)count")
_ABOUT_A_TWEET = re.compile(
    r"^$|^unnamed|^(tweet_|status_)?id(_str)?$|created|date|time|(?<!ac)count|like|fav|view|impression"
    r"|engagement|metric|lang|url|link|hashtag|repl|truncated|sensitive|^source$|^edit"
)


class Owner(NamedTuple):
    """Whom a table belongs to if no column says so."""

    name: str
    evidence: str
    """`account` for an archive's own record, `folder` for one file of several, or `file`."""


class NoTextError(DataError):
    """A table holds no tweets. In a folder, it may be there for another purpose."""


class RowError(Exception):
    """The cause for which a record is lost."""


@dataclass(frozen=True)
class Columns:
    """A table's export, narrowed down to the one author column and by the user's options."""

    export: Export
    found: Sequence[str]
    summary: str
    has_text: bool


def choose_columns(
    sample: Sequence[Record], options: TableOptions, owner: Owner | None, origin: str
) -> Columns:
    """Raises `DataError`, with the columns found and the option to use, if they do not do."""
    # One record of each shape is enough to tell which fields there are.
    shapes = {tuple(field_names(record)): record for record in sample}
    found = list(dict.fromkeys(name for names in shapes for name in names))
    listing = f"the columns are {some(filter(None, found), _COLUMNS_SHOWN)}"

    def present(paths: Paths) -> Paths:
        return tuple(p for p in paths if any(values_at(r, (p,)) for r in shapes.values()))

    export = next(known for known in EXPORTS if present(known.signature) == known.signature)
    given: dict[str, Any] = {role: (column,) for role, column in options.columns.items()}
    if "author" in given:
        given |= {"display": (), "retweeter": ()}
    if "text" in given:
        given |= {"title": ()}
    export = replace(export, **given)
    if options.split:
        # A row is a timeline, so its id is the author's.
        author = export.author if "author" in given else (*export.author, "id")
        export = replace(export, author=author, tweet_id=())
    if present(export.tweet_id) and _is_shared_by_tweets(sample, export.tweet_id, export.text):
        export = replace(export, tweet_id=())
    flagged = sample if present(export.flag) else ()
    flags = {value.lower() for record in flagged for value in _values(record, export.flag)}
    if flags <= _TRUE | _FALSE:
        export = replace(export, retweet=export.retweet + export.flag)

    texts, authors = present(export.text), _usable(sample, present(export.author))
    labels = present(export.label)[:1]
    by_file = options.author_column == FILE_NAME and owner is not None
    lacks_author = not (authors or by_file)
    if lacks_author and "author" not in given:
        lacks_author = not options.split and not _is_one_timeline(sample, found, export, owner)
    if lacks_author or not (texts or (authors and labels)):
        lacking = [role for role, ok in (("author", not lacks_author), ("text", texts)) if not ok]
        lacking = lacking if authors or texts or options.split else ["author", "text"]
        raise (DataError if texts else NoTextError)(_refusal(origin, lacking, listing, options))

    display = tuple(path for path in present(export.display) if authors)
    export = replace(export, author=authors[:1], display=display, label=labels or export.label)
    stand_in = "its row" if options.split and not by_file else "its file"
    taken = {
        "author": authors[:1] or (stand_in,),
        "text": present(export.title) + texts,
        "label": labels,
        "language": present(export.language)[:1],
        "tweet id": present(export.tweet_id + export.row_id)[:1] if texts else (),
        "retweet mark": present(export.retweet),
    }
    summary = ", ".join(f"{role} from {' or '.join(at)}" for role, at in taken.items() if at)
    prefix = f"{export.name}; " if export.signature else ""
    return Columns(export, found, prefix + summary, bool(texts))


def no_text_error(origin: str, columns: Columns, options: TableOptions) -> NoTextError:
    listing = f"the columns are {some(columns.found, _COLUMNS_SHOWN)}"
    return NoTextError(_refusal(origin, ["text"], listing, options))


def _refusal(origin: str, roles: list[str], listing: str, options: TableOptions) -> str:
    given = options.columns
    lacking = " and no ".join(
        f"column {given[role]!r}" if role in given else f"{role} column" for role in roles
    )
    advice = " and ".join(f"--{role}-column" for role in roles)
    advice = f"Choose with {advice}, by name or, without a header, by number from 1"
    if "author" in roles:
        advice += (
            f". If a file is one author, give --author-column {FILE_NAME}; "
            "if a row is, give --split with what separates its tweets"
        )
    return f"{origin}: no {lacking}; {listing}. {advice}"


def _values(record: Record, paths: Paths) -> list[str]:
    return [text for text in map(cell_value, values_at(record, paths)) if text]


def _usable(sample: Sequence[Record], paths: Paths) -> Paths:
    """The author columns that hold ids, those that are whole and mostly filled first."""
    flaws = {}
    for path in paths:
        ids = [text for record in sample for text in _values(record, (path,))]
        # A nested user that was written into one cell changes with its follower count.
        if ids and not any(text.startswith(("{'", '{"')) for text in ids):
            flaws[path] = (any(map(ROUNDED_NUMBER.fullmatch, ids)), 2 * len(ids) < len(sample))
    return tuple(sorted(flaws, key=flaws.__getitem__))


def _is_shared_by_tweets(sample: Sequence[Record], ids: Paths, texts: Paths) -> bool:
    """An id that several texts have, again and again, is that of an author or a thread."""
    tweets = {
        (found[0], *_values(record, texts)) for record in sample if (found := _values(record, ids))
    }
    return len(tweets) > 2 and 2 * len({tweet[0] for tweet in tweets}) <= len(tweets)


def _is_one_timeline(
    sample: Sequence[Record], found: Sequence[str], export: Export, owner: Owner | None
) -> bool:
    """Taking a file for one author must not merge those of a column with an unknown name."""
    if owner is None or owner.evidence == "account":
        return owner is not None
    if _is_shared_by_tweets(sample, ("id",), export.text):
        return False
    texts = set(map(plain_name, export.text))
    others = [n for n in map(plain_name, found) if n not in texts and not _ABOUT_OTHERS.search(n)]
    if any(map(_NAMES_A_PERSON.search, others)):
        return False
    return owner.evidence == "folder" or all(map(_ABOUT_A_TWEET.search, others))


class RowReader:
    """Reads the fields of one table's records."""

    def __init__(self, export: Export, split: str | None) -> None:
        self._markup = export.markup
        self._split = split
        self.pick = Picker(
            {
                role: paths
                for role, paths in vars(export).items()
                if isinstance(paths, tuple) and role not in ("signature", "flag")
            }
        )

    def author(self, fields: dict[str, list[Any]]) -> str:
        author_id = first_value(fields["retweeter"] + fields["author"])
        if not author_id or author_id in DELETED or author_id == "None":
            raise RowError("the row has no author")
        if ROUNDED_NUMBER.fullmatch(author_id):
            raise RowError(
                "a spreadsheet has rounded the id, which can merge authors; "
                "export again with the column formatted as text"
            )
        return author_id

    def tweets(self, fields: dict[str, list[Any]]) -> list[str]:
        """The row's tweets, with retweets marked; none for a post without words."""
        text = _text(fields["text"])
        if "title" in fields and (title := _text(fields["title"])):
            text = f"{title}\n{text or ''}".strip()
        is_retweet = ("retweet" in fields and any(map(_is_set, fields["retweet"]))) or (
            "kind" in fields and any(map(_is_retweet, fields["kind"]))
        )
        if text is None and not is_retweet:
            is_nested = any(isinstance(value, dict | list) for value in fields["text"])
            raise RowError("text must be text or a number" if is_nested else "the row has no text")
        text = text or ""
        if self._markup == "html":
            text = html_text(text)
        elif self._markup == "escaped":
            text = text.replace("\\n", "\n").replace("\\r", "\r")
        tweets = _parts(text, self._split) if self._split else [text]
        if len(text) > MAX_TWEET_CHARACTERS and max(map(len, tweets)) > MAX_TWEET_CHARACTERS:
            raise RowError(TWEET_TOO_LONG)
        if any(map(_BYTES_LITERAL.fullmatch, tweets)):
            raise RowError(
                "the text is a Python bytes literal, b'…'; export it again without .encode()"
            )
        if is_retweet:
            name = account_name(first_value(fields["retweeted"]) or "")
            return [as_retweet(tweet, name) for tweet in tweets]
        return list(filter(None, tweets))

    def tweet_key(self, fields: dict[str, list[Any]], text: str) -> str | None:
        """Equal for an author's rows that are one tweet."""
        tweet_id = first_value(fields["tweet_id"])
        if tweet_id and not (ROUNDED_NUMBER.fullmatch(tweet_id) or _ZEROED_ID.fullmatch(tweet_id)):
            return tweet_id
        row_id = tweet_id or first_value(fields["row_id"])
        return row_id and f"{row_id} {hash(text)}"


def first_value(cells: list[Any]) -> str | None:
    for cell in cells:
        if text := cell_value(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell):
            return text
    return None


def account_name(text: str) -> str:
    return address[1] if (address := ACCOUNT_IN_ADDRESS.fullmatch(text)) else text


def _is_set(cell: object) -> bool:
    if isinstance(cell, dict | list):
        return bool(cell)
    return (cell_value(cell) or "0").lower() not in _FALSE


def _is_retweet(kind: object) -> bool:
    return isinstance(kind, str) and kind.strip().lower() in RETWEET_KINDS


def _text(cells: list[Any]) -> str | None:
    """The first text that is filled; blank if a post has no words, and None if they are lost."""
    blank = None
    for cell in cells:
        if isinstance(cell, bytes):
            try:
                cell = cell.decode()
            except UnicodeDecodeError as error:
                raise RowError("the text is not UTF-8") from error
        is_lost = isinstance(cell, float) and math.isnan(cell)
        if is_lost or cell is None or isinstance(cell, bool | dict | list):
            continue
        text = str(cell).strip()
        if not text or text in DELETED:
            blank = ""
        elif text not in MISSING:
            return text
    return blank


def _parts(text: str, separator: str) -> list[str]:
    # The MBTI corpus puts single quotes around each whole timeline.
    if separator in text and text[0] == text[-1] == "'":
        text = text[1:-1]
    return [part.strip() for part in text.split(separator)]
