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


def apply_adapter(module: nn.Module, path: Path) -> None:
    changes = {name: torch.from_numpy(change).float() for name, change in read_arrays(path).items()}
    for name, weight in module.state_dict().items():
        try:
            is_matrix = weight.dim() == 2
            weight += (
                changes[f"{name}.left"] @ changes[f"{name}.right"] if is_matrix else changes[name]
            )
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{path}: does not match the encoder's {name}") from error
