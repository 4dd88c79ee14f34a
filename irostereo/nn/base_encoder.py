"""What systems ask of an encoder, whichever library runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import torch

from irostereo.nn.stack import Sequences, Stack
from irostereo.store import fingerprint

_PROBE = (
    "#USER# I can’t wait &amp; it's 5 p.m. 😂👍🏽 ❤️ … ¿Qué tal? #HASHTAG# #URL# :-) Soooo GREAT!!!!"
)


class BaseEncoder(ABC):
    """A tokenizer, and layers that are all frozen unless a subclass has a `top`."""

    hidden_size: int
    max_tokens: int
    _markers: list[int]

    @abstractmethod
    def tokenize(self, texts: list[str]) -> list[list[int]]:
        """Without start and end tokens. A tweet that spells out <s> or [SEP] is still just text."""

    @abstractmethod
    def whole(self) -> Stack:
        """Every layer, not copied: tuning it tunes this encoder."""

    def trunk(self) -> Stack | None:
        """The frozen layers that all members share."""
        return self.whole()

    def trunk_weights(self) -> Iterator[torch.Tensor]:
        if trunk := self.trunk():
            yield from trunk.parameters()

    def top(self, load_as: torch.dtype | None = None) -> Stack | None:
        """A copy of the layers that each member has to itself; hollow, to `load_as` a type."""
        return None

    def top_parameters(self) -> int:
        return 0

    def probe(self, normalise: Callable[[str], str]) -> str:
        """Changes when an upgraded library normalises or tokenises differently."""
        return fingerprint(self.tokenize([normalise(_PROBE)]))

    def marked(self, passages: list[list[int]]) -> Sequences:
        """The passages, each between the start and the end token."""
        start, end = self._markers
        ids = [token for passage in passages for token in (start, *passage, end)]
        return Sequences(
            torch.tensor(ids, dtype=torch.int32), [len(passage) + 2 for passage in passages]
        )
