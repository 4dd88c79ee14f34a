"""The one training loop."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from irostereo.nn.hardware import Hardware, ShrinkingBatch
from irostereo.nn.settings import Stage
from irostereo.progress import Advance, Epoch

Example = TypeVar("Example")


@contextmanager
def seeded(seed: int) -> Iterator[random.Random]:
    """Seed torch for the block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[0] if torch.cuda.is_initialized() else []):
        torch.manual_seed(seed)
        yield random.Random(seed)


def linear_rate(stage: Stage, epochs_done: float) -> float:
    """The share of the full learning rate: up during the warm-up, then down to 0."""
    warmup = min(stage.warmup_epochs, stage.epochs)
    if epochs_done < warmup:
        return epochs_done / warmup
    return (stage.epochs - epochs_done) / (stage.epochs - warmup)


def _rate_groups(model: nn.Module, stage: Stage) -> list[dict[str, Any]]:
    """The weights, by their share of the learning rate.

    Adam moves every weight by about the rate, so a unit's output moves by the rate times its
    number of inputs. A wider layer gets a lower rate, and then moves no faster than a narrow one.
    """
    widest = math.inf if stage.full_rate_inputs == "all" else stage.full_rate_inputs
    by_share = defaultdict(list)
    for weight in model.parameters():
        by_share[min(1.0, widest / math.prod(weight.shape[1:]))].append(weight)
    return [{"params": weights, "share": share} for share, weights in by_share.items()]


def fit(
    model: nn.Module,
    stage: Stage,
    hardware: Hardware,
    *,
    examples: Callable[[int], Sequence[Example]],
    losses: Callable[[Sequence[Example]], Tensor],
    validate: Callable[[], float] | None,
    rng: random.Random,
    advance: Advance,
) -> list[Epoch]:
    """Train `model` on `examples(epoch)`, where `losses` gives one loss for each example.

    With `validate`, stop after `stage.patience` epochs without a gain and keep the best epoch.
    """
    optimizer = (torch.optim.AdamW if stage.optimizer == "adamw" else torch.optim.Adam)(
        _rate_groups(model, stage), stage.learning_rate, weight_decay=stage.weight_decay, fused=True
    )
    scaler = torch.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)
    at_once = ShrinkingBatch(stage.batch_size, "examples")

    def accumulate(batch: Sequence[Example], size: int) -> float:
        optimizer.zero_grad()
        total = 0.0
        for start in range(0, len(batch), size):
            with hardware.autocast():
                loss = losses(batch[start : start + size]).sum() / len(batch)
            scaler.scale(loss).backward()
            total += loss.item()
        return total

    history: list[Epoch] = []
    best_score, best_epoch, best_state = -1.0, 0, {}
    rate = 1.0
    for epoch in range(stage.epochs):
        pool = list(examples(epoch))
        rng.shuffle(pool)
        batches = [pool[at : at + stage.batch_size] for at in range(0, len(pool), stage.batch_size)]
        model.train()
        loss_sum = 0.0
        for step, batch in enumerate(batches):
            if stage.schedule == "linear":
                rate = linear_rate(stage, epoch + (step + 0.5) / len(batches))
            for group in optimizer.param_groups:
                group["lr"] = stage.learning_rate * rate * group["share"]
            loss_sum += at_once.run(partial(accumulate, batch)) * len(batch)
            scaler.step(optimizer)
            scaler.update()
            advance(1 / (stage.epochs * len(batches)))
        optimizer.zero_grad()
        model.eval()
        with torch.no_grad(), hardware.autocast():
            score = validate() if validate else None
        history.append(Epoch(float(f"{loss_sum / len(pool):.4g}"), score))
        if score is None:
            continue
        if score > best_score or (stage.tie_is_gain and score == best_score):
            best_score, best_epoch = score, epoch
            best_state = {
                name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()
            }
        elif epoch - best_epoch >= stage.patience:
            break
        elif stage.schedule == "plateau":
            rate /= 2
    if best_state:
        model.load_state_dict(best_state)
    advance(1 - len(history) / stage.epochs)
    return history
