"""Linear layers that multiply in 8-bit integers, for inference on x86 CPUs.

That is twice as fast as fp32 with AVX2, and four times with VNNI. The two operators are those that
`torch.compile` emits for a quantised model.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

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
    """Whether the largest sums that `_rounded` allows come out exact."""
    # The operators are not public, so a later torch may lack them.
    if not all(hasattr(torch.ops.onednn, operator) for operator in _OPERATORS):
        return False
    size = 256
    first = torch.rand(size, size // 2, 1, generator=torch.Generator().manual_seed(0))
    levels, _ = _rounded(torch.cat([first, 1 - first], dim=2).flatten(1))
    product = _Product(levels, torch.ones(size))
    sums = product(torch.full((size, size), _LARGEST_INPUT, dtype=torch.uint8))
    return bool((sums == _LARGEST_INPUT * levels.sum(dim=1)).all())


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
        levels, steps = _rounded(weight / self._scale)
        self._product = _Product(levels, steps, self._zero)
        # The mean input gets its exact output, whatever rounding did to the weights.
        rounded = steps * (levels @ (self._shift + mean * self._scale))
        self._bias = bias + weight @ mean - rounded

    def __call__(self, inputs: Tensor) -> Tensor:
        """[rows, features] in fp32. Each pass over them costs, so the steps work in place."""
        values = torch.addcmul(self._shift, inputs, self._scale)
        largest = _largest(values) if self._zero else values.amax(1, keepdim=True).clamp(min=_TINY)
        step = largest / (_LARGEST_INPUT - self._zero)
        torch.addcmul(self._rounder, values, 1 / step, out=values)
        outputs = self._product(values.view(torch.int32).to(torch.uint8))
        return torch.addcmul(self._bias, outputs, step, out=outputs)


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each row's step.

    Without VNNI, each two neighbouring products are added in 16 bits. Keeping the sum of their
    weights within a byte prevents an overflow, and loses far less than 7-bit weights would.
    """
    even = functional.pad(weight, (0, weight.shape[1] % 2))
    steps = _largest(weight).maximum(_largest(even[:, ::2] + even[:, 1::2])) / _LARGEST_WEIGHT
    return (weight / steps).round_(), steps[:, 0]


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(dim=1), -rows.amin(dim=1)).clamp(min=_TINY)[:, None]


def _spread(rows: Tensor) -> Tensor:
    return rows.square().mean(dim=0).sqrt().clamp(min=_TINY)
