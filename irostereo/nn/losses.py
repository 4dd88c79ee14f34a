"""The three losses of Yu et al., for any number of classes."""

import torch
from torch import Tensor


def example_losses(
    name: str, logits: Tensor, truth: Tensor, gamma: float = 5.0, steepness: float = 4.0
) -> Tensor:
    """One loss for each row. `steepness` is the paper's t."""
    cross_entropy = torch.nn.functional.cross_entropy(logits.float(), truth, reduction="none")
    if name == "ce":
        return cross_entropy
    p = torch.exp(-cross_entropy)
    # Clamped because the gradient at p = 1 is infinite for gamma < 1.
    focus = (1 - p).clamp(min=1e-12) ** gamma
    if name == "focal":
        return focus * cross_entropy
    focal_share = torch.sigmoid(steepness * (2 * p - 1))
    return (1 - focal_share + focal_share * focus) * cross_entropy
