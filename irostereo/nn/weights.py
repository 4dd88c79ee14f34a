"""Saving and loading a module's weights."""

from pathlib import Path

import torch
from torch import nn

from irostereo.errors import ModelError
from irostereo.store import read_arrays, write_arrays


def save_weights(module: nn.Module, path: Path) -> None:
    """Floats are stored as fp16. Every reported score is computed from the stored values."""
    state = module.state_dict()
    halved = {name: one.half() if one.is_floating_point() else one for name, one in state.items()}
    for name, tensor in halved.items():
        if not tensor.isfinite().all():
            raise ModelError(f"{path}: training diverged in {name}; lower the learning rate")
    write_arrays(path, {name: tensor.cpu().numpy() for name, tensor in halved.items()})


def load_weights(module: nn.Module, path: Path) -> None:
    state = {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}
    try:
        module.load_state_dict(state, strict=True)
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise ModelError(f"{path}: does not match the model's recipe: {cause}") from error
    module.eval()
