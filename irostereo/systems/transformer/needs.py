"""What training on a frozen trunk takes, worked out from a few authors."""

import time
from collections.abc import Sequence

from irostereo.data.authors import Author
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.systems.base import Needs
from irostereo.systems.transformer.documents import Reader

_TORCH_BYTES = 6e8
_CACHED_BYTES = 2
# A passage's vector is held as cached, and once more in single precision for the `svm` member.
_HELD_BYTES = 6
_TIMED_AUTHORS = 2


def frozen_needs(
    reader: Reader, encoder: BaseEncoder, sample: Sequence[Author], authors: int, feeds_cnn: bool
) -> Needs:
    documents = [document for author in sample for document in reader.documents(author)]
    scale = authors / len(sample)
    passages = scale * sum(len(document.sizes) for document in documents)
    opening = scale * sum(len(reader.opening(document).values) for document in documents)
    tokens = [len(document.tokens.values) for document in documents]
    # The first pass also loads the trunk.
    reader.inputs(documents[-1])
    started = time.monotonic()
    for document in documents[:_TIMED_AUTHORS]:
        reader.inputs(document).means().sum().item()
    pace = (time.monotonic() - started) / sum(tokens[:_TIMED_AUTHORS])
    weights = sum(weight.nbytes for weight in encoder.trunk_weights())
    return Needs(
        memory=_TORCH_BYTES + weights + _HELD_BYTES * encoder.hidden_size * passages,
        disk=_CACHED_BYTES * encoder.hidden_size * (passages + feeds_cnn * opening),
        reading_seconds=pace * scale * sum(tokens),
    )
