"""Saving and loading a module's weights."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from irostereo.errors import ModelError
from irostereo.nn.hardware import Module
from irostereo.store import write_arrays


def save_weights(module: nn.Module, path: Path) -> None:
    save_tensors(module.state_dict(), path)


def save_tensors(state: Mapping[str, torch.Tensor], path: Path) -> None:
    """Floats are stored as fp16. Every reported score is computed from the stored values."""
    halved = {
        name: tensor.half() if tensor.is_floating_point() else tensor
        for name, tensor in state.items()
    }
    for name, tensor in halved.items():
        if not tensor.isfinite().all():
            raise ModelError(f"{path}: training diverged in {name}; lower the learning rate")
    write_arrays(path, {name: tensor.cpu().numpy() for name, tensor in halved.items()})


def hollow_copy(module: Module, dtype: torch.dtype) -> Module:
    """A copy whose weights take no memory or time until `load_weights` supplies them."""
    stand_ins = {
        id(weight): nn.Parameter(torch.empty_like(weight, dtype=dtype, device="meta"))
        for weight in module.parameters()
    }
    return deepcopy(module, stand_ins)


def load_weights(module: nn.Module, path: Path) -> None:
    """`module` is on the CPU, or is a `hollow_copy`. It keeps its own precision."""
    try:
        # Mapped, not read: the change of precision is then the only copy.
        state = safetensors.torch.load_file(path)
        for name, present in module.state_dict().items():
            if name in state:
                state[name] = state[name].to(present.dtype, copy=True)
        module.load_state_dict(state, strict=True, assign=True)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: cannot be read: {error}") from error
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise ModelError(f"{path}: does not match the model's recipe: {cause}") from error
    module.eval()
