"""The paper's networks. Its figures are not available, so the sizes here are our own choice."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from irostereo.classical.look_up import look_up
from irostereo.nn.layers import ExactLinear
from irostereo.store import Array
from irostereo.systems.invariant.settings import UserEncoder

_PADDING, _UNKNOWN = 0, 1
_PRIOR_TWEETS = 4


class TweetEncoder(nn.Module):
    """Turns rows of symbol numbers into one vector for each tweet."""

    vocabulary: Tensor
    longest: int

    def __init__(self, vocabulary: Array, embedding_size: int) -> None:
        super().__init__()
        self.register_buffer("vocabulary", torch.from_numpy(vocabulary.astype(np.int64)))
        self.embedding = nn.Embedding(len(vocabulary) + 2, embedding_size, padding_idx=_PADDING)

    def rows(self, tweets: Sequence[Array]) -> Tensor:
        """Hashed symbols to [tweets, width] numbers, padded at the end."""
        cut = [tweet[: self.longest] for tweet in tweets]
        lengths = np.array([len(tweet) for tweet in cut])
        known, places = look_up(self.vocabulary.cpu().numpy(), np.concatenate(cut))
        numbers = np.full(len(known), _UNKNOWN, dtype=np.int32)
        numbers[known] = places + 2
        rows = np.full((len(cut), max(lengths.max(), 1)), _PADDING, dtype=np.int32)
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = numbers
        return torch.from_numpy(rows)


class WordMean(TweetEncoder):
    """W2V: the mean of the known words' vectors."""

    longest = 1000

    def forward(self, rows: Tensor) -> Tensor:
        known = torch.where(rows == _UNKNOWN, _PADDING, rows)
        return functional.embedding_bag(
            known, self.embedding.weight, mode="mean", padding_idx=_PADDING
        )


def _strongest(convolution: nn.Conv1d, embedded: Tensor, rows: Tensor) -> Tensor:
    """Each filter's largest response at a real symbol."""
    responses = convolution(embedded.transpose(1, 2)).relu() * (rows != _PADDING)[:, None]
    return torch.max(responses, dim=2).values


class ShapeEncoder(TweetEncoder):
    """SYN: a GRU and a CNN side by side, joined in the encoder layer."""

    longest = 64
    size = 64

    def __init__(self, vocabulary: Array, classes: int) -> None:
        super().__init__(vocabulary, 32)
        self.gru = nn.GRU(32, 64, batch_first=True)
        self.convolution = nn.Conv1d(32, 64, 5, padding=2)
        self.encoding = nn.Linear(128, self.size)
        self.output = ExactLinear(self.size, classes)

    def forward(self, rows: Tensor) -> Tensor:
        embedded = self.embedding(rows)
        last = ((rows != _PADDING).sum(dim=1) - 1).clamp(min=0)
        recurrent = self.gru(embedded)[0][torch.arange(len(rows)), last]
        both = torch.cat([recurrent, _strongest(self.convolution, embedded, rows)], dim=1)
        return torch.relu(self.encoding(both))


class CharacterEncoder(TweetEncoder):
    """CHARS: a CNN whose pooled output is the encoding."""

    longest = 280
    size = 128

    def __init__(self, vocabulary: Array, classes: int) -> None:
        super().__init__(vocabulary, 16)
        self.convolution = nn.Conv1d(16, self.size, 5, padding=2)
        self.output = ExactLinear(self.size, classes)

    def forward(self, rows: Tensor) -> Tensor:
        return _strongest(self.convolution, self.embedding(rows), rows)


class BaseUserEncoder(nn.Module):
    """BUE: a convolution along the timeline, then the user encoding layer.

    Training leaves that layer with little but what tells the known bots and people apart. So with
    `skip`, the user vector also has each tweet feature's own mean and spread.
    """

    centre: Tensor
    spread: Tensor
    gain: Tensor

    def __init__(self, inputs: int, classes: int, settings: UserEncoder) -> None:
        super().__init__()
        self.width = settings.width
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.skip = settings.skip
        if self.skip:
            self.register_buffer("gain", torch.ones(1))
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        # A linear layer over unfolded windows: timelines of any lengths share one multiplication.
        self.convolution = nn.Linear(inputs * settings.width, settings.filters)
        self.encoding = nn.Linear(2 * settings.filters, settings.size)
        self.output = ExactLinear(settings.size, classes)

    def forward(self, timelines: Sequence[Tensor]) -> Tensor:
        windows = []
        for timeline in timelines:
            tweets = self._standardised(timeline)
            # Whole features are dropped, since the mean would undo dropping single values.
            tweets = tweets * self.input_dropout(torch.ones_like(self.centre))
            # A timeline shorter than the filter is repeated to fill it.
            if len(tweets) < self.width:
                tweets = tweets[torch.arange(self.width) % len(tweets)]
            windows.append(
                tweets.flatten().unfold(0, self.width * tweets.shape[1], tweets.shape[1])
            )
        responses = (
            self.convolution(torch.cat(windows))
            .relu()
            .float()
            .split([len(window) for window in windows])
        )
        # The spread shows how monotonous a timeline is, which marks even bots of an unseen kind.
        moments = (torch.var_mean(response, dim=0, correction=0) for response in responses)
        pooled = torch.stack(
            [torch.cat([mean, (variance + 1e-4).sqrt()]) for variance, mean in moments]
        )
        return torch.relu(self.encoding(self.dropout(pooled)))

    def user_vector(self, timeline: Tensor) -> Tensor:
        learnt = self.forward([timeline])[0].float()
        return torch.cat([self.gain * learnt, self._moments(timeline)]) if self.skip else learnt

    def balance(self, timelines: Sequence[Tensor]) -> None:
        """Scales the learnt part, to leave the rest the share `skip` of these users' variance."""
        self.gain.fill_(1)
        variances = torch.stack(list(map(self.user_vector, timelines))).var(dim=0, correction=0)
        size = self.encoding.out_features
        learnt, skipped = variances[:size].sum() + 1e-4, variances[size:].sum() + 1e-4
        self.gain *= (skipped / learnt * (1 - self.skip) / self.skip).sqrt()

    def _moments(self, timeline: Tensor) -> Tensor:
        variance, mean = torch.var_mean(self._standardised(timeline), dim=0, correction=0)
        # A few imagined average tweets keep a short timeline from looking monotonous or extreme.
        own = len(timeline) / (len(timeline) + _PRIOR_TWEETS)
        return torch.cat([own * mean, (own * variance + 1 - own).log() / 2])

    def _standardised(self, timeline: Tensor) -> Tensor:
        return (timeline.to(self.centre) - self.centre) / self.spread


class DiscriminativeUserEncoder(nn.Module):
    """DUE: starts as the identity, and learns to show which distribution a user is from."""

    def __init__(self, size: int, settings: UserEncoder) -> None:
        super().__init__()
        # Skipped features can be negative, and must come through.
        self.activation = nn.Identity() if settings.skip else nn.ReLU()
        self.encoding = ExactLinear(size, size)
        nn.init.eye_(self.encoding.weight)
        nn.init.zeros_(self.encoding.bias)
        self.output = ExactLinear(size, 2)

    def forward(self, users: Tensor) -> Tensor:
        return torch.as_tensor(self.activation(self.encoding(users)))

    def losses(self, users: Tensor, is_second: Tensor) -> Tensor:
        """The paper's distribution loss plus its user loss."""
        encoded = self(users)
        distribution = functional.cross_entropy(self.output(encoded), is_second, reduction="none")
        return distribution + torch.square(encoded - users).mean(dim=1)
