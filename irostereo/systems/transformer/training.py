"""How each kind of transformer member is trained."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from irostereo.data.authors import Author
from irostereo.data.task import Task
from irostereo.nn.hardware import Hardware
from irostereo.nn.loop import fit
from irostereo.nn.losses import WeightedLoss
from irostereo.progress import Advance, Epoch
from irostereo.store import Array
from irostereo.systems.base import Labelled, validator
from irostereo.systems.transformer.documents import Document, Reader
from irostereo.systems.transformer.networks import EmbeddingCnn, SegmentClassifier
from irostereo.systems.transformer.passes import Segment, batch_logits, read_document
from irostereo.systems.transformer.settings import TransformerSettings

_SAMPLED_DOCUMENTS = 40
_SAMPLED_TOKENS = 500
_TIE_BREAK = 1e-9


@dataclass(frozen=True)
class Trainer:
    """Trains one member."""

    settings: TransformerSettings
    task: Task
    reader: Reader
    hardware: Hardware
    rng: random.Random
    advance: Advance

    def fit_classifier(
        self, model: SegmentClassifier, loss: str, train: Labelled, validation: Labelled | None
    ) -> list[Epoch]:
        reader, settings = self.reader, self.settings
        documents = [
            (document, int(label))
            for author, label in zip(train.authors, train.truth, strict=True)
            for document in (
                reader.reordered(author, settings.segments.overlap, self.rng)
                if settings.shuffles_before_cutting
                else reader.documents(author)
            )
        ]
        weigh = self._loss(train, loss)

        def examples(epoch: int) -> list[tuple[Segment, int]]:
            rng = self.rng if settings.segments.reshuffle else None
            return [
                ((document, members), label)
                for document, label in documents
                for members in reader.segments(document, rng)
            ]

        def losses(batch: Sequence[tuple[Segment, int]]) -> Tensor:
            return weigh(
                batch_logits(reader, model, [segment for segment, _ in batch]),
                [label for _, label in batch],
            )

        def logits(document: Document) -> Tensor:
            return model.classify(
                read_document(reader, model, document)[0], reader.segments(document)
            )

        return fit(
            model,
            settings.training,
            self.hardware,
            examples=examples,
            losses=losses,
            validate=validator(self.task, validation, partial(self._probabilities, logits)),
            rng=self.rng,
            advance=self.advance,
        )

    def fit_cnn(
        self,
        model: EmbeddingCnn,
        source: SegmentClassifier,
        train: Labelled,
        validation: Labelled | None,
    ) -> list[Epoch]:
        """Embeddings are computed afresh for each example: keeping them would take 20 GB."""
        reader, settings = self.reader, self.settings.conv
        # The source has all but memorised its training segments, so the tweets are shuffled.
        by_tweet = self.settings.segments.encode == "tweet"
        documents = [
            (document, int(label))
            for author, label in zip(train.authors, train.truth, strict=True)
            for document in (
                reader.documents(author)
                if by_tweet
                else reader.reordered(author, settings.overlap, self.rng)
            )
        ]
        weigh = self._loss(train, "ce")
        if model.standardiser:
            model.standardiser.fit(self._some_tokens(source, [pair[0] for pair in documents]))

        def examples(epoch: int) -> list[tuple[Document, int]]:
            model.mixing.fill_(epoch >= settings.solo_epochs)
            return documents

        def logits(document: Document, shuffle: bool = False) -> Tensor:
            segments = (
                reader.segments(document, self.rng, settings.overlap)
                if shuffle
                else reader.segments(document)
            )
            with torch.no_grad():
                vectors, embeddings = read_document(reader, source, document, embed=True)
                segment_logits = source.classify(vectors, segments)
            if shuffle and embeddings is not None:
                passages = list(embeddings.split(reader.opening(document).lengths))
                embeddings = torch.cat(self.rng.sample(passages, len(passages)))
            return torch.unsqueeze(model(embeddings, segment_logits), 0)

        def losses(batch: Sequence[tuple[Document, int]]) -> Tensor:
            outputs = torch.cat([logits(document, shuffle=by_tweet) for document, _ in batch])
            return weigh(outputs, [label for _, label in batch])

        return fit(
            model,
            settings.training,
            self.hardware,
            examples=examples,
            losses=losses,
            validate=validator(self.task, validation, partial(self._probabilities, logits)),
            rng=self.rng,
            advance=self.advance,
        )

    def _some_tokens(self, source: SegmentClassifier, documents: list[Document]) -> Tensor:
        tokens = []
        with torch.no_grad(), self.hardware.autocast():
            for document in self.rng.sample(documents, min(len(documents), _SAMPLED_DOCUMENTS)):
                _, embeddings = read_document(self.reader, source, document, embed=True)
                assert embeddings is not None
                count = min(len(embeddings), _SAMPLED_TOKENS)
                tokens.append(embeddings[self.rng.sample(range(len(embeddings)), count)])
        return torch.cat(tokens)

    def _loss(self, train: Labelled, name: str) -> WeightedLoss:
        settings, weights = self.settings, self.task.class_weights(train.truth)
        return WeightedLoss(
            weights, name, settings.gamma, settings.steepness, settings.label_smoothing
        )

    def _probabilities(self, logits: Callable[[Document], Tensor], author: Author) -> Array:
        rows = torch.cat([logits(document) for document in self.reader.documents(author)])
        shares = rows.softmax(dim=1).cpu().numpy()
        if self.settings.select_by == "soft":
            return shares
        return np.asarray(np.eye(shares.shape[1])[shares.argmax(axis=1)] + _TIE_BREAK * shares)
