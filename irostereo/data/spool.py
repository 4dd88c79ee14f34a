"""Sorts tweets by author without holding them in memory."""

import sqlite3
import threading
import weakref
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
            "CREATE TABLE tweets (author INTEGER, key BLOB, lang BLOB, text BLOB)"
        )
        self._turn = threading.Lock()
        self._waiting: list[tuple[int, bytes, bytes, bytes]] = []
        self._characters = 0

    def add(self, author: int, key: str, lang: str, text: str) -> None:
        self._waiting.append((author, _encoded(key), _encoded(lang), _encoded(text)))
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
        query = "SELECT key, lang, text FROM tweets WHERE author = ? ORDER BY rowid"
        with self._access():
            rows = self._database.execute(query, (author,))
            return [(_decoded(key), _decoded(lang), _decoded(text)) for key, lang, text in rows]

    def _write(self) -> None:
        with self._access():
            self._database.executemany("INSERT INTO tweets VALUES (?, ?, ?, ?)", self._waiting)
        self._waiting, self._characters = [], 0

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


def _encoded(text: str) -> bytes:
    # JSON can hold half an emoji, which SQLite's text cannot.
    return text.encode("utf-8", "surrogatepass")


def _decoded(content: bytes) -> str:
    return content.decode("utf-8", "surrogatepass")
