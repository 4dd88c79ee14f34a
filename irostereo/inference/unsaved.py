"""A model that was trained without an output folder."""

from typing import Any

from irostereo.inference.model import Model
from irostereo.saved.temporary import TemporaryFolder

UNSAVED = "unsaved"


class UnsavedModel(Model):
    """Its files last as long as it does, and a pickle holds them. `save` keeps them."""

    def __init__(self, temporary: TemporaryFolder, device: str) -> None:
        super().__init__(temporary.path / UNSAVED, device)
        self._temporary = temporary

    def __reduce__(self) -> tuple[Any, ...]:
        return UnsavedModel, (self._temporary, self._device)
