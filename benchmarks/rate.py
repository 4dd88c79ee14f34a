"""Prints the ceiling for an encoder on this CPU: the GOP/s of its largest product, as JSON."""

import json
import timeit
from collections.abc import Callable
from contextlib import suppress

import torch

_INPUTS, _OUTPUTS = 768, 3072

Product = Callable[[], object]


def _plain(inputs: torch.Tensor, weight: torch.Tensor) -> Product:
    multiply = torch.mm if inputs.is_floating_point() else torch._int_mm
    return lambda: multiply(inputs, weight.T)


def _packed(inputs: torch.Tensor, weight: torch.Tensor) -> Product:
    if inputs.is_floating_point():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(inputs))
        return lambda: torch.ops.mkldnn._linear_pointwise(inputs, packed, None, "none", [], "")
    packed = torch.ops.onednn.qlinear_prepack(weight, list(inputs.shape))
    scaled = (packed, torch.ones(_OUTPUTS), torch.zeros(_OUTPUTS, dtype=torch.int64))
    arguments = (inputs.to(torch.uint8), 1.0, 0, *scaled, None, 1.0, 0, torch.float32)
    return lambda: torch.ops.onednn.qlinear_pointwise(*arguments, "none", [], "")


def rates(rows: int = 1536) -> dict[str, dict[str, int]]:
    """For each precision, with plain weights and, where this CPU can, with packed ones."""
    found: dict[str, dict[str, int]] = {}
    for name, dtype in (("fp32", torch.float32), ("bf16", torch.bfloat16), ("int8", torch.int8)):
        operands = [torch.randint(9, (size, _INPUTS), dtype=dtype) for size in (rows, _OUTPUTS)]
        for kind, product in (("plain", _plain), ("packed", _packed)):
            with suppress(AttributeError, RuntimeError):
                timer = timeit.Timer(product(*operands))
                # A precision that the CPU lacks is emulated, and far too slow to repeat.
                first = timer.timeit(1)
                seconds = first if first > 1 else min(timer.repeat(20, 1))
                rate = round(2 * rows * _INPUTS * _OUTPUTS / seconds / 1e9)
                found.setdefault(name, {})[kind] = rate
    return found


if __name__ == "__main__":
    print(json.dumps(rates()))
