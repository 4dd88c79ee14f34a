"""The two kinds of member: a segment classifier, and the CNN over its token embeddings."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from irostereo.nn.layers import ConvolutionHead, ExactLinear
from irostereo.nn.stack import Sequences, Stack
from irostereo.systems.transformer.settings import EmbeddingConvolution, TransformerSettings


class SegmentClassifier(nn.Module):
    """The tuned layers, if there are any, and a head.

    The `first_token` head is RoBERTa's. The `pooled` head transforms each passage's mean token and
    takes the mean and the maximum over the segment, so that a few telling tweets can decide.
    """

    def __init__(
        self, top: Stack | None, inputs: int, classes: int, settings: TransformerSettings
    ) -> None:
        super().__init__()
        size = inputs if settings.head_size == "encoder" else settings.head_size
        self.is_pooled = settings.head == "pooled"
        self.embedded_layers = min(settings.conv.hidden_layers, len(top.layers)) if top else 0
        self.embedding_size = self.embedded_layers * inputs or size
        self.top = top
        self.dense = nn.Linear(inputs, size)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = ExactLinear(2 * size if self.is_pooled else size, classes)

    def forward(self, inputs: Sequences) -> Tensor:
        """Each passage's vector, from what the trunk made of it."""
        return self.summarise(self.top(inputs) if self.top else inputs)

    def summarise(self, states: Sequences) -> Tensor:
        return states.means() if self.is_pooled else states.firsts()

    def classify(self, vectors: Tensor, segments: Sequence[Sequence[int]] | None = None) -> Tensor:
        """Logits for `segments` of the passages, or for each passage on its own."""
        segments = segments or [[at] for at in range(len(vectors))]
        longest = max(map(len, segments))
        # Repeating a passage fills a row without changing its maximum.
        rows = [[*segment, *[segment[0]] * (longest - len(segment))] for segment in segments]
        places = torch.tensor(rows, device=vectors.device)
        features = (
            self.features(vectors)
            .index_select(0, places.flatten())
            .unflatten(0, places.shape)
            .float()
        )
        if self.is_pooled:
            counts = torch.tensor([[len(segment)] for segment in segments], device=vectors.device)
            means = (features.sum(dim=1) - (longest - counts) * features[:, 0]) / counts
            summary = torch.cat([means, features.amax(dim=1)], dim=1)
        else:
            summary = features[:, 0]
        logits: Tensor = self.output(self.dropout(summary))
        return logits

    def features(self, vectors: Tensor) -> Tensor:
        """The head's hidden layer, for passages or for tokens."""
        weight = self.output.weight
        vectors = vectors.to(weight.device)
        if not torch.is_autocast_enabled(weight.device.type):
            vectors = vectors.to(weight.dtype)
        if self.is_pooled:
            return functional.gelu(self.dense(vectors))
        return torch.tanh(self.dense(self.dropout(vectors)))


class Standardiser(nn.Module):
    """Gives each feature a mean of 0 and a spread of 1.

    An encoder's tokens share one large mean. Left in, it swamps the gradient: all of a filter's
    responses fall together, and its ReLU goes dead.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def fit(self, tokens: Tensor) -> None:
        spread, self.centre = torch.std_mean(tokens.float(), dim=0, correction=0)
        self.spread = spread + 0.01

    def forward(self, tokens: Tensor) -> Tensor:
        return (tokens - self.centre) / self.spread


class EmbeddingCnn(nn.Module):
    """The paper's CONV: a CNN over all of an author's tokens, mixed by attention with the mean
    probabilities of the segment classifier that embedded them."""

    mixing: Tensor

    def __init__(self, inputs: int, classes: int, settings: EmbeddingConvolution) -> None:
        super().__init__()
        self.standardiser = Standardiser(inputs) if settings.standardise else None
        self.projection = nn.Linear(inputs, settings.projection)
        self.dropout = nn.Dropout(settings.dropout)
        self.head = ConvolutionHead(settings.projection, classes, settings)
        self.attention = ExactLinear(2 * classes, 2)
        # Saved with the weights: the best epoch may be one from before the mixing began.
        self.register_buffer("mixing", torch.tensor([False]))

    def forward(self, embeddings: Tensor, segment_logits: Tensor) -> Tensor:
        """The author's log-probabilities."""
        if self.standardiser:
            embeddings = self.standardiser(embeddings)
        own = self.head(self.dropout(torch.tanh(self.projection(embeddings)))).log_softmax(dim=0)
        if not self.mixing:
            return torch.as_tensor(own)
        theirs = segment_logits.log_softmax(dim=1).logsumexp(dim=0).log_softmax(dim=0)
        both = torch.stack([own, theirs])
        weights = self.attention(both.exp().flatten()).log_softmax(dim=0)
        return torch.logsumexp(both + weights[:, None], dim=0)
