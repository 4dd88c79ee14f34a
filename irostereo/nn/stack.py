"""Passages of any lengths, and a run of an encoder's layers that reads them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from irostereo.nn.hardware import Hardware
from irostereo.text.segments import windows

FIRST_TOKENS = 0
"""As `last_layers`: the last layer's output for each passage's first token alone, in eval mode."""


class Sequences(NamedTuple):
    """Passages laid end to end: token ids [tokens], or hidden states [tokens, size]."""

    values: Tensor
    lengths: list[int]

    @classmethod
    def join(cls, parts: Iterable[Tensor]) -> Self:
        listed = list(parts)
        return cls(torch.cat(listed), [len(part) for part in listed])

    def passages(self) -> tuple[Tensor, ...]:
        return torch.split(self.values, self.lengths)

    def batches(self, tokens: int) -> Iterator[Self]:
        """Consecutive passages, up to so many tokens at a time."""
        passages, done = self.passages(), 0
        for run in windows(self.lengths, tokens, 0):
            yield self.join(passages[done : run.stop])
            done = run.stop

    def means(self) -> Tensor:
        return torch.stack(
            [passage.mean(dim=0, dtype=torch.float32) for passage in self.passages()]
        )

    def firsts(self) -> Tensor:
        return self.values[[0, *accumulate(self.lengths[:-1])]]


class Stack(nn.Module):
    """The trunk, or a member's top. With embeddings it reads token ids, else hidden states."""

    layers: nn.ModuleList

    def forward(self, inputs: Sequences, last_layers: int = 1) -> Sequences:
        """The outputs of the `last_layers`, side by side; or see `FIRST_TOKENS`. Each passage
        gets what the encoder would give it alone."""
        raise NotImplementedError

    def in_batches(self, inputs: Sequences, batch_tokens: int, last_layers: int = 1) -> Sequences:
        outputs = [self(batch, last_layers) for batch in inputs.batches(batch_tokens)]
        lengths = [length for output in outputs for length in output.lengths]
        return Sequences(torch.cat([output.values for output in outputs]), lengths)

    def means(self, inputs: Sequences, batch_tokens: int) -> Tensor:
        """Each passage's mean output, with only one batch of tokens' outputs in memory."""
        return torch.cat([self(batch).means() for batch in inputs.batches(batch_tokens)])

    def for_inference(self, hardware: Hardware) -> Self:
        """In place, and for good: it can no longer be trained or saved."""
        # Not the buffers, among which rotary frequencies need all their digits.
        for weight in self.parameters():
            weight.data = weight.data.to(hardware.dtype)
        return self.eval()
