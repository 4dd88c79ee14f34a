"""Sorts tweets by author without holding them in memory."""

import marshal
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from irostereo.errors import OutputError

_CACHE_KILOBYTES = 32_000
_CHARACTERS_PER_WRITE = 1_000_000
_CHARACTERS_OF_OVERHEAD = 200


class Spool:
    """A nameless SQLite database, which goes to the temporary folder once it outgrows its cache."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            f"PRAGMA cache_size = -{_CACHE_KILOBYTES}; PRAGMA journal_mode = OFF;"
            "CREATE TABLE tweets (author INTEGER, tweets BLOB)"
        )
        self._turn = threading.Lock()
        self._waiting: defaultdict[int, list[tuple[str, str, str]]] = defaultdict(list)
        self._characters = 0

    def add(self, author: int, key: str, lang: str, text: str) -> None:
        self._waiting[author].append((key, lang, text))
        self._characters += len(text) + _CHARACTERS_OF_OVERHEAD
        if self._characters > _CHARACTERS_PER_WRITE:
            self._write()

    def finish(self) -> None:
        self._write()
        with self._access():
            self._database.execute("CREATE INDEX by_author ON tweets (author)")
            self._database.commit()

    def tweets(self, author: int) -> list[tuple[str, ...]]:
        """The key, language and text of each of an author's tweets, in the order of adding."""
        query = "SELECT tweets FROM tweets WHERE author = ? ORDER BY rowid"
        with self._access():
            rows = self._database.execute(query, (author,))
            return [tweet for (tweets,) in rows for tweet in marshal.loads(tweets)]

    def _write(self) -> None:
        # A row for each author, not each tweet. marshal also keeps the half emoji that JSON allows.
        rows = ((author, marshal.dumps(tweets)) for author, tweets in self._waiting.items())
        with self._access():
            self._database.executemany("INSERT INTO tweets VALUES (?, ?)", rows)
        self._waiting.clear()
        self._characters = 0

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.OperationalError as error:
            raise OutputError(
                f"a large table is sorted in the temporary folder, which failed: {error}; "
                "set TMPDIR to a folder with room for it"
            ) from error
