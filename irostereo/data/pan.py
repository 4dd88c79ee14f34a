"""PAN's datasets: a folder for each language, and an XML file for each author."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lxml import etree

from irostereo.data.authors import MAX_AUTHOR_BYTES, Author, Entry, Group, make_author
from irostereo.data.files import File, read_bytes, spelt_out, subfolders, visible
from irostereo.data.languages import language_code, named_language
from irostereo.data.markup import html_text, parse_xml
from irostereo.data.problems import printable, some
from irostereo.data.truth import find_truth
from irostereo.data.values import canonical_id
from irostereo.errors import DataError
from irostereo.progress import log

_HOLDER_OF_STRAY_TEXT = (
    "(/descendant::text()[normalize-space()][not(ancestor::*[local-name()='document'])])[1]/.."
)
_GENRES_IN_HTML = ("blog", "socialmedia")


def parse_author(content: bytes, author_id: str, folder_lang: str | None, origin: str) -> Author:
    """Read the tweets, the language and the genre. Other attributes can hold the label."""
    root = parse_xml(content, origin)
    for entity in root.iter(etree.Entity):
        raise DataError(
            f"{origin}, line {entity.sourceline}: custom entities such as {entity.text} "
            "are not expanded; write the text itself"
        )
    documents = list(root.iter("{*}document"))
    for element in root.xpath(_HOLDER_OF_STRAY_TEXT) if _has_other_text(root, documents) else ():
        raise DataError(f"{origin}, line {element.sourceline}: text outside any <document>")
    lang = language_code(root.get("lang"), origin)
    if lang and folder_lang and lang != folder_lang:
        raise DataError(f"{origin}: lang is {lang!r}, but its folder is for {folder_lang!r}")
    tweets = ["".join(part.itertext()) if len(part) else part.text or "" for part in documents]
    if not any(map(str.strip, tweets)) and any(part.get("id") for part in documents):
        raise DataError(
            f"{origin}: holds tweet ids and no text; the tweets have to be downloaded first"
        )
    is_html = root.get("type") in _GENRES_IN_HTML
    texts = map(html_text, tweets) if is_html else tweets
    return make_author(author_id, lang or folder_lang, texts, origin)


def _has_other_text(root: etree._Element, documents: list[etree._Element]) -> bool:
    """Than what each document starts with. It takes a third of the time of the search for it."""
    elements = set(root.iter())
    texts = {element.tail for element in elements}
    texts.update(element.text for element in elements.difference(documents))
    return any(text.strip(" \t\r\n") for text in texts if text)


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
        return printable(str(self.folder / self.name))

    def read(self) -> Author:
        if self.files_with_id > 1:
            raise DataError(
                f"{self.origin}: {self.files_with_id} files have the id {printable(self.id)}"
            )
        content = read_bytes(self.folder / self.name, MAX_AUTHOR_BYTES)
        return parse_author(content, self.id, self.lang, self.origin)


def size_on_disk(entry: Entry) -> int | None:
    """The bytes of an author that has a file to itself, which another process could read too."""
    if isinstance(entry, _FileEntry) and isinstance(entry.folder, Path):
        with suppress(OSError):
            return (entry.folder / entry.name).stat().st_size
    return None


def folder_language(folder: File) -> str | None:
    return named_language(spelt_out(folder).name)


def file_group(file: Path, lang: str | None) -> Group:
    folder = file.parent
    return _group(folder, [(folder, file.name)], None if lang else folder_language(folder))


def folder_groups(root: File, lang: str | None) -> list[Group]:
    """The authors in `root` and in its language folders. `lang` overrules the folders' names."""
    folders = [root, *filter(_is_for_a_language, subfolders(root))]
    found = [(folder, files) for folder in folders if (files := list(_author_files(folder)))]
    if not found:
        return []
    read = {str(holder) for _, files in found for holder, _ in files}
    if unread := [str(folder) for folder in _xml_folders(root) if str(folder) not in read]:
        log.warning("the files in %s are not read; give such a folder on its own", some(unread))
    # Where `lang` is the name of one of them, the folders are named after languages after all.
    names_count = lang is None or any(folder_language(folder) == lang for folder, _ in found)
    return [
        _group(folder, files, folder_language(folder) if names_count else None)
        for folder, files in found
    ]


def _is_for_a_language(folder: File) -> bool:
    return bool(folder_language(folder)) or (len(folder.name) == 2 and folder.name.isalpha())


def _author_files(folder: File, is_part: bool = False) -> Iterator[tuple[File, str]]:
    """A language folder can be split into parts. An `en/` inside it may be a run's answers."""
    yield from ((folder, name) for name in _xml_names(folder))
    if is_part or folder_language(folder):
        for part in subfolders(folder):
            if not folder_language(part):
                yield from _author_files(part, is_part=True)


def _xml_folders(folder: File) -> Iterator[File]:
    for child in subfolders(folder):
        if _xml_names(child):
            yield child
        yield from _xml_folders(child)


def _xml_names(folder: File) -> list[str]:
    return [child.name for child in visible(folder) if child.name.lower().endswith(".xml")]


def _file_id(name: str) -> str:
    return canonical_id(name[: -len(".xml")])


def _group(folder: File, files: list[tuple[File, str]], lang: str | None) -> Group:
    counts = Counter(_file_id(name) for _, name in files)
    entries = [_FileEntry(holder, name, lang, counts[_file_id(name)]) for holder, name in files]
    return Group(str(folder), lang, entries, partial(find_truth, folder))
