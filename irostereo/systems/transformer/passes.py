"""Feeds a segment classifier from the reader: by segment in training, and by document after."""

from collections.abc import Sequence

import torch
from torch import Tensor

from irostereo.nn.stack import FIRST_TOKENS, Sequences
from irostereo.systems.transformer.documents import Document, Reader
from irostereo.systems.transformer.networks import SegmentClassifier

Segment = tuple[Document, list[int]]


def batch_logits(reader: Reader, model: SegmentClassifier, segments: Sequence[Segment]) -> Tensor:
    if model.top:
        passages = (
            whole[at]
            for document, places in segments
            for whole in [reader.inputs(document).passages()]
            for at in places
        )
        vectors = model(Sequences.join(passages))
    else:
        vectors = torch.cat(
            [_frozen(reader, model, document)[places] for document, places in segments]
        )
    runs = torch.arange(len(vectors)).split([len(places) for _, places in segments])
    return model.classify(vectors, [run.tolist() for run in runs])


def read_document(
    reader: Reader, model: SegmentClassifier, document: Document, embed: bool = False
) -> tuple[Tensor, Tensor | None]:
    """Each passage's vector and, if asked, from the same pass, the opening tokens' embeddings."""
    if not model.top:
        embeddings = model.features(reader.opening_states(document).values) if embed else None
        return _frozen(reader, model, document), embeddings
    needed = 1 if model.is_pooled else FIRST_TOKENS
    states, lengths = reader.run(
        model.top, reader.inputs(document), model.embedded_layers if embed else needed
    )
    last_layer = Sequences(states[:, -model.dense.in_features :], lengths)
    embeddings = states[: len(reader.opening(document).values)] if embed else None
    return model.summarise(last_layer), embeddings


def _frozen(reader: Reader, model: SegmentClassifier, document: Document) -> Tensor:
    return reader.means(document) if model.is_pooled else reader.inputs(document).firsts()
