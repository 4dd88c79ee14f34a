"""What tuning changed in a module, as low-rank factors: a small file, where the module is large."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from irostereo.errors import ModelError
from irostereo.nn.weights import save_tensors
from irostereo.store import read_arrays


def save_adapter(tuned: nn.Module, before: Mapping[str, Tensor], rank: int, path: Path) -> None:
    """Keeps the `rank` largest directions of each matrix's change, and all of each vector's."""
    changes = {}
    for name, weight in tuned.state_dict().items():
        change = weight.cpu() - before[name]
        if change.dim() == 2 and change.isfinite().all():
            left, sizes, right = torch.linalg.svd(change, full_matrices=False)
            roots = sizes[:rank].sqrt()
            changes[f"{name}.left"] = left[:, :rank] * roots
            changes[f"{name}.right"] = roots[:, None] * right[:rank]
        else:
            changes[name] = change
    save_tensors(changes, path)


class Adapter:
    """The changes that `save_adapter` kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved = {name: torch.from_numpy(part) for name, part in read_arrays(path).items()}

    def change(self, name: str, weight: Tensor) -> Tensor:
        try:
            if weight.dim() != 2:
                return self._saved[name].float().expand_as(weight)
            left, right = (self._saved[f"{name}.{side}"].float() for side in ("left", "right"))
            return (left @ right).expand_as(weight)
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{self._path}: does not match the encoder's {name}") from error

    def apply(self, module: nn.Module) -> None:
        for name, weight in module.state_dict().items():
            weight += self.change(name, weight)
