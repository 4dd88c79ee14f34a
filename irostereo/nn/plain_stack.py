"""Any other encoder, run whole by transformers on padded rows."""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from irostereo.nn.stack import FIRST_TOKENS, Sequences, Stack


class PlainStack(Stack):
    """It always starts from token ids, since only transformers knows what its layers take."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @property
    def layers(self) -> nn.ModuleList:  # type: ignore[override]
        """Each architecture has a name of its own for them, but they are its largest list."""
        lists = (module for module in self.model.modules() if isinstance(module, nn.ModuleList))
        return max(lists, key=lambda found: sum(weight.numel() for weight in found.parameters()))

    def forward(self, inputs: Sequences, last_layers: int = 1) -> Sequences:
        passages = inputs.passages()
        outputs: dict[int, Tensor] = {}
        by_length = sorted(range(len(passages)), key=inputs.lengths.__getitem__)
        # Lengths within a factor of two go together, so that padding is never half of a batch.
        for _, group in groupby(by_length, key=lambda at: inputs.lengths[at].bit_length()):
            places = list(group)
            rows = self._padded([passages[at] for at in places], last_layers)
            for at, row in zip(places, rows, strict=True):
                outputs[at] = row[: 1 if last_layers == FIRST_TOKENS else inputs.lengths[at]]
        return Sequences.join(outputs[at] for at in range(len(passages)))

    def _padded(self, passages: list[Tensor], last_layers: int) -> Tensor:
        device = next(self.parameters()).device
        padding = self.model.config.pad_token_id or 0
        ids = pad_sequence(passages, batch_first=True, padding_value=padding)
        mask = pad_sequence([torch.ones_like(passage) for passage in passages], batch_first=True)
        output = self.model(
            input_ids=ids.to(device, torch.long),
            attention_mask=mask.to(device, torch.long),
            output_hidden_states=last_layers > 1,
        )
        earlier = output.hidden_states[-last_layers:-1] if last_layers > 1 else ()
        return torch.cat([*earlier, output.last_hidden_state], dim=2)
