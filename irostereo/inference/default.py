"""The model for a run that names none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from irostereo.data.authors import Entry
from irostereo.data.sampling import evenly_spaced
from irostereo.errors import DataError
from irostereo.inference.model import Model
from irostereo.saved.locate import FOR_ANY_TEXT, FOR_MASKED_TEXT, shipped_models
from irostereo.text.masking import looks_masked

_AUTHORS_READ = 300


class DefaultModel(Model):
    """`irony`, which leaves a dataset to `compact` if its text is masked as PAN masks it."""

    def __init__(self, device: str = "auto") -> None:
        super().__init__(shipped_models()[FOR_ANY_TEXT], device)

    def for_dataset(self, entries: Sequence[Entry]) -> Model:
        return self._for_masked_text if looks_masked(_sampled_tweets(entries)) else self

    @cached_property
    def _for_masked_text(self) -> Model:
        return Model(shipped_models()[FOR_MASKED_TEXT], self._device)


def _sampled_tweets(entries: Sequence[Entry]) -> Iterator[str]:
    """By id, so that the same authors give the same choice in any order and any file type."""
    by_id = sorted(entries, key=lambda entry: entry.id)
    for entry in evenly_spaced(by_id, _AUTHORS_READ):
        # The run itself names an author that cannot be read.
        with suppress(DataError):
            yield from entry.read().tweets
