"""Prints the ceiling for an encoder on this CPU: the GFLOP/s of its largest product."""

import timeit

import torch

from irostereo.nn.hardware import choose_hardware
from irostereo.nn.packed import pack_linears

_INPUTS, _OUTPUTS = 768, 3072


def main(rows: int = 1536) -> None:
    hardware = choose_hardware("cpu")
    layer = torch.nn.Sequential(torch.nn.Linear(_INPUTS, _OUTPUTS, dtype=hardware.dtype))
    inputs = torch.randn(rows, _INPUTS, dtype=hardware.dtype)

    @torch.no_grad()
    def rate() -> int:
        seconds = min(timeit.repeat(lambda: layer(inputs), number=10, repeat=5)) / 10
        return round(2 * rows * _INPUTS * _OUTPUTS / seconds / 1e9)

    plain = rate()
    pack_linears(layer, hardware)
    print(str(hardware.dtype).removeprefix("torch."), plain, rate())


if __name__ == "__main__":
    main()
