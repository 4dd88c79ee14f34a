"""Prints the seconds that one of `paper`'s training steps takes: four segments of 500 tokens.

Usage: python -m benchmarks.step plain|ours ENCODER_FOLDER DEVICE STEPS
"""

import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification

from irostereo.nn.encoder import Encoder
from irostereo.nn.hardware import choose_hardware
from irostereo.nn.loop import fit
from irostereo.nn.losses import example_losses
from irostereo.nn.stack import Sequences
from irostereo.recipes.loader import load_recipe
from irostereo.systems.transformer.networks import SegmentClassifier

_WARM_UP = 2


def plain(encoder: str, device: str, segments: torch.Tensor, stepped: Callable[[], None]) -> None:
    model = AutoModelForSequenceClassification.from_pretrained(
        encoder, dtype=torch.float32, use_kernels=False
    )
    optimizer = torch.optim.AdamW(model.to(device).train().parameters(), 2e-5)
    for batch in segments.to(device).split(4):
        optimizer.zero_grad()
        loss = model(batch, labels=batch[:, 1] % 2).loss
        loss.backward()
        optimizer.step()
        stepped()


def ours(encoder: str, device: str, segments: torch.Tensor, stepped: Callable[[], None]) -> None:
    settings = load_recipe("paper", {"training.epochs": 1}).systems["transformer"]
    hardware, loaded = choose_hardware(device), Encoder(Path(encoder), settings)
    model = hardware.place(SegmentClassifier(loaded.top(), loaded.hidden_size, 2, settings))

    def losses(batch: Sequence[torch.Tensor]) -> torch.Tensor:
        logits = model.classify(model.summarise(model.top(Sequences.join(batch))))
        return example_losses("ce", logits, torch.stack(batch)[:, 1].to(logits.device) % 2)

    fit(
        model,
        settings.training,
        hardware,
        examples=lambda epoch: list(segments),
        losses=losses,
        validate=None,
        rng=random.Random(0),
        advance=lambda share: stepped() if share else None,
    )


def seconds(side: str, encoder: str, device: str, steps: int) -> float:
    ends = []

    def stepped() -> None:
        if device == "cuda":
            torch.cuda.synchronize()
        ends.append(time.perf_counter())

    segments = torch.randint(5, 1000, (4 * (_WARM_UP + steps), 500))
    {"plain": plain, "ours": ours}[side](encoder, device, segments, stepped)
    return (ends[-1] - ends[_WARM_UP - 1]) / steps


if __name__ == "__main__":
    print(seconds(*sys.argv[1:4], int(sys.argv[4])))
