"""From records to authors. Nothing here knows of files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from irostereo.data.authors import (
    AUTHOR_TOO_LARGE,
    MAX_AUTHOR_BYTES,
    Author,
    Group,
    is_retweet,
    make_author,
)
from irostereo.data.columns import (
    FILE_NAME,
    Columns,
    NoTextError,
    Owner,
    RowError,
    RowReader,
    account_name,
    choose_columns,
    first_value,
    no_text_error,
)
from irostereo.data.fields import Record, plain_name
from irostereo.data.languages import UNDETERMINED, language_code
from irostereo.data.options import NO_OPTIONS, TableOptions
from irostereo.data.problems import Problems, printable, some
from irostereo.data.records import BadRow, Table, unpacked
from irostereo.data.spool import Spool
from irostereo.data.truth import SEPARATOR, Label, Truth, parse_label
from irostereo.data.values import handle_key
from irostereo.errors import DataError
from irostereo.progress import log

_SAMPLE_RECORDS = 200


@dataclass(slots=True)
class _Timeline:
    """An `Entry` whose tweets wait in the spool."""

    id: str
    display: str | None
    spool: Spool
    number: int
    place: str
    row: int
    characters: int = 0

    @property
    def origin(self) -> str:
        return printable(f"{self.place} {self.row} (author {self.id[:80]})")

    def read(self) -> Author:
        if self.characters > MAX_AUTHOR_BYTES:
            raise DataError(f"{self.origin}: {AUTHOR_TOO_LARGE}")
        tweets: dict[str | int, tuple[str, str]] = {}
        for at, (key, lang, text) in enumerate(self.spool.tweets(self.number)):
            # One export may have cut short what another has in full.
            if len(text) > len(tweets.get(key or at, ("", ""))[1]):
                tweets[key or at] = lang, text
        texts = (text for _, text in tweets.values())
        return make_author(self.id, self._language(tweets.values()), texts, self.origin)

    def _language(self, tweets: Iterable[tuple[str, str]]) -> str | None:
        """The commonest among the author's own tweets."""
        tags = Counter(lang for lang, text in tweets if lang and not is_retweet(text))
        codes: Counter[str] = Counter()
        for tag, count in tags.items():
            try:
                code = None if UNDETERMINED.fullmatch(tag) else language_code(tag, self.origin)
            except DataError:
                # It is refused only if it turns out to be the commonest.
                code = tag
            codes.update({code: count} if code else {})
        return codes.most_common(1)[0][0] if codes else None


