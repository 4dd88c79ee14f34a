"""A CUDA card played by the CPU, so that the GPU's code paths run on any machine.

The numbers are real. A storage that is "on the card" counts against its memory, cannot become a
NumPy array, and cannot meet one from the CPU in an operation. Kernels, their precision and their
speed are the CPU's, so those stay untested.
"""

import math
import weakref
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from irostereo.nn.hardware import choose_hardware

CUDA, CPU = torch.device("cuda"), torch.device("cpu")

_aten = torch.ops.aten
_CROSS_DEVICES = (_aten.copy_, _aten.set_, _aten._has_compatible_shallow_copy_type)
_TAKE_CPU_INDICES = (_aten.index, _aten.index_put, _aten.index_put_, _aten._index_put_impl_)


class Card:
    """Knows which storages it holds, and how many bytes they take."""

    def __init__(self):
        self.capacity = math.inf
        self.used = self.peak = 0
        self._sizes = {}

    def holds(self, tensor):
        with torch._C.DisableTorchFunction():
            return id(tensor.untyped_storage()) in self._sizes

    def take(self, tensor):
        with torch._C.DisableTorchFunction():
            storage = tensor.untyped_storage()
        if id(storage) not in self._sizes:
            if self.used + storage.nbytes() > self.capacity:
                raise torch.OutOfMemoryError("CUDA out of memory")
            self._sizes[id(storage)] = storage.nbytes()
            self.used += storage.nbytes()
            self.peak = max(self.peak, self.used)
            weakref.finalize(storage, self._free, id(storage))
        return tensor

    def _free(self, key):
        self.used -= self._sizes.pop(key)


def _tensors(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class _Kernels(TorchDispatchMode):
    """CUDA's rule: all operands are on one device, but for scalars and indices."""

    def __init__(self, card):
        super().__init__()
        self.card = card
        self.is_copying_out = False

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options, kind = options or {}, operation.overloadpacket
        operands = _tensors((arguments, options))
        on_cpu = [tensor for tensor in operands if not self.card.holds(tensor)]
        result = operation(*arguments, **options)
        if len(on_cpu) == len(operands) or kind in _CROSS_DEVICES or self.is_copying_out:
            return result
        if kind in _TAKE_CPU_INDICES:
            is_mixed = not self.card.holds(arguments[0])
        elif "embedding_bag" in kind.__name__:
            # torch makes the offsets itself, where it sees through the pretence.
            is_mixed = self.card.holds(arguments[0]) != self.card.holds(arguments[1])
        else:
            is_mixed = any(tensor.dim() and tensor.numel() for tensor in on_cpu)
        if is_mixed and not _is_backward():
            raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}")
        for tensor in _tensors(result):
            if not tensor.is_meta:
                self.card.take(tensor)
        return result


def _is_backward():
    """There torch makes temporaries of its own on the CPU."""
    return torch._C._current_graph_task_id() != -1


class _Copy(torch.autograd.Function):
    @staticmethod
    def forward(context, tensor, kernels, to_card):
        context.way_back = kernels, not to_card
        kernels.is_copying_out = not to_card
        try:
            return kernels.card.take(tensor.clone()) if to_card else tensor.clone()
        finally:
            kernels.is_copying_out = False

    @staticmethod
    def backward(context, gradient):
        return _Copy.apply(gradient, *context.way_back), None, None


class _Devices(TorchFunctionMode):
    """What Python code sees: `.device`, `.to`, `.cpu`, `.numpy` and `device=`."""

    def __init__(self, kernels):
        super().__init__()
        self._kernels, self._card = kernels, kernels.card

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = options or {}, getattr(function, "__name__", "")
        if name == "__get__":
            attribute = getattr(function.__self__, "__name__", "")
            answers = {"device": CUDA, "is_cpu": False, "is_cuda": True}
            if attribute in answers and self._card.holds(arguments[0]):
                return answers[attribute]
        elif name in ("numpy", "__array__") and self._card.holds(arguments[0]):
            raise TypeError("can't convert a cuda tensor to numpy")
        elif name == "cpu":
            return self._moved(arguments[0], CPU)
        elif name == "to":
            return self._to(*arguments, **options)
        elif isinstance(device := options.get("device"), str | torch.device) and device != "meta":
            if torch.device(device).type == "cuda":
                return self._moved(function(*arguments, **{**options, "device": CPU}), CUDA)
        elif name == "new_tensor" and self._card.holds(arguments[0]):
            return self._card.take(function(*arguments, **options))
        return function(*arguments, **options)

    def _to(self, tensor, *targets, device=None, dtype=None, copy=False, **_):
        for target in targets:
            if isinstance(target, torch.Tensor):
                device, dtype = CUDA if self._card.holds(target) else CPU, target.dtype
            elif isinstance(target, torch.dtype):
                dtype = target
            elif isinstance(target, str | torch.device):
                device = target
        converted = tensor.to(dtype or tensor.dtype, copy=copy)
        return converted if device is None else self._moved(converted, torch.device(device))

    def _moved(self, tensor, device):
        to_card = device.type == "cuda"
        is_there = to_card == self._card.holds(tensor)
        return tensor if is_there else _Copy.apply(tensor, self._kernels, to_card)


@contextmanager
def pretend_card(capability=8):
    """Inside, `device="cuda"` gets this card: bf16 from capability 8, fp16 at 7, else fp32."""
    kernels = _Kernels(Card())
    autocast, is_autocast_enabled = torch.autocast, torch.is_autocast_enabled
    with (
        patch("torch.autocast", lambda _, *more, **named: autocast("cpu", *more, **named)),
        patch("torch.is_autocast_enabled", lambda _="cpu": is_autocast_enabled("cpu")),
        patch("torch.cuda.amp.common.amp_definitely_not_available", lambda: False),
        _Devices(kernels),
        kernels,
    ):
        choose_hardware.cache_clear()
        # Only for the choice, which is cached: torch itself would go looking for a driver.
        with patch.multiple(
            torch.cuda,
            is_available=lambda: True,
            is_bf16_supported=lambda including_emulation: capability >= 8,
            get_device_capability=lambda: (capability, 0),
            get_device_name=lambda: "pretend card",
        ):
            choose_hardware("cuda")
        try:
            yield kernels.card
        finally:
            choose_hardware.cache_clear()
