"""Attention for the encoders: torch's fused kernel, except where plain products are faster.

On 500-token rows in bf16, on a CPU without AMX, the products take less than half the time.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

ATTENTION = "irostereo"

_LONG_ROW_TOKENS = 256
_HEADS_AT_ONCE = 4


@cache
def _fused_kernel_ignores_bf16() -> bool:
    """On a CPU it is no faster in bf16 than in fp32, unless there is AMX."""
    return not torch.cpu.get_capabilities().get("amx_bf16")


def in_pieces(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """[rows, heads, tokens, size], a few heads at a time so that the scores stay in the cache."""
    query = query * query.shape[-1] ** -0.5
    output = torch.empty_like(query)
    for row in range(len(query)):
        for start in range(0, query.shape[1], _HEADS_AT_ONCE):
            piece = row, slice(start, start + _HEADS_AT_ONCE)
            scores = query[piece] @ key[piece].mT
            if mask is not None:
                scores.masked_fill_(~mask[row], -torch.inf)
            output[piece] = scores.softmax(dim=-1) @ value[piece]
    return output


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **more: Any
) -> tuple[Tensor, None]:
    is_long_bf16 = query.dtype == torch.bfloat16 and query.shape[2] > _LONG_ROW_TOKENS
    is_inference = not (module.training or query.requires_grad)
    if is_long_bf16 and is_inference and query.is_cpu and _fused_kernel_ignores_bf16():
        return in_pieces(query, key, value, mask).transpose(1, 2), None
    return sdpa_attention_forward(module, query, key, value, mask, **more)


AttentionInterface.register(ATTENTION, _attend)
