"""From a dataset's entries to batches, and from a batch to authors that a model can answer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from irostereo.data.authors import Author, Entry
from irostereo.data.pan import size_on_disk
from irostereo.ensemble.prediction import Failure
from irostereo.errors import DataError
from irostereo.text.language import plain_language

Batch = Sequence[Entry | Failure]
"""It can be sent to another process, and no two of its entries have the same id."""


@dataclass(frozen=True)
class _ReadEntry:
    id: str
    origin: str
    author: Author

    def read(self) -> Author:
        return self.author


def batches(
    entries: Sequence[Entry], authors: int, characters: int, shares_files: bool = True
) -> Iterator[Batch]:
    """Each ends once it has that many `authors` or `characters`. Where its reader `shares_files`
    with this process, an author with a file of its own is left unread."""
    batch: dict[str, Entry | Failure] = {}
    held = 0
    for entry in entries:
        if len(batch) >= authors or held > characters or entry.id in batch:
            yield list(batch.values())
            batch, held = {}, 0
        batch[entry.id], size = _portable(entry, shares_files)
        held += size
    if batch:
        yield list(batch.values())


def _portable(entry: Entry, shares_files: bool) -> tuple[Entry | Failure, int]:
    if shares_files and (size := size_on_disk(entry)):
        return entry, size
    try:
        author = entry.read()
    except DataError as error:
        return Failure(entry.id, str(error)), 0
    return _ReadEntry(entry.id, entry.origin, author), sum(map(len, author.tweets))


def admit_all(
    batch: Batch, known: Collection[str], assumed_lang: str | None
) -> list[Author | Failure]:
    admitted: list[Author | Failure] = []
    for item in batch:
        try:
            admitted.append(item if isinstance(item, Failure) else admit(item, known, assumed_lang))
        except DataError as error:
            admitted.append(Failure(item.id, str(error)))
    return admitted


def admit(entry: Entry, known: Collection[str], assumed_lang: str | None) -> Author:
    """Reads an author and settles its language. Raises `DataError` unless that is `known`."""
    author = entry.read()
    lang = author.lang or assumed_lang
    if lang is None and (lang := plain_language(author.tweets)) and lang not in known:
        raise DataError(
            f"{entry.origin}: is written in {lang!r}, and the model knows {', '.join(known)}; "
            "--lang has it answered all the same"
        )
    lang = lang or (min(known) if len(known) == 1 else None)
    if lang not in known:
        stated = f"is in {lang!r}" if lang else "states no language (give one with --lang)"
        advice = "; --lang overrules a folder's name" if author.lang else ""
        raise DataError(f"{entry.origin}: {stated}, and the model knows {', '.join(known)}{advice}")
    return replace(author, lang=lang)


class Namesakes:
    """Notices an author with the id and language of an earlier one, whose answer it would take."""

    def __init__(self) -> None:
        self._first: dict[str, Entry] = {}

    def checked(self, entry: Entry, author: Author | Failure) -> Author | Failure:
        if isinstance(author, Failure):
            return author
        if (first := self._first.setdefault(f"{author.lang}/{author.id}", entry)) is entry:
            return author
        return Failure(entry.id, f"{entry.origin}: has the same id and language as {first.origin}")
