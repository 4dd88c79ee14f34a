"""The three losses of Yu et al., for any number of classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from irostereo.store import Array


def example_losses(
    name: str,
    logits: Tensor,
    truth: Tensor,
    gamma: float = 5.0,
    steepness: float = 4.0,
    smoothing: float = 0.0,
) -> Tensor:
    """One loss for each row. `steepness` is the paper's t.

    With `smoothing`, that share of each label is spread over all classes. A wrongly labelled
    author then costs less, and a clear one stops pulling once it is clear.
    """
    by_class = -logits.float().log_softmax(dim=1)
    if name != "ce":
        p = torch.exp(-by_class)
        # Clamped because the gradient at p = 1 is infinite for gamma < 1.
        focus = (1 - p).clamp(min=1e-12) ** gamma
        focal_share = 1 if name == "focal" else torch.sigmoid(steepness * (2 * p - 1))
        by_class = (1 - focal_share + focal_share * focus) * by_class
    return (1 - smoothing) * by_class.gather(1, truth[:, None])[:, 0] + smoothing * by_class.mean(
        dim=1
    )


@dataclass(frozen=True)
class WeightedLoss:
    """`example_losses`, each times the weight of its true class."""

    class_weights: Array
    name: str = "ce"
    gamma: float = 5.0
    steepness: float = 4.0
    smoothing: float = 0.0

    def __call__(self, logits: Tensor, labels: Sequence[int] | Array) -> Tensor:
        truth = torch.as_tensor(labels, device=logits.device)
        weights = torch.as_tensor(self.class_weights, dtype=torch.float32, device=logits.device)
        return weights[truth] * example_losses(
            self.name, logits, truth, self.gamma, self.steepness, self.smoothing
        )
