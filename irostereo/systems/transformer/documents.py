"""Takes authors through normalisation, segmentation and the shared trunk, with a cache."""

import hashlib
import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from irostereo.data.authors import Author
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.hardware import Hardware, token_batch
from irostereo.nn.stack import Sequences, Stack
from irostereo.store import replacing
from irostereo.systems.base import Context
from irostereo.systems.transformer.settings import TransformerSettings
from irostereo.text.schemes import SCHEMES
from irostereo.text.segments import blocks, cut_passages, group_passages


@dataclass(frozen=True, eq=False)
class Document:
    """An author's timeline, or one block of a huge one."""

    tokens: Sequences
    sizes: list[int]
    parts: Sequence[int]
    whole: "Document | None" = None
    """A longer one that starts with the same passages, and whose trunk outputs it shares."""


class _InHand(threading.local):
    """What a thread has worked out for its latest document, which every member asks for."""

    def __init__(self) -> None:
        self.inputs: dict[Document, Sequences] = {}
        self.means: dict[Document, Tensor] = {}


class Reader:
    """Turns authors into what the members read. In training it remembers them."""

    def __init__(
        self,
        encoder: BaseEncoder,
        settings: TransformerSettings,
        hardware: Hardware,
        context: Context,
    ) -> None:
        self._encoder = encoder
        self._normalise = SCHEMES[settings.scheme]
        limit = min(settings.segments.max_tokens, encoder.max_tokens)
        self._segments = settings.segments.model_copy(update={"max_tokens": limit})
        self._shuffles = settings.shuffles_before_cutting
        self._hardware = hardware
        self._batch = token_batch(hardware, limit)
        self._cache = context.cache
        self._keeps_all = context.mode == "train"
        self._trunk: Stack | None = None
        self._trunk_key = ""
        self._opening_tokens = settings.conv.tokens
        self._has_top = encoder.top_parameters() > 0
        self._documents: dict[Author, list[Document]] = {}
        self._first_read: dict[str, Document] = {}
        self._means: dict[Document, Tensor] = {}
        self._in_hand = _InHand()

    def documents(self, author: Author) -> list[Document]:
        if author in self._documents:
            return self._documents[author]
        if self._shuffles:
            # Always in the same way, so that an author's answer never changes.
            documents = self.reordered(author, self._segments.overlap, random.Random(0))
        else:
            documents = self._cut(author.tweets)
        if self._keeps_all:
            # Training also scores the start of each timeline, which need not be encoded again.
            whole = self._first_read.setdefault(author.id, documents[0])
            if whole is not documents[0] and _starts_with(whole.tokens, documents[0].tokens):
                documents[0] = replace(documents[0], whole=whole)
            self._documents[author] = documents
        return documents

    def reordered(self, author: Author, overlap: int, rng: random.Random) -> list[Document]:
        """The author with the tweets shuffled before passages are cut across them."""
        return self._cut(rng.sample(author.tweets, len(author.tweets)), overlap=overlap)

    def by_tweet(self, tweets: Sequence[str]) -> list[Document]:
        """Each tweet on its own, whatever the recipe says."""
        return self._cut(tweets, encode="tweet")

    def passage(self, text: str) -> Tensor:
        """The start of one text, as token ids."""
        return self.by_tweet([text])[0].tokens.passages()[0]

    def segments(
        self, document: Document, rng: random.Random | None = None, overlap: int | None = None
    ) -> list[list[int]]:
        """Each segment's passages: in timeline order, or shuffled by `rng`."""
        count = len(document.sizes)
        order = rng.sample(range(count), count) if rng else None
        shared = self._segments.overlap if overlap is None else overlap
        return group_passages(document.sizes, self._segments.length, shared, order)

    def run(self, stack: Stack, inputs: Sequences, last_layers: int = 1) -> Sequences:
        """Batches never mix authors, so one author cannot change another's result."""
        return self._batch.run(partial(stack.in_batches, inputs, last_layers=last_layers))

    def inputs(self, document: Document) -> Sequences:
        """What a member's top reads: the trunk's output, or token ids where there is no trunk."""
        if document not in self._in_hand.inputs:
            self._in_hand.inputs = {document: self._through_trunk(document.tokens)}
        return self._in_hand.inputs[document]

    def opening(self, document: Document) -> Sequences:
        """The token ids that the CNN reads: the first passages that fit, and at least one."""
        if self._opening_tokens == "all":
            return document.tokens
        return next(document.tokens.batches(self._opening_tokens))

    def opening_states(self, document: Document) -> Sequences:
        """The trunk's output for those. Without a top, they are all the tokens that are cached."""
        tokens = self.opening(document)
        if document.whole:
            states = self.opening_states(document.whole).values
            return Sequences(states[: len(tokens.values)], tokens.lengths)
        path = self._cache_file(tokens, "states")
        if path and path.exists():
            return self._read_states(path, tokens)
        states = self.inputs(document).values[: len(tokens.values)]
        if path:
            _save(states.bfloat16(), path)
        return Sequences(states, tokens.lengths)

    def means(self, document: Document) -> Tensor:
        """The trunk's mean output for each passage: all that a member without a top reads."""
        if document.whole:
            return self.means(document.whole)[: len(document.sizes)]
        known = self._means if self._keeps_all else self._in_hand.means
        if document not in known:
            self._in_hand.means.clear()
            known[document] = self._cached_means(document).to(
                self._hardware.device, self._hardware.dtype
            )
        return known[document]

    def _cut(self, tweets: Sequence[str], **changes: object) -> list[Document]:
        settings = self._segments.model_copy(update=changes)
        texts = [self._normalise(tweet) for tweet in tweets]
        passages = (
            cut_passages(block, settings, self._encoder.tokenize) for block in blocks(texts)
        )
        return [
            Document(self._encoder.marked(tokens), sizes, parts)
            for tokens, sizes, parts in passages
        ]

    def _cached_means(self, document: Document) -> Tensor:
        path = self._cache_file(document.tokens, "means")
        if path and path.exists():
            return safetensors.torch.load_file(path)["values"].clone()
        means = self.inputs(document).means().bfloat16()
        if path:
            _save(means, path)
        return means

    def _through_trunk(self, tokens: Sequences) -> Sequences:
        if (trunk := self._loaded_trunk()) is None:
            return tokens
        path = self._cache_file(tokens, "states") if self._has_top else None
        if path and path.exists():
            return self._read_states(path, tokens)
        with torch.no_grad(), torch.autocast(self._hardware.device.type, enabled=False):
            # Rounded as the cache would round it, so training and prediction see the same.
            states = self.run(trunk, tokens).values.bfloat16()
        if path:
            _save(states, path)
        return Sequences(states.to(self._hardware.dtype), tokens.lengths)

    def _read_states(self, path: Path, tokens: Sequences) -> Sequences:
        states = safetensors.torch.load_file(path)["values"]
        return Sequences(states.to(self._hardware.device, self._hardware.dtype), tokens.lengths)

    def _loaded_trunk(self) -> Stack | None:
        if self._trunk is None and (trunk := self._encoder.trunk()):
            if self._cache:
                digest = hashlib.sha256(b"int8" if self._hardware.is_int8 else b"")
                for weight in self._encoder.trunk_weights():
                    as_run = weight.detach().to("cpu", self._hardware.dtype)
                    digest.update(as_run.view(torch.uint8).numpy().data)
                self._trunk_key = digest.hexdigest()
            self._trunk = self._hardware.place(trunk.for_inference(self._hardware))
        return self._trunk

    def _cache_file(self, tokens: Sequences, kind: str) -> Path | None:
        """Named after the trunk's weights and the tokens, so a stale entry is never found."""
        if not self._cache or not self._loaded_trunk():
            return None
        digest = hashlib.sha256(self._trunk_key.encode() + tokens.values.numpy().tobytes())
        return self._cache / f"{digest.hexdigest()[:40]}-{kind}.safetensors"


def _starts_with(whole: Sequences, start: Sequences) -> bool:
    return whole.lengths[: len(start.lengths)] == start.lengths and torch.equal(
        whole.values[: len(start.values)], start.values
    )


def _save(values: Tensor, path: Path) -> None:
    with replacing(path) as temporary:
        safetensors.torch.save_file({"values": values.cpu().contiguous()}, temporary)
