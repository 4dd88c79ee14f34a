"""The `irony` system. All folds share the tweet classifier, and each has its own link."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from irostereo.data.authors import Author
from irostereo.errors import ModelError
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.encoder_store import EncoderStore, for_frozen_encoder
from irostereo.nn.hardware import T, choose_hardware, explains_lack_of_memory, token_batch
from irostereo.nn.layers import ExactLinear
from irostereo.nn.loop import seeded
from irostereo.nn.stack import Sequences
from irostereo.nn.weights import load_weights, save_weights
from irostereo.progress import Advance, Epoch
from irostereo.store import Array, read_arrays, write_arrays
from irostereo.systems.base import (
    Context,
    Outputs,
    SingleAuthorSystem,
    Slot,
    Split,
    external_figures,
)
from irostereo.systems.irony.link import Link
from irostereo.systems.irony.network import TweetClassifier, tune
from irostereo.systems.irony.settings import IronySettings
from irostereo.systems.settings import Metadata
from irostereo.text.neutral import emoji_digest, neutral
from irostereo.text.segments import MARKER_TOKENS
from irostereo.text.timelines import has_words


@explains_lack_of_memory
class IronySystem(SingleAuthorSystem):
    """Reads each distinct text of an author once, and no text without words."""

    def __init__(self, settings: IronySettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._hardware = choose_hardware(context.device)
        if context.mode == "predict":
            self._hardware = for_frozen_encoder(self._hardware, context.metadata)
        self._store = EncoderStore(context.folder, settings, neutral)
        self._head_file = context.folder / "head.safetensors"
        self._batch = token_batch(self._hardware, settings.max_tokens)
        self._known: dict[str, float] = {}
        self._links: dict[Slot, Link] = {}

    @property
    def hardware(self) -> str:
        return str(self._hardware)

    def check(self) -> Metadata:
        return {**self._store.describe(is_reusable=True), "emoji": emoji_digest()}

    def pretrain(self, advance: Advance) -> Metadata:
        data, encoder = self._context.external, self._store.original()
        assert data is not None
        self._store.keep(encoder, is_reusable=True)
        with seeded(self._context.seed_for("tweets")) as rng:
            model = TweetClassifier(encoder.whole(), ExactLinear(encoder.hidden_size, 1))
            with self._store.adapting(model.stack, self._settings.rank):
                encode = partial(self._encode, encoder)
                tune(
                    self._hardware.place(model),
                    data,
                    encode,
                    self._settings,
                    self._hardware,
                    rng,
                    advance,
                )
        save_weights(model.head, self._head_file)
        metadata = Metadata(external_texts=len(data.train))
        if data.test:
            scores = self._run(
                self._for_inference(encoder), encoder, [neutral(text) for text, _ in data.test]
            )
            metadata |= external_figures(data.test, scores > 0.5)
        return metadata

    def prepare(self, authors: Sequence[Author], advance: Advance) -> None:
        for author in authors:
            self._read(author)
            advance(1 / len(authors))

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        link = Link.fit(
            [self._read(author)[1] for author in split.train.authors],
            split.train.truth == self._ironic_class,
            self._settings.false_alarms,
            self._settings.prior_tweets,
        )
        write_arrays(self._context.file(slot), {"link": np.array(link)})
        advance(1)
        return []

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        """The mean over an author's distinct texts of what the head reads."""
        vectors = []
        for vector in self._map(self._vector, authors):
            vectors.append(vector)
            advance(1 / len(authors))
        return np.stack(vectors)

    def outputs(self, author: Author, slots: Sequence[Slot], explain: bool) -> Outputs:
        by_tweet, distinct = self._read(author)
        segments = {
            slot: self._by_class(np.array([self._link(slot).probability(distinct)]))
            for slot in slots
        }
        statistics = {"ironic_share": float(np.mean(distinct > 0.5))} if len(distinct) else {}
        # A tweet without words has even odds, and speaks for neither class.
        tweets, attributions = (
            self._by_class(np.nan_to_num(by_tweet, nan=blank)) if explain else None
            for blank in (0.5, distinct.mean() if len(distinct) else 0.5)
        )
        return Outputs(segments, attributions, tweets, statistics)

    def _map(self, work: Callable[[Author], T], authors: Sequence[Author]) -> Iterator[T]:
        _ = self._model  # loaded here, so that threads do not each load it
        return self._hardware.map(work, authors)

    def _vector(self, author: Author) -> Array:
        texts = sorted({neutral(tweet) for tweet in filter(has_words, author.tweets)}) or [""]
        with torch.no_grad():
            tokens = self._encode(self._encoder, texts)
            means = self._batch.run(partial(self._model.stack.means, tokens))
        return means.mean(dim=0).cpu().numpy()

    def _read(self, author: Author) -> tuple[Array, Array]:
        """The score of each tweet, NaN for one without words; and that of each distinct text."""
        known = self._known if self._context.mode == "train" else {}
        texts = [neutral(tweet) if has_words(tweet) else "" for tweet in author.tweets]
        # Sorted, so that the order of a file's rows cannot change the batches.
        distinct = sorted(set(texts) - {""})
        if new := [text for text in distinct if text not in known]:
            known.update(zip(new, self._run(self._model, self._encoder, new), strict=True))
        by_tweet = np.array([known.get(text, np.nan) for text in texts])
        return by_tweet, np.array([known[text] for text in distinct])

    def _run(self, model: TweetClassifier, encoder: BaseEncoder, texts: list[str]) -> Array:
        def logits(size: int) -> Tensor:
            means = model.stack.means(self._encode(encoder, texts), size)
            return torch.squeeze(model.head(means), 1)

        with torch.no_grad():
            return self._batch.run(logits).sigmoid().cpu().numpy().astype(np.float64)

    def _encode(self, encoder: BaseEncoder, texts: list[str]) -> Sequences:
        room = min(self._settings.max_tokens, encoder.max_tokens) - MARKER_TOKENS
        return encoder.marked([ids[:room] for ids in encoder.tokenize(texts)])

    def _by_class(self, ironic: Array) -> Array:
        columns = [1 - ironic, 1 - ironic]
        columns[self._ironic_class] = ironic
        return np.stack(columns, axis=1)

    def _link(self, slot: Slot) -> Link:
        if slot not in self._links:
            self._links[slot] = Link(*read_arrays(self._context.file(slot))["link"])
        return self._links[slot]

    def _for_inference(self, encoder: BaseEncoder) -> TweetClassifier:
        load_weights(head := ExactLinear(encoder.hidden_size, 1), self._head_file)
        stack = encoder.whole().for_inference(self._hardware)
        return self._hardware.place(TweetClassifier(stack, head)).eval()

    @property
    def _ironic_class(self) -> int:
        return self._context.task.class_names.index(self._settings.positive_label)

    @cached_property
    def _encoder(self) -> BaseEncoder:
        if self._context.metadata.get("emoji") != emoji_digest():
            raise ModelError(
                f"{self._context.folder}: emoji have other names than in training, so the answers "
                "would drift; install the emoji release that the model's manifest.json names"
            )
        return self._store.load(self._context.metadata, True, self._hardware)

    @cached_property
    def _model(self) -> TweetClassifier:
        return self._for_inference(self._encoder)
