"""Finds the authors of a dataset and their truth, without holding their tweets in memory."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from irostereo.data import pan, tables
from irostereo.data.authors import Entry, Group, log_choices
from irostereo.data.files import File, open_archive, subfolders, suffix, visible
from irostereo.data.formats import TABLE_SUFFIXES
from irostereo.data.languages import language_code, named_language
from irostereo.data.memory import IN_MEMORY, memory_group, with_labels
from irostereo.data.options import NO_OPTIONS, TableOptions
from irostereo.data.problems import some
from irostereo.errors import DataError

__all__ = ["Dataset", "Entry", "Group", "Source", "open_dataset"]


@dataclass(frozen=True)
class Dataset:
    """A source with the options to read it by, for code that knows none. It is read only once."""

    source: "Source"
    options: TableOptions = NO_OPTIONS
    labels: Mapping[Any, Any] | None = None
    """By author id, in place of the source's own truth."""

    def __str__(self) -> str:
        return str(self.path or IN_MEMORY)

    @property
    def path(self) -> Path | None:
        return Path(self.source) if isinstance(self.source, str | os.PathLike) else None

    @cached_property
    def groups(self) -> list[Group]:
        groups = open_dataset(self.source, self.options)
        if self.labels is not None:
            groups = [with_labels(group, self.labels) for group in groups]
        log_choices(groups)
        return groups


class Frame(Protocol):
    """A data frame of pandas, Polars, PyArrow or any other library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


InMemory = Frame | Iterable[Mapping[str, Any]] | Mapping[Any, Iterable[Any]]
Source = str | os.PathLike[str] | InMemory | Dataset


def dataset_name(path: Path) -> str:
    """A language's folder goes by the name of the dataset that it is in."""
    path = Path(os.path.abspath(path))  # noqa: PTH100, as a link's own name is the one chosen
    return (path.parent.name if named_language(path.name) else "") or path.name


def open_dataset(
    source: Source,
    options: TableOptions = NO_OPTIONS,
    lang: str | None = None,
    labels_suffice: bool = False,
) -> list[Group]:
    """`source` is a folder, a zip archive, a table, one XML file, or data in memory.

    `lang` says that the names of folders are not their language. With `labels_suffice`, a table
    needs no text.
    """
    if isinstance(source, Dataset):
        return source.groups
    if not isinstance(source, str | os.PathLike):
        return [memory_group(source, options)]
    path, lang = Path(source), language_code(lang, "lang")
    try:
        if path.is_dir():
            return _folder_groups(path, options, lang, labels_suffice)
        if not path.exists():
            raise DataError(f"{path}: no such file or folder")
        if path.suffix.lower() == ".zip":
            return _folder_groups(open_archive(path), options, lang, labels_suffice)
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error}") from error
    # Spreadsheets save tab-separated text as .txt, but in a folder such a file is a note.
    if tables.is_table(path) or suffix(path) == ".txt":
        return [tables.file_group(path, options, labels_suffice)]
    if path.suffix.lower() == ".xml":
        return [pan.file_group(path, lang)]
    kinds = ", ".join((".zip", ".xml", *TABLE_SUFFIXES))
    raise DataError(f"{path}: a dataset is a folder, or a file ending in one of {kinds}")


def _folder_groups(
    root: File, options: TableOptions, lang: str | None, labels_suffice: bool
) -> list[Group]:
    if groups := pan.folder_groups(root, lang):
        return groups
    inner = subfolders(root)
    beside = [file for file in visible(root) if tables.is_table(file) or suffix(file) == ".zip"]
    if len(inner) == 1 and not beside:
        # Archives wrap the dataset in a folder of its own name.
        return _folder_groups(inner[0], options, lang, labels_suffice)
    try:
        if group := tables.folder_group(root, options, labels_suffice):
            return [group]
    except DataError:
        # What lay beside the wrapping folder was no dataset.
        if len(inner) == 1 and (groups := pan.folder_groups(inner[0], lang)):
            return groups
        raise
    names = [child.name for child in islice(visible(root), 100)]
    hint = f"; it holds {some(names, 5)}" if names else ""
    raise DataError(
        f"{root}: no <id>.xml files here or in a language folder such as en/, and no tables{hint}"
    )
