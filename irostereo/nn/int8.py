"""Linear layers that multiply in 8-bit integers, for inference on x86 CPUs with VNNI.

That is twice as fast as bf16, and four times as fast as fp32. The two
operators are those that `torch.compile` emits for a quantised model.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor

# oneDNN suits the layout to this number of rows; any other works too.
_USUAL_ROWS = 512
_OPERATORS = ("qlinear_prepack", "qlinear_pointwise")
_LARGEST_INPUT = 255
_LARGEST_WEIGHT = 127
_TINY = 1e-12
# Added to a small fp32 number, it leaves that number, rounded, in the lowest byte.
_ROUNDER = 1.5 * 2**23


class _Product:
    """Unsigned bytes, less their `zero`, times signed ones that have a step for each row."""

    def __init__(self, levels: Tensor, steps: Tensor, zero: int = 0) -> None:
        self._zero = zero
        shape = [_USUAL_ROWS, levels.shape[1]]
        packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), shape)
        self._weight: tuple[Any, ...] = packed, steps, torch.zeros(len(steps), dtype=torch.long)

    def __call__(self, levels: Tensor) -> Tensor:
        # Signed inputs would take a reference kernel, which is thousands of times slower.
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, self._zero, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs


@cache
def is_usable() -> bool:
    """Without VNNI, pairs of products saturate in 16 bits, and 7-bit numbers are too coarse."""
    # The operators are not public, so a later torch may lack them.
    if not all(hasattr(torch.ops.onednn, operator) for operator in _OPERATORS):
        return False
    size = 256
    product = _Product(torch.full((size, size), _LARGEST_WEIGHT), torch.ones(size))
    sums = product(torch.full((size, size), _LARGEST_INPUT, dtype=torch.uint8))
    return bool((sums == size * _LARGEST_INPUT * _LARGEST_WEIGHT).all())


class Int8Linear:
    """Each row of the input is rounded on a scale of its own, so no row can change another's.

    A few of an encoder's features are far larger than the rest, and would leave those few levels.
    So, as in SmoothQuant (Xiao et al., 2023), part of each feature's spread among the `usual`
    inputs is moved into the weights. Nothing is clipped, however unusual an input is.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor, usual: Tensor, floor: float | None = None
    ) -> None:
        """An activation's output has a `floor`. All 8 bits then go to what lies above it."""
        mean = usual.mean(dim=0)
        spread = _spread(usual - mean)
        # A small sample says little of a neuron that is seldom active.
        spread += spread.mean() * (0.1 if floor is None else 1)
        self._scale = (_spread(weight) / spread).sqrt()
        self._shift = -self._scale * (mean if floor is None else floor)
        self._zero = 128 if floor is None else 0
        self._rounder = torch.full_like(mean, _ROUNDER + self._zero)
        levels = weight / self._scale
        steps = _largest(levels) / _LARGEST_WEIGHT
        levels.div_(steps).round_()
        self._product = _Product(levels, steps[:, 0], self._zero)
        # The mean input gets its exact output, whatever rounding did to the weights.
        rounded = steps[:, 0] * (levels @ (self._shift + mean * self._scale))
        self._bias = bias + weight @ mean - rounded

    def __call__(self, inputs: Tensor) -> Tensor:
        """[rows, features] in fp32. Each pass over them costs, so the steps work in place."""
        values = torch.addcmul(self._shift, inputs, self._scale)
        largest = _largest(values) if self._zero else values.amax(1, keepdim=True).clamp(min=_TINY)
        step = largest / (_LARGEST_INPUT - self._zero)
        torch.addcmul(self._rounder, values, 1 / step, out=values)
        outputs = self._product(values.view(torch.int32).to(torch.uint8))
        return torch.addcmul(self._bias, outputs, step, out=outputs)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(dim=1), -rows.amin(dim=1)).clamp(min=_TINY)[:, None]


def _spread(rows: Tensor) -> Tensor:
    return rows.square().mean(dim=0).sqrt().clamp(min=_TINY)
