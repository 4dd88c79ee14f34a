"""Finds the authors of a dataset and their truth, without reading an author until asked."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from irostereo.data.authors import MAX_AUTHOR_BYTES, Author, canonical_id, make_author, parse_author
from irostereo.data.tables import TABLE_SUFFIXES, read_table
from irostereo.data.truth import File, Label, read_truth
from irostereo.errors import DataError
from irostereo.progress import log

Source = str | os.PathLike[str] | Mapping[str, Iterable[str]]

# Only these count as a language when they are a folder's name: `in` and `my` do not.
_CODES = (
    "af ar bg bn ca cs cy da de el en es et eu fa fi fr ga gl gu he hi hr hu it ja kn ko lt lv "
    "mk mr ms nl no pa pl pt ro ru sk sl sq sr sv sw ta te th tl tr uk ur vi zh"
)
FOLDER_LANGUAGES = frozenset(_CODES.split())


class Entry(Protocol):
    """An author that has been found."""

    @property
    def id(self) -> str: ...

    @property
    def origin(self) -> str: ...

    def read(self) -> Author:
        """Raises `DataError` if the author cannot be used."""


@dataclass(frozen=True, slots=True)
class _TextEntry:
    id: str
    origin: str
    make: Callable[[], Author]

    def read(self) -> Author:
        return self.make()


@dataclass(frozen=True, slots=True)
class _FileEntry:
    """Holds little more than a name, as a run keeps one for every author."""

    folder: File
    name: str
    lang: str | None
    files_with_id: int

    @property
    def id(self) -> str:
        return _file_id(self.name)

    @property
    def origin(self) -> str:
        return str(self.folder / self.name)

    def read(self) -> Author:
        return _read_file(self.folder / self.name, self.id, self.lang, self.files_with_id)


@dataclass(frozen=True)
class Truth:
    origin: str
    labels: dict[str, Label]
    dev_ids: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Group:
    """Authors that share a truth: a language folder, a table or a mapping."""

    origin: str
    lang: str | None
    entries: Sequence[Entry]
    truth: Callable[[], Truth | None]


def open_dataset(source: Source) -> list[Group]:
    """`source` is a folder, a zip archive, a table, one XML file, or a mapping of id to tweets."""
    if isinstance(source, Mapping):
        return [_mapping_group(source)]
    path = Path(source)
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            return _folder_groups(path)
        if not path.exists():
            raise DataError(f"{path}: no such file or folder")
        if suffix == ".zip":
            return _folder_groups(zipfile.Path(path))
    except (OSError, zipfile.BadZipFile) as error:
        raise DataError(f"{path}: cannot be read: {error}") from error
    if suffix in TABLE_SUFFIXES:
        return [_table_group(path)]
    if suffix == ".xml":
        return [_language_group(path.parent, [path.name])]
    kinds = ", ".join((".zip", ".xml", *TABLE_SUFFIXES))
    raise DataError(f"{path}: a dataset is a folder, or a file ending in one of {kinds}")


def folder_language(folder: File) -> str | None:
    name = _spelt_out(folder).name.lower()
    return name if name in FOLDER_LANGUAGES else None


def _spelt_out(folder: File) -> Any:
    """`.` and `..` have neither a name nor a parent until they are resolved."""
    return folder.resolve() if isinstance(folder, Path) and folder.name in ("", "..") else folder


def visible(folder: File) -> Iterator[File]:
    for name in sorted(child.name for child in folder.iterdir()):
        if not name.startswith(".") and name != "__MACOSX":
            yield folder / name


def _xml_names(folder: File) -> list[str]:
    return [child.name for child in visible(folder) if child.name.lower().endswith(".xml")]


def _file_id(name: str) -> str:
    return canonical_id(name[: -len(".xml")])


def find_truth(folder: File) -> Truth | None:
    """PAN keeps the truth in the language folder, or beside it as `<lang>.txt`."""
    files = {child.name.lower(): child for child in visible(folder)}
    if (train := files.get("truth-train.txt")) and (dev := files.get("truth-dev.txt")):
        train_labels, dev_labels = read_truth(train), read_truth(dev)
        for author_id in train_labels.keys() & dev_labels.keys():
            raise DataError(f"{dev}: {author_id} is in {train.name} too")
        return Truth(f"{train} with {dev.name}", train_labels | dev_labels, frozenset(dev_labels))
    if file := files.get("truth.txt"):
        return Truth(str(file), read_truth(file))
    if lang := folder_language(folder):
        beside = _spelt_out(folder).parent / f"{lang}.txt"
        if beside.is_file():
            return Truth(str(beside), read_truth(beside))
    return None


def _folder_groups(root: File) -> list[Group]:
    subfolders = [child for child in visible(root) if child.is_dir()]
    languages = [folder for folder in subfolders if len(folder.name) == 2 and folder.name.isalpha()]
    found = [(folder, names) for folder in (root, *languages) if (names := _xml_names(folder))]
    if not found and len(subfolders) == 1:
        # Archives wrap the dataset in a folder of its own name.
        return _folder_groups(subfolders[0])
    if not found:
        inside = ", ".join(child.name for child in islice(visible(root), 5))
        hint = f"; it holds {inside}" if inside else ""
        raise DataError(f"{root}: no <id>.xml files here or in a language folder such as en/{hint}")
    for folder in subfolders:
        if folder not in languages and _xml_names(folder):
            log.warning("%s is not named after a language, so its files are not read", folder)
    return [_language_group(folder, names) for folder, names in found]


def _language_group(folder: File, names: list[str]) -> Group:
    lang = folder_language(folder)
    counts = Counter(map(_file_id, names))
    entries = [_FileEntry(folder, name, lang, counts[_file_id(name)]) for name in names]
    return Group(str(folder), lang, entries, partial(find_truth, folder))


def _read_file(file: File, author_id: str, lang: str | None, files_with_id: int) -> Author:
    if files_with_id > 1:
        raise DataError(f"{file}: {files_with_id} files have the id {author_id}")
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_AUTHOR_BYTES + 1)
    # zipfile raises RuntimeError for a member that needs a password.
    except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"{file}: cannot be read: {cause}") from error
    if len(content) > MAX_AUTHOR_BYTES:
        raise DataError(f"{file}: over the limit of {MAX_AUTHOR_BYTES // 10**6} MB an author")
    return parse_author(content, author_id, lang, str(file))


def _table_group(path: Path) -> Group:
    timelines = read_table(path)
    entries = []
    for one in timelines:
        origin = f"{path}, line {one.line} (author {one.id[:80]})"
        read = partial(make_author, one.id, one.main_language(), one.tweets, origin)
        entries.append(_TextEntry(one.id, origin, read))

    def truth() -> Truth | None:
        labels = {one.id: label for one in timelines if (label := one.only_label(path))}
        return Truth(str(path), labels) if labels else None

    return Group(str(path), None, entries, truth)


def _mapping_group(authors: Mapping[str, Iterable[str]]) -> Group:
    def read(author_id: str, tweets: Iterable[str], origin: str) -> Author:
        is_list = isinstance(tweets, Iterable) and not isinstance(tweets, str | Mapping)
        texts = list(tweets) if is_list else []
        if not is_list or not all(isinstance(text, str) for text in texts):
            raise DataError(f"{origin}: expected a list of strings, one for each tweet")
        return make_author(author_id, None, texts, origin)

    entries = []
    for key, tweets in authors.items():
        author_id, origin = canonical_id(str(key)), f"author {key!r}"
        entries.append(_TextEntry(author_id, origin, partial(read, author_id, tweets, origin)))
    return Group("the mapping", None, entries, lambda: None)
