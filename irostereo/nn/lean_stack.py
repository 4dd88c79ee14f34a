"""BERT's frozen layers on a CPU: in int8 or fp32, without padding."""

import random
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from irostereo.nn.int8 import Int8Linear
from irostereo.nn.packed import PackedLinear
from irostereo.nn.stack import Sequences, Stack
from irostereo.nn.threads import on_each_core

Weights = Mapping[str, Tensor]
"""Under transformers' names."""
Config = Mapping[str, Any]

# Few enough to stay in a CPU's cache.
_BATCH_TOKENS = 768
# oneDNN compiles a kernel for each number of rows, so batches are filled up to a multiple.
_ROWS = 32
_LOWEST_GELU = -0.17
_USUAL_LENGTHS = (6, 14, 22, 30, 46, 62, 62)


class LeanStack(Stack):
    """From token ids to the last layer's output."""

    def __init__(
        self, embeddings: Weights, layers: Iterable[Weights], config: Config, in_int8: bool
    ) -> None:
        super().__init__()
        self._embeddings = embeddings
        self._config = config
        self._layers = []
        # Once it has freed so large a block, glibc keeps memory between batches. Otherwise it
        # gives it back each time, and faulting it in again takes a tenth of the run.
        torch.empty(31 * 2**20, dtype=torch.uint8)
        usual = _usual_passages(config)
        hidden = self._embed(usual)
        for weights in layers:
            self._layers.append(layer := _Layer(weights, config, in_int8))
            hidden = layer(hidden, usual.lengths)

    def forward(self, inputs: Sequences, last_layers: int = 1) -> Sequences:
        return self.in_batches(inputs, _BATCH_TOKENS, last_layers)

    def in_batches(self, inputs: Sequences, batch_tokens: int, last_layers: int = 1) -> Sequences:
        """In bf16, which halves a long timeline's memory and is what training saw."""
        assert last_layers == 1
        return Sequences.join(
            self._by_passage(inputs, lambda states: states.values.bfloat16().split(states.lengths))
        )

    def means(self, inputs: Sequences, batch_tokens: int) -> Tensor:
        return torch.stack(self._by_passage(inputs, Sequences.means))

    def _by_passage(
        self, inputs: Sequences, keep: Callable[[Sequences], Iterable[Tensor]]
    ) -> list[Tensor]:
        """Passages run in order of length, so that those of one length are attended at once."""
        passages = inputs.passages()
        order = sorted(range(len(passages)), key=inputs.lengths.__getitem__)
        batches = list(Sequences.join(passages[at] for at in order).batches(_BATCH_TOKENS))
        kept = on_each_core(lambda batch: keep(self._run(batch)), batches)
        outputs = dict(zip(order, chain.from_iterable(kept), strict=True))
        return [outputs[at] for at in range(len(passages))]

    def _run(self, batch: Sequences) -> Sequences:
        hidden = self._embed(batch)
        hidden = functional.pad(hidden, (0, 0, 0, -len(hidden) % _ROWS))
        for layer in self._layers:
            hidden = layer(hidden, batch.lengths)
        return Sequences(hidden[: len(batch.values)], batch.lengths)

    def _embed(self, batch: Sequences) -> Tensor:
        tables, first = self._embeddings, self._config["first_position"]
        positions = torch.cat([torch.arange(first, first + length) for length in batch.lengths])
        hidden = tables["word_embeddings.weight"].index_select(0, batch.values)
        hidden += tables["token_type_embeddings.weight"][0]
        hidden += tables["position_embeddings.weight"].index_select(0, positions)
        return _normalised(hidden, tables, "LayerNorm", self._config)


class _Layer:
    """Its first input is taken as the usual one, which the rounding to int8 is made to suit."""

    def __init__(self, weights: Weights, config: Config, in_int8: bool) -> None:
        self._config = config
        self._in_int8 = in_int8
        self._weights = dict(weights)
        self._linears: dict[str, Callable[[Tensor], Tensor]] = {}
        for kind in ("weight", "bias"):
            names = (f"attention.self.{role}.{kind}" for role in ("query", "key", "value"))
            self._weights[f"attention.self.{kind}"] = torch.cat([*map(self._weights.pop, names)])

    def __call__(self, hidden: Tensor, lengths: list[int]) -> Tensor:
        attended = self._attend(self._linear("attention.self", hidden), lengths)
        hidden = self._added("attention.output", attended, hidden)
        inner = torch.ops.aten.gelu_(self._linear("intermediate.dense", hidden))
        return self._added("output", inner, hidden)

    def _attend(self, projected: Tensor, lengths: list[int]) -> Tensor:
        heads, size = self._config["num_attention_heads"], self._config["hidden_size"]
        attended, start = projected.new_empty(len(projected), size), 0
        for length, run in groupby(lengths):
            stop = start + length * len(list(run))
            rows = projected[start:stop].view(-1, length, 3, heads, size // heads)
            mixed = functional.scaled_dot_product_attention(*rows.permute(2, 0, 3, 1, 4))
            attended[start:stop] = mixed.transpose(1, 2).reshape(-1, size)
            start = stop
        attended[start:] = 0
        return attended

    def _added(self, name: str, inputs: Tensor, residual: Tensor) -> Tensor:
        summed = self._linear(f"{name}.dense", inputs).add_(residual)
        return _normalised(summed, self._weights, f"{name}.LayerNorm", self._config)

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        if name not in self._linears:
            weight, bias = (self._weights.pop(f"{name}.{kind}") for kind in ("weight", "bias"))
            floor = _LOWEST_GELU if name == "output.dense" else None
            self._linears[name] = (
                Int8Linear(weight, bias, inputs, floor)
                if self._in_int8
                else PackedLinear(weight, bias)
            )
        return self._linears[name](inputs)


def _normalised(hidden: Tensor, weights: Weights, name: str, config: Config) -> Tensor:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return functional.layer_norm(hidden, weight.shape, weight, bias, config["layer_norm_eps"])


def _usual_passages(config: Config) -> Sequences:
    """Always the same. Tokens are numbered by frequency, and are drawn by Zipf's law."""
    rng, (start, end) = random.Random(0), config["markers"]
    first_word = 4
    ratio = config["vocab_size"] / first_word
    return Sequences.join(
        torch.tensor([start, *(int(first_word * ratio ** rng.random()) for _ in range(count)), end])
        for count in _USUAL_LENGTHS
    )