class Timelines:
    """Gathers the authors of any number of tables, whatever the order of their rows."""

    def __init__(self, options: TableOptions = NO_OPTIONS) -> None:
        self.errors = Problems()
        self._options = options
        self._spool = Spool()
        self._timelines: dict[str, _Timeline] = {}
        self._labels: dict[str, dict[str, tuple[str, str]]] = {}
        """For each author and label, the id as it is spelt there and the first row to give it."""
        self._columns: dict[str, None] = {}
        self._choices = Problems()
        self._skipped = Problems()
        self._without_text: NoTextError | None = None

    def add(self, table: Table, owner: Owner | None = None) -> None:
        """Raises `DataError` if the table as a whole cannot be used."""
        rows = iter(unpacked(table.rows, self._options.columns))
        first = list(islice(rows, _SAMPLE_RECORDS))
        sample = [record for _, record in first if not isinstance(record, BadRow)]
        if not first:
            raise NoTextError(f"{table.origin}: no tweets")
        place = f"{table.origin}, {table.unit}"
        if not sample:
            raise DataError(f"{place} {first[0][0]}: {first[0][1].cause}")  # type: ignore[union-attr]
        columns = choose_columns(sample, self._options, owner, table.origin)
        if not columns.has_text:
            self._without_text = no_text_error(table.origin, columns, self._options)
        self._columns |= dict.fromkeys(columns.found)
        self._choices.add(table.origin, columns.summary)
        reader = RowReader(columns.export, self._options.split)
        # Unlike a handle, an id may differ from another by its letter case alone.
        is_id = any(plain_name(path).endswith(("id", "id_str")) for path in columns.export.author)
        for count, (number, record) in enumerate(chain(first, rows), start=1):
            try:
                if isinstance(record, BadRow):
                    raise RowError(record.cause)
                fields = reader.pick(record)
                if columns.export.author:
                    author_id = reader.author(fields)
                else:
                    author_id = self._stand_in(owner, count)
                key = author_id if is_id else handle_key(author_id)
                self._add_row(reader, columns, fields, key, author_id, place, number)
            except RowError as error:
                self.errors.add(f"{place} {number}", str(error))

    def _stand_in(self, owner: Owner | None, count: int) -> str:
        """The id of a row's author where no column has it."""
        if owner and (not self._options.split or self._options.author_column == FILE_NAME):
            return owner.name
        return f"{owner.name}-{count}" if owner and owner.evidence == "folder" else str(count)

    def _add_row(
        self,
        reader: RowReader,
        columns: Columns,
        fields: dict[str, list[Any]],
        key: str,
        author_id: str,
        place: str,
        number: int,
    ) -> None:
        if label := first_value(fields["label"]):
            labels = self._labels.setdefault(key, {})
            if label not in labels and len(labels) < 10:
                labels[label] = author_id, f"{place} {number}"
        if not columns.has_text:
            return
        tweets = reader.tweets(fields)
        if (timeline := self._timelines.get(key)) is None:
            display = first_value(fields["display"])
            timeline = self._timelines[key] = _Timeline(
                author_id,
                display and account_name(display),
                self._spool,
                len(self._timelines),
                place,
                number,
            )
        if not tweets:
            self._skipped.add(f"{place} {number}", "the text is empty, so the row is skipped")
        tags = [tag for cell in fields["language"] for tag in _as_list(cell)]
        lang = first_value(tags) or ""
        for at, text in enumerate(tweets):
            timeline.characters += len(text)
            if timeline.characters <= MAX_AUTHOR_BYTES:
                tweet_key = reader.tweet_key(fields, text)
                self._spool.add(
                    timeline.number, f"{tweet_key} {at}" if tweet_key else "", lang, text
                )

    def group(self, origin: str, labels_suffice: bool = False) -> Group:
        """Logs which rows were lost. Call it once, at the end."""
        if not self._timelines and not (labels_suffice and self._labels):
            if self.errors:
                raise DataError("\n".join(self.errors.messages()))
            raise self._without_text or DataError(f"{origin}: no tweets")
        self._spool.finish()
        self._take_display_names()
        for message in self._skipped.messages():
            log.warning("%s", message)
        for message in self.errors.messages():
            log.error("%s", message)
        entries = list(self._timelines.values())
        columns = list(self._columns)
        return Group(
            origin,
            None,
            entries,
            lambda: self._truth(origin),
            columns,
            self.errors.messages(),
            self._choices.messages(),
        )

    def _take_display_names(self) -> None:
        timelines = self._timelines.values()
        names = {handle_key(timeline.display) for timeline in timelines if timeline.display}
        if len(names) == len(timelines):
            for timeline in timelines:
                timeline.id = timeline.display or timeline.id

    def _truth(self, origin: str) -> Truth | None:
        truth: dict[str, Label] = {}
        for key, given in self._labels.items():
            if self._timelines and key not in self._timelines:
                continue
            for text, (author_id, where) in given.items():
                author_id = self._timelines[key].id if self._timelines else author_id
                label = parse_label(text, where)
                first = truth.setdefault(author_id, label)
                if str(label).casefold() != str(first).casefold():
                    both = f"{SEPARATOR.join(first)} and {SEPARATOR.join(label)}"
                    raise DataError(f"{where}: {some([author_id])} has two labels, {both}")
        return Truth(origin, truth, lists_all=False) if truth else None


def records_group(
    records: Iterable[Record], origin: str, options: TableOptions = NO_OPTIONS
) -> Group:
    """The authors of records that are already in memory, by the same rules as a file's."""
    timelines = Timelines(options)
    timelines.add(Table(origin, enumerate(records, start=1), "row"))
    return timelines.group(origin)


def _as_list(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]
