"""The output folder: `<lang>/<id>.xml`, and nothing else inside `<lang>/`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from lxml import etree

from irostereo.data.files import File, read_bytes, text_lines
from irostereo.data.markup import parse_xml
from irostereo.data.values import canonical_id
from irostereo.errors import DataError, OutputError
from irostereo.store import fingerprint, require_writable, write_text

_MAX_ANSWER_BYTES = 1_000_000
_MAX_NAME_BYTES = 200
_UNFIT_FOR_A_NAME = re.compile(r'^\.|[/\\:*?"<>|]' if os.name == "nt" else r"^\.|[/\\]")
_CAVEATS = ".irostereo-caveats.txt"
_LOCK = ".irostereo.lock"
_HEADER_CHARACTERS = 100_000
SCORES_HEADER = re.compile(r'id,lang,label,"?p_.*,agreement,tweets,too_short,decided_by\b')
TWEET_SCORES_HEADER = re.compile(r'id,text(,p_[^,\r\n]*|,"p_[^\r\n]*"){2,}\r?\n')


def read_answer(path: Path) -> dict[str, str]:
    """The attributes of an answer file."""
    root = parse_xml(read_bytes(path, _MAX_ANSWER_BYTES), str(path))
    if root.tag != "author" or len(root) or not root.get("id"):
        raise DataError(f'{path}: not an answer file of the form <author id="…" type="…"/>')
    return {str(name): canonical_id(value) for name, value in root.items()}


def read_caveats(root: Path) -> list[str]:
    """What the run that wrote a folder of answers wants said beside their score."""
    path = root / _CAVEATS
    return [line.strip() for line in text_lines(path, None, 1_000)] if path.is_file() else []


def answer_name(author_id: str) -> str:
    """The id, or where that cannot name a file, what can of it and a digest of the whole."""
    size = len(author_id.encode(errors="replace"))
    if size <= _MAX_NAME_BYTES and not _UNFIT_FOR_A_NAME.search(author_id):
        return f"{author_id}.xml"
    readable = re.sub(r"\W", "_", author_id[:40])
    return f"{readable}-{fingerprint(author_id)[:16]}.xml"


def is_scores_file(file: File) -> bool:
    """Whether `--scores` or `--tweet-scores` wrote `file`."""
    if not file.name.lower().endswith(".csv"):
        return False
    try:
        header = next(text_lines(file, None, _HEADER_CHARACTERS), "")
    except DataError:
        return False
    return bool(SCORES_HEADER.match(header) or TWEET_SCORES_HEADER.match(header))


class AnswerFolder:
    """Checks on creation that nothing but earlier answers can be overwritten."""

    def __init__(self, root: Path, languages: Iterable[str], inputs: Iterable[Path]) -> None:
        self._root = root
        self._folders = [root / lang for lang in languages]
        self._written: defaultdict[str, set[str]] = defaultdict(set)
        taken = {path.resolve() for path in inputs}
        for folder in (root, *self._folders):
            if folder.resolve() in taken:
                raise OutputError(f"{root}: the answers would overwrite the input in {folder}")
            if folder.exists() and not folder.is_dir():
                raise OutputError(f"{folder}: is a file, not a folder")
        for path in self.leftovers():
            if path.suffix.lower() == ".xml" and not path.name.startswith("."):
                try:
                    read_answer(path)
                except DataError as error:
                    raise OutputError(
                        f"{path}: not an answer, and answers could overwrite it; "
                        "choose another output folder"
                    ) from error
        require_writable(root)

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keeps other runs out, as the answers of two would be mixed."""
        is_new = not self._root.exists()
        self._root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._root / _LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise OutputError(f"{self._root}: another run is writing answers here") from error
        try:
            yield
        finally:
            # While it is still held, so that it cannot be another run's. Windows does it itself.
            with suppress(OSError):
                (self._root / _LOCK).unlink()
            lock.release()
            if is_new:
                with suppress(OSError):
                    self._root.rmdir()

    def holds(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder.resolve()) for folder in self._folders)

    def write(self, author_id: str, lang: str, labels: Mapping[str, str]) -> None:
        path = self._root / lang / answer_name(author_id)
        try:
            element = etree.Element("author", {"id": author_id, "lang": lang, **labels})
        except ValueError as error:
            raise OutputError(f"{path}: XML cannot hold the labels {dict(labels)!r}") from error
        # The evaluator counts or crashes on any stray file in <lang>/, so none is made there.
        write_text(path, etree.tostring(element, encoding="unicode") + "\n", scratch=self._root)
        self._written[lang].add(path.name)

    def withdraw(self, authors: Iterable[tuple[str, str | None]]) -> int:
        """Remove, and count, the earlier answers of authors that this run has not answered.

        Each author is an id and its language, if that is known.
        """
        written = set().union(*self._written.values())
        names = {(answer_name(author_id), lang) for author_id, lang in authors}
        stale = [
            path
            for path in self.leftovers()
            if (path.name, path.parent.name) in names
            or ((path.name, None) in names and path.name not in written)
        ]
        for path in stale:
            path.unlink()
        return len(stale)

    def leave_caveats(self, caveats: Sequence[str]) -> None:
        """An earlier run's stay for as long as any of its answers do."""
        with suppress(OutputError, OSError):  # The run has logged them too.
            if caveats:
                write_text(self._root / _CAVEATS, "".join(f"{line}\n" for line in caveats))
            elif not any(self.leftovers()):
                (self._root / _CAVEATS).unlink(missing_ok=True)

    def leftovers(self) -> Iterator[Path]:
        """What the language folders hold that this run did not write."""
        for folder in filter(Path.is_dir, self._folders):
            for name in sorted(path.name for path in folder.iterdir()):
                if name not in self._written[folder.name]:
                    yield folder / name
