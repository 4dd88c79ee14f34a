"""The fast path for BERT's family: any run of its layers, with next to no padding."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from irostereo.nn.hardware import Hardware
from irostereo.nn.packed import pack_linears
from irostereo.nn.stack import FIRST_TOKENS, Sequences, Stack

ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "camembert")

_MIN_ROW_TOKENS = 64


def first_position(embeddings: nn.Module | None) -> int:
    """RoBERTa numbers its positions from after the padding token, BERT from 0."""
    padding = getattr(embeddings, "padding_idx", None)
    return 0 if padding is None else int(padding) + 1


def pack(lengths: Sequence[int], width: int) -> list[int]:
    """Each passage's start in rows of `width` laid end to end: longest first, wherever it fits."""
    used: list[int] = []
    starts = [0] * len(lengths)
    for passage in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
        room = width - lengths[passage]
        row = next((row for row, filled in enumerate(used) if filled <= room), len(used))
        if row == len(used):
            used.append(0)
        starts[passage] = row * width + used[row]
        used[row] += lengths[passage]
    return starts


class BertStack(Stack):
    """Passages share rows, but cannot see each other."""

    def __init__(self, embeddings: nn.Module | None, layers: Iterable[nn.Module]) -> None:
        super().__init__()
        self.embeddings = embeddings
        self.layers = nn.ModuleList(layers)

    def for_inference(self, hardware: Hardware) -> Self:
        return pack_linears(super().for_inference(hardware), hardware)

    def forward(self, inputs: Sequences, last_layers: int = 1) -> Sequences:
        weight = next(self.parameters())
        device = weight.device
        width = max(*inputs.lengths, min(_MIN_ROW_TOKENS, len(inputs.values)))
        starts = pack(inputs.lengths, width)
        rows = max(starts) // width + 1
        lengths = torch.tensor(inputs.lengths)
        owner = torch.repeat_interleave(lengths)
        position = torch.arange(len(owner)) - (lengths.cumsum(0) - lengths)[owner]
        places = (torch.tensor(starts)[owner] + position).to(device)

        def in_rows(values: Tensor) -> Tensor:
            packed = values.new_zeros((rows * width, *values.shape[1:]), device=device)
            return torch.unflatten(
                packed.index_copy(0, places, values.to(device)), 0, (rows, width)
            )

        if self.embeddings is None:
            hidden = in_rows(inputs.values).to(weight.dtype)
        else:
            ids = in_rows(inputs.values.long())
            hidden = self.embeddings(
                input_ids=ids,
                position_ids=in_rows(position) + first_position(self.embeddings),
                token_type_ids=torch.zeros_like(ids),
            )
        owners = in_rows(owner + 1)
        # Without a mask, attention can take its fastest kernel.
        is_full = min(inputs.lengths) == width
        same_passage = None if is_full else owners[:, None, :, None] == owners[:, None, None, :]
        if last_layers == FIRST_TOKENS:
            for layer in self.layers[:-1]:
                hidden = layer(hidden, same_passage)
            firsts = _at_starts(
                self.layers[-1], hidden, owners, torch.tensor(starts, device=device)
            )
            return Sequences(firsts, [1] * len(starts))
        outputs: list[Tensor] = []
        for layer in self.layers:
            hidden = layer(hidden, same_passage)
            outputs = [*outputs, hidden][-last_layers:]
        kept = [output.flatten(0, 1).index_select(0, places) for output in outputs]
        return Sequences(torch.cat(kept, dim=1), inputs.lengths)


def _at_starts(layer: Any, hidden: Tensor, owners: Tensor, starts: Tensor) -> Tensor:
    """A layer's output at a few places needs all keys and values, but nothing else of the rest."""
    attention = layer.attention.self
    rows, columns = starts // hidden.shape[1], starts % hidden.shape[1]
    first = hidden[rows, columns][:, None]
    query, key, value = (
        projected.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in (
            attention.query(first),
            attention.key(hidden)[rows],
            attention.value(hidden)[rows],
        )
    )
    same_passage = owners[rows] == owners[rows, columns][:, None]
    attended = functional.scaled_dot_product_attention(
        query, key, value, same_passage[:, None, None]
    )
    mixed = layer.attention.output(attended.transpose(1, 2).flatten(2), first)
    output: Tensor = layer.feed_forward_chunk(mixed)[:, 0]
    return output
