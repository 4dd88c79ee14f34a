"""The output folder: `<lang>/<id>.xml`, and nothing else inside `<lang>/`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lxml import etree

from irostereo.data.authors import canonical_id, parse_xml
from irostereo.errors import DataError, OutputError
from irostereo.store import require_writable, write_text

_MAX_ANSWER_BYTES = 65_536


def read_answer(path: Path) -> dict[str, str]:
    """The attributes of an answer file."""
    try:
        with path.open("rb") as file:
            root = parse_xml(file.read(_MAX_ANSWER_BYTES), str(path))
    except OSError as error:
        raise DataError(f"{path}: not an answer file: {error.strerror}") from error
    if root.tag != "author" or len(root) or not root.get("id"):
        raise DataError(f'{path}: not an answer file of the form <author id="…" type="…"/>')
    return {str(name): canonical_id(value) for name, value in root.items()}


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

    def holds(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder.resolve()) for folder in self._folders)

    def write(self, author_id: str, lang: str, labels: Mapping[str, str]) -> None:
        path = self._root / lang / f"{author_id}.xml"
        element = etree.Element("author", {"id": author_id, "lang": lang, **labels})
        # The evaluator counts or crashes on any stray file in <lang>/, so none is made there.
        write_text(path, etree.tostring(element, encoding="unicode") + "\n", scratch=self._root)
        self._written[lang].add(author_id)

    def leftovers(self) -> Iterator[Path]:
        """What the language folders hold that this run did not write."""
        for folder in filter(Path.is_dir, self._folders):
            for name in sorted(path.name for path in folder.iterdir()):
                if not name.endswith(".xml") or name[:-4] not in self._written[folder.name]:
                    yield folder / name
