"""Labels, and the files of `id:::value` lines: truth files and folds files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from irostereo.data.files import File, spelt_out, text_lines, visible
from irostereo.data.languages import named_language
from irostereo.data.problems import CONTROL, printable, some
from irostereo.data.values import MISSING, canonical_id, canonical_value, handle_key
from irostereo.errors import DataError

Label = tuple[str, ...]
"""One value for each label column."""

SEPARATOR = ":::"
MAX_TRUTH_CHARACTERS = 50_000_000
_MAX_LINE_CHARACTERS = 10_000
_MAX_LABEL_CHARACTERS = 200


@dataclass(frozen=True)
class Truth:
    """Each author's label, and the authors that the dataset sets aside for validation."""

    origin: str
    labels: dict[str, Label]
    dev_ids: frozenset[str] = frozenset()
    lists_all: bool = True
    """Whether an author without a label is a fault."""


def parse_label(text: str, where: str) -> Label:
    """The values of `a:::b`, checked to be fit for an answer file."""
    values = tuple(map(canonical_value, text.strip().removesuffix(SEPARATOR).split(SEPARATOR)))
    for value in values:
        if value in MISSING:
            raise DataError(f"{where}: {value!r} marks a missing value, and cannot be a class")
        if CONTROL.search(value):
            raise DataError(f"{where}: the label {value[:40]!r} holds a control character")
        if len(value) > _MAX_LABEL_CHARACTERS:
            raise DataError(f"{where}: a label is over {_MAX_LABEL_CHARACTERS} characters long")
    return values


def read_truth(file: File) -> dict[str, Label]:
    truth: dict[str, Label] = {}
    size = 0
    for number, line in enumerate(text_lines(file, None, _MAX_LINE_CHARACTERS), start=1):
        size += len(line)
        if size > MAX_TRUTH_CHARACTERS or len(line) >= _MAX_LINE_CHARACTERS:
            raise DataError(
                f"{file}, line {number}: over the limit of {MAX_TRUTH_CHARACTERS // 10**6} MB, "
                f"or of {_MAX_LINE_CHARACTERS:,} characters a line"
            )
        if not (line := line.strip()):
            continue
        where = f"{file}, line {number}"
        author_id, _, values = map(canonical_id, line.partition(SEPARATOR))
        if not author_id or not values:
            raise DataError(f"{where}: expected id{SEPARATOR}value, got {line[:80]!r}")
        if author_id in truth:
            raise DataError(f"{where}: {printable(author_id)} is listed twice")
        label = parse_label(values, where)
        if len(label) != (columns := len(next(iter(truth.values()), label))):
            raise DataError(f"{where}: {len(label)} values, but the first line has {columns}")
        truth[author_id] = label
    if not truth:
        raise DataError(f"{file}: lists no author")
    return truth


def find_truth(folder: File) -> Truth | None:
    """PAN keeps the truth in the language folder, or beside it as `<lang>.txt`."""
    files = {child.name.lower(): child for child in visible(folder)}
    if (train := files.get("truth-train.txt")) and (dev := files.get("truth-dev.txt")):
        train_labels, dev_labels = read_truth(train), read_truth(dev)
        for author_id in train_labels.keys() & dev_labels.keys():
            raise DataError(f"{dev}: {printable(author_id)} is in {train.name} too")
        return Truth(f"{train} with {dev.name}", train_labels | dev_labels, frozenset(dev_labels))
    if file := files.get("truth.txt"):
        return Truth(str(file), read_truth(file))
    folder = spelt_out(folder)
    if lang := named_language(folder.name):
        for beside in (folder.parent / f"{name}.txt" for name in (lang, folder.name)):
            if beside.is_file():
                return Truth(str(beside), read_truth(beside))
    return None


def no_truth_error(origin: str, columns: Sequence[str]) -> DataError:
    if columns:
        return DataError(
            f"{origin}: no label column with any label in it; the columns are "
            f"{some(columns, 40)}. Choose with --label-column"
        )
    return DataError(
        f"{origin}: no truth.txt, <lang>.txt beside it, or label column; "
        "from Python, `labels` can map the ids to their labels"
    )


def spelled_as(truth: dict[str, Label], ids: Iterable[str]) -> dict[str, Label]:
    """Respell the ids of `truth` that differ from one of `ids` only as `A`, `@a` or `1.0` do."""
    ids = set(ids)
    unlisted = {handle_key(author_id): author_id for author_id in sorted(ids - truth.keys())}
    return {
        key if key in ids else unlisted.pop(handle_key(key), key): label
        for key, label in truth.items()
    }
