"""Layers that several systems use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from irostereo.nn.settings import Convolution


class ExactLinear(nn.Linear):
    """A last layer that stays in fp32: bf16 logits would have only three digits."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class ConvolutionHead(nn.Module):
    """Convolution, average pooling, a global mean and a linear layer, as in the PAN 2021 winner.

    It takes one author at a time, so there is no padding that could reach the mean.
    """

    def __init__(self, inputs: int, classes: int, settings: Convolution) -> None:
        super().__init__()
        self.width = settings.width
        self.pooling = settings.pooling
        self.convolution = nn.Conv1d(inputs, settings.filters, settings.width)
        self.output = ExactLinear(settings.filters, classes)

    def forward(self, tokens: Tensor) -> Tensor:
        """[tokens, inputs] to [classes] logits."""
        features = convolve(self.convolution, tokens).relu().float()
        window = min(self.pooling, len(features))
        pooled = functional.avg_pool1d(features.T, window, ceil_mode=True)
        logits: Tensor = self.output(pooled.mean(dim=1))
        return logits


def convolve(layer: nn.Conv1d, sequence: Tensor) -> Tensor:
    """[steps, channels] to [positions, filters]. A sequence shorter than the filter is extended."""
    sequence = functional.pad(sequence, (0, 0, 0, max(layer.kernel_size[0] - len(sequence), 0)))
    features: Tensor = layer(sequence.T[None])[0].T
    return features
