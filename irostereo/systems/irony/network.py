"""The tweet classifier, and how it is tuned."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from irostereo.data.external import ExternalData, LabelledText
from irostereo.nn.hardware import Hardware
from irostereo.nn.loop import fit
from irostereo.nn.stack import Sequences, Stack
from irostereo.progress import Advance, Epoch
from irostereo.store import Array
from irostereo.systems.irony.settings import IronySettings
from irostereo.text.neutral import neutral

Item = TypeVar("Item")

_LENGTH_BANDS = 10

_Example = tuple[Tensor, int, float]
"""Token ids, whether the text is ironic, and its weight."""


class TweetClassifier(nn.Module):
    """The log-odds of irony, from the mean of a text's token states."""

    def __init__(self, stack: Stack, head: nn.Module) -> None:
        super().__init__()
        self.stack = stack
        self.head = head

    def forward(self, tokens: Sequences) -> Tensor:
        states = self.stack(tokens)
        logits: Tensor = self.head(states.means())[:, 0]
        return logits


def length_blind_weights(lengths: Array, ironic: Array) -> Array:
    """Weights under which both classes are equally common at every length."""
    edges = np.quantile(lengths, np.arange(1, _LENGTH_BANDS) / _LENGTH_BANDS)
    bands = np.digitize(lengths, edges)
    cells = 2 * bands + ironic
    return np.asarray(np.bincount(bands)[bands] / (2 * np.bincount(cells)[cells]))


def tune(
    model: TweetClassifier,
    data: ExternalData,
    encode: Callable[[list[str]], Sequences],
    settings: IronySettings,
    hardware: Hardware,
    rng: random.Random,
    advance: Advance,
) -> list[Epoch]:
    """Each epoch draws afresh from every file, so that a large one cannot drown a small one."""
    model.stack.layers[: settings.frozen_layers].requires_grad_(False)
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            # On a CPU, drawing its random numbers would take longer than the layers do.
            module.p = 0.0

    def examples(epoch: int) -> list[_Example]:
        drawn = [
            text
            for _, source in data.sources
            for text in _some(source, settings.texts_per_file, rng)
        ]
        drawn += [
            LabelledText(tweet, 0)
            for tweet in _some(data.background, settings.everyday_tweets, rng)
        ]
        tokens = encode([neutral(text) for text, _ in drawn])
        labels = [ironic for _, ironic in drawn]
        weights = length_blind_weights(np.array(tokens.lengths), np.array(labels))
        return list(zip(tokens.passages(), labels, weights.tolist(), strict=True))

    def losses(batch: Sequence[_Example]) -> Tensor:
        ids, labels, weights = zip(*batch, strict=True)
        logits = model(Sequences.join(ids))
        targets = (
            logits.new_tensor(labels) * (1 - settings.label_smoothing)
            + settings.label_smoothing / 2
        )
        return functional.binary_cross_entropy_with_logits(
            logits, targets, logits.new_tensor(weights), reduction="none"
        )

    return fit(
        model,
        settings.training,
        hardware,
        examples=examples,
        losses=losses,
        validate=None,
        rng=rng,
        advance=advance,
    )


def _some(items: Sequence[Item], most: int, rng: random.Random) -> list[Item]:
    return rng.sample(items, min(len(items), most))
