"""The PAN 2021 winner as Yu et al. describe it: a CNN over self-trained word embeddings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from irostereo.classical.look_up import look_up
from irostereo.classical.tfidf import frequent_hashes
from irostereo.data.authors import Author
from irostereo.nn.attribution import row_attributions
from irostereo.nn.hardware import choose_hardware, explains_lack_of_memory
from irostereo.nn.layers import ConvolutionHead
from irostereo.nn.loop import fit, seeded
from irostereo.nn.losses import WeightedLoss
from irostereo.nn.weights import load_weights, save_weights
from irostereo.progress import Advance, Epoch
from irostereo.store import Array, read_arrays
from irostereo.systems.base import (
    Context,
    Outputs,
    SingleAuthorSystem,
    Slot,
    Split,
    validator,
)
from irostereo.systems.word_cnn.settings import WordCnnSettings
from irostereo.text import ngrams
from irostereo.text.schemes import SCHEMES
from irostereo.text.segments import blocks


class WordCnn(nn.Module):
    """Word embeddings under a `ConvolutionHead`."""

    vocabulary: Tensor

    def __init__(self, vocabulary: Array, classes: int, settings: WordCnnSettings) -> None:
        super().__init__()
        self.register_buffer("vocabulary", torch.from_numpy(vocabulary.astype(np.int64)))
        # Row 0 stands for every unknown word.
        self.embedding = nn.Embedding(len(vocabulary) + 1, settings.embedding_size)
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)
        self.head = ConvolutionHead(settings.embedding_size, classes, settings.conv)

    def rows(self, words: Array) -> Tensor:
        known, places = look_up(self.vocabulary.cpu().numpy(), words.astype(np.int64))
        rows = np.zeros(len(words), dtype=np.int64)
        rows[known] = places + 1
        return torch.from_numpy(rows).to(self.vocabulary.device)

    def forward(self, documents: Sequence[Tensor]) -> Tensor:
        embedded = self.embedding(torch.cat(list(documents))).split(
            [len(document) for document in documents]
        )
        return torch.stack([self.head(tokens) for tokens in embedded])


@explains_lack_of_memory
class WordCnnSystem(SingleAuthorSystem):
    """One CNN for each fold."""

    def __init__(self, settings: WordCnnSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._hardware = choose_hardware(context.device)
        self._prepared: dict[Author, list[ngrams.Symbols]] = {}
        self._loaded: dict[Slot, WordCnn] = {}

    @property
    def hardware(self) -> str:
        return str(self._hardware)

    def prepare(self, authors: Sequence[Author], advance: Advance) -> None:
        for author in authors:
            self._prepared[author] = self._words(author)
            advance(1 / len(authors))

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        stage, task = self._settings.conv.training, self._context.task
        seed = self._context.seed_for(*slot)
        train, validation = split.for_stage(stage, seed)
        documents = [
            (words, label)
            for author, label in zip(train.authors, train.truth, strict=True)
            for words in self._words(author)
        ]
        # A timeline counts once, or a copy would get all of its words past `min_df`.
        distinct = {words.codes.tobytes(): words for words, _ in documents}.values()
        vocabulary = frequent_hashes(list(map(ngrams.count, distinct)), self._settings.min_df)
        loss = WeightedLoss(task.class_weights(train.truth))

        def losses(batch: Sequence[tuple[Tensor, int]]) -> Tensor:
            return loss(model([rows for rows, _ in batch]), [label for _, label in batch])

        with seeded(seed) as rng:
            model = self._hardware.place(
                WordCnn(vocabulary.hashes, len(task.classes), self._settings)
            )
            examples = [(model.rows(words.codes), int(label)) for words, label in documents]
            history = fit(
                model,
                stage,
                self._hardware,
                examples=lambda epoch: examples,
                losses=losses,
                validate=validator(
                    task, validation, lambda author: self._judge(model, self._words(author))
                ),
                rng=rng,
                advance=advance,
            )
        save_weights(model, self._context.file(slot))
        return history

    def outputs(self, author: Author, slots: Sequence[Slot], explain: bool) -> Outputs:
        words = self._words(author)
        segments = {slot: self._judge(self._member(slot), words) for slot in slots}
        attributions = (
            self._attributions(self._member(slots[0]), words, len(author.tweets))
            if explain
            else None
        )
        return Outputs(segments, attributions)

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        """The mean of the words' embeddings."""
        model, means = self._member(slot), []
        for author in authors:
            rows = model.rows(np.concatenate([words.codes for words in self._words(author)]))
            means.append(model.embedding(rows).float().sum(dim=0) / max(len(rows), 1))
            advance(1 / len(authors))
        return torch.stack(means).cpu().numpy()

    def _attributions(self, model: WordCnn, documents: list[ngrams.Symbols], tweets: int) -> Array:
        attributions = np.zeros((tweets, len(self._context.task.classes)))
        for words in documents:
            with self._hardware.autocast():
                np.add.at(
                    attributions,
                    words.tweet,
                    row_attributions(model.head, model.embedding(model.rows(words.codes))),
                )
        return attributions

    def _judge(self, model: WordCnn, documents: list[ngrams.Symbols]) -> Array:
        with torch.no_grad(), self._hardware.autocast():
            logits = torch.cat([model([model.rows(words.codes)]) for words in documents])
        return logits.softmax(dim=1).cpu().numpy()

    def _member(self, slot: Slot) -> WordCnn:
        if slot not in self._loaded:
            path = self._context.file(slot)
            model = WordCnn(
                read_arrays(path)["vocabulary"], len(self._context.task.classes), self._settings
            )
            load_weights(model, path)
            self._loaded[slot] = self._hardware.place(model.requires_grad_(False))
        return self._loaded[slot]

    def _words(self, author: Author) -> list[ngrams.Symbols]:
        if author in self._prepared:
            return self._prepared[author]
        texts = [SCHEMES[self._settings.scheme](tweet) for tweet in author.tweets]
        documents, before = [], 0
        for block in blocks(texts):
            codes, tweet = ngrams.words(block)
            documents.append(ngrams.Symbols(codes, tweet + before))
            before += len(block)
        return documents
