"""Tunes the encoder on tweet-level irony data, before any fold is trained."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from irostereo.classical.splits import stratified_parts
from irostereo.data.external import LabelledText
from irostereo.data.measures import accuracy
from irostereo.nn.hardware import Hardware
from irostereo.nn.loop import fit
from irostereo.nn.losses import example_losses
from irostereo.nn.settings import Stage
from irostereo.nn.stack import Sequences
from irostereo.progress import Advance
from irostereo.store import Array
from irostereo.systems.transformer.documents import Reader
from irostereo.systems.transformer.networks import SegmentClassifier

_PARTS = 10

_Encoded = tuple[Tensor, int]


@dataclass(frozen=True)
class Pretrainer:
    """Trains a classifier of single texts."""

    model: SegmentClassifier
    """Its top is the whole encoder."""
    reader: Reader
    hardware: Hardware

    def fit(
        self, labelled: Sequence[LabelledText], stage: Stage, rng: random.Random, advance: Advance
    ) -> None:
        model = self.model

        def losses(batch: Sequence[_Encoded]) -> Tensor:
            logits = model.classify(model(Sequences.join(ids for ids, _ in batch)))
            truth = torch.tensor([ironic for _, ironic in batch], device=logits.device)
            return example_losses("ce", logits, truth)

        texts = self._encoded(labelled)
        parts = stratified_parts(
            np.array([ironic for _, ironic in texts]), _PARTS, rng.getrandbits(32)
        )
        is_aside = (parts == 0) & (stage.select == "inner")
        aside, rest = (
            [texts[at] for at in np.flatnonzero(chosen)] for chosen in (is_aside, ~is_aside)
        )
        fit(
            model,
            stage,
            self.hardware,
            examples=lambda epoch: rest,
            losses=losses,
            validate=(lambda: accuracy(*self._truth_and_answers(aside))) if aside else None,
            rng=rng,
            advance=advance,
        )

    def answers(self, labelled: Sequence[LabelledText]) -> Array:
        return self._truth_and_answers(self._encoded(labelled))[1]

    def _encoded(self, texts: Sequence[LabelledText]) -> list[_Encoded]:
        return [(self.reader.passage(text), ironic) for text, ironic in texts]

    def _truth_and_answers(self, texts: list[_Encoded]) -> tuple[Array, Array]:
        assert self.model.top is not None
        with torch.no_grad(), self.hardware.autocast():
            states = self.reader.run(self.model.top, Sequences.join(ids for ids, _ in texts))
            answers = self.model.classify(self.model.summarise(states)).argmax(dim=1)
        return np.array([ironic for _, ironic in texts]), answers.cpu().numpy()
