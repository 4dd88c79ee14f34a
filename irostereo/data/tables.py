"""A table, or a folder or archive of them, as one dataset."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from irostereo.data.answers import is_scores_file
from irostereo.data.authors import Group
from irostereo.data.columns import NoTextError, Owner, first_value
from irostereo.data.exports import ARCHIVED_ACCOUNT, ARCHIVED_POSTS
from irostereo.data.fields import values_at
from irostereo.data.files import File, open_archive, spelt_out, subfolders, suffix, visible
from irostereo.data.formats import TABLE_SUFFIXES, read_tables
from irostereo.data.json_files import json_rows
from irostereo.data.options import TableOptions
from irostereo.data.problems import Problems, some
from irostereo.data.records import BadRow
from irostereo.data.timelines import Timelines
from irostereo.data.truth import Truth, find_truth
from irostereo.data.values import canonical_id
from irostereo.errors import DataError
from irostereo.progress import log

# Tables that are not read, and that a user would miss.
_OTHER_SUFFIXES = (".zip", ".xls", ".ods", ".bz2", ".xz", ".zst", ".tar", ".7z", ".rar", ".xml")
_AFTER_THE_NAME = re.compile(r"(?i)([_/-](tweets|posts|timeline))?\.\w+(\.gz)?$")


def is_table(file: File) -> bool:
    return suffix(file) in TABLE_SUFFIXES or bool(ARCHIVED_POSTS.fullmatch(file.name))


def file_group(file: Path, options: TableOptions, labels_suffice: bool) -> Group:
    timelines = Timelines(options)
    _add_files(timelines, [(file, Owner(_author_name(file.name), "file"))], options)
    return timelines.group(str(file), labels_suffice)


def folder_group(root: File, options: TableOptions, labels_suffice: bool) -> Group | None:
    """All the tables at any depth. A table of authors and labels, or `truth.txt`, is the truth."""
    timelines = Timelines(options)
    unread: list[str] = []
    files = list(_table_files(root, timelines.errors, unread))
    if not files and not timelines.errors:
        return None
    _add_files(timelines, list(zip(files, _owners(root, files), strict=True)), options)
    if unread:
        log.warning("not read: %s", some(unread))
    group = timelines.group(str(root), labels_suffice)

    def listed() -> Truth | None:
        truth = find_truth(root)
        return truth and replace(truth, lists_all=False)

    return replace(group, truth=lambda: group.truth() or listed())


def _add_files(
    timelines: Timelines, files: Sequence[tuple[File, Owner]], options: TableOptions
) -> None:
    without_text: dict[str, NoTextError] = {}
    tables = 0
    for file, owner in files:
        try:
            owner = _account(file) or owner
            for table in read_tables(file, options):
                tables += 1
                try:
                    timelines.add(table, Owner(table.sheet, "file") if table.sheet else owner)
                except NoTextError as error:
                    without_text[table.origin] = error
        except DataError as error:
            if len(files) == 1:
                raise
            timelines.errors.add_message(str(file), str(error))
    if without_text and len(without_text) == tables and not timelines.errors:
        raise next(iter(without_text.values()))
    if without_text:
        log.warning("no tweets found in %s", some(list(without_text)))


def _table_files(folder: File, errors: Problems, unread: list[str]) -> Iterator[File]:
    files = [child for child in visible(folder) if not child.is_dir()]
    if archived := [file for file in files if ARCHIVED_POSTS.fullmatch(file.name)]:
        yield from archived
        return
    for file in files:
        if suffix(file) == ".zip" and isinstance(file, Path):
            try:
                yield from _table_files(open_archive(file), errors, unread)
            except DataError as error:
                errors.add_message(str(file), str(error))
        elif suffix(file) in _OTHER_SUFFIXES:
            unread.append(str(file))
        elif is_table(file) and not is_scores_file(file):
            yield file
    for child in subfolders(folder):
        yield from _table_files(child, errors, unread)


def _owners(root: File, files: Sequence[File]) -> list[Owner]:
    """A file's name, or its path where other folders have a file of that name too."""
    folders = defaultdict(set)
    for file in files:
        folders[_author_name(file.name)].add(str(file).removesuffix(file.name))
    names = [
        _author_name(str(file).removeprefix(str(root)).replace("\\", "/").lstrip("/"))
        if len(folders[_author_name(file.name)]) > 1
        else _author_name(file.name)
        for file in files
    ]
    return [Owner(name, "folder" if len(files) > 1 else "file") for name in names]


def _author_name(file_name: str) -> str:
    return canonical_id(_AFTER_THE_NAME.sub("", file_name))


def _account(file: File) -> Owner | None:
    """The tweets in X's archive have no author: a file beside them names the account."""
    if suffix(file) != ".js":
        return None
    name, paths = ARCHIVED_ACCOUNT
    folder = spelt_out(cast(File, file.parent))
    if (folder / name).exists():
        for _, record in json_rows(folder / name):
            if not isinstance(record, BadRow) and (found := first_value(values_at(record, paths))):
                return Owner(found, "account")
    return Owner((folder.parent if folder.name == "data" else folder).name or "archive", "account")
