"""Which inputs a network's output rests on."""

from collections.abc import Callable

import torch
from torch import Tensor

from irostereo.store import Array


def row_attributions(logits_of: Callable[[Tensor], Tensor], rows: Tensor) -> Array:
    """[rows, classes]: gradient times input, for each class against the first."""
    with torch.enable_grad():
        rows = rows.detach().requires_grad_()
        logits = logits_of(rows)
        gradients = [
            torch.autograd.grad(logit - logits[0], rows, retain_graph=True)[0]
            for logit in logits[1:]
        ]
    attributions = [(gradient * rows.detach()).sum(dim=1).float() for gradient in gradients]
    return torch.stack([torch.zeros_like(attributions[0]), *attributions], dim=1).cpu().numpy()
