"""Linear layers for inference on x86 CPUs, with their weights laid out once for oneDNN.

torch gives fp32 products to MKL, which runs at half speed on AMD's AVX-512 cores, and it lays bf16
weights out anew for every product. The two operators here are those that `torch.compile` emits;
compiling would need a C++ compiler at run time.
"""

import torch
from torch import Tensor, nn

from irostereo.nn.hardware import Hardware, Module

# oneDNN suits the layout to this number of rows; any other works too.
_USUAL_ROWS = 1536
_OPERATORS = ("_reorder_linear_weight", "_linear_pointwise")


class PackedLinear(nn.Module):
    """Stands in for a trained `nn.Linear`."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _USUAL_ROWS)
        self._bias = bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.to(self._bias.dtype), self._weight, self._bias, "none", [], ""
        )
        return outputs


def can_pack(hardware: Hardware) -> bool:
    # The operators are not public, so a later torch may lack them.
    return hardware.has_onednn and all(hasattr(torch.ops.mkldnn, name) for name in _OPERATORS)


def pack_linears(module: Module, hardware: Hardware) -> Module:
    """Changes `module` in place. After that it can be run, but not trained, moved or saved."""
    if can_pack(hardware):
        # Names only, so that each plain weight is freed as its packed one takes its place.
        for name in [name for name, layer in module.named_modules() if type(layer) is nn.Linear]:
            weight, bias = module.get_submodule(name).parameters()
            module.set_submodule(name, PackedLinear(weight, bias))
    return module
