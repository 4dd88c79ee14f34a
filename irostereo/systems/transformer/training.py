"""How each kind of transformer member is trained."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from irostereo.data.task import Task
from irostereo.nn.hardware import Hardware
from irostereo.nn.loop import fit
from irostereo.nn.losses import example_losses
from irostereo.nn.stack import Sequences
from irostereo.progress import Advance, Epoch
from irostereo.systems.base import Labelled
from irostereo.systems.transformer.documents import Document, Reader
from irostereo.systems.transformer.networks import EmbeddingCnn, Segment, SegmentClassifier
from irostereo.systems.transformer.settings import TransformerSettings


@dataclass(frozen=True)
class Trainer:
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
            for document in reader.documents(author)
        ]
        weigh = self._weigher(train, loss)

        def examples(epoch: int) -> list[tuple[Segment, int]]:
            rng = self.rng if settings.segments.reshuffle else None
            return [
                ((document, members), label)
                for document, label in documents
                for members in reader.segments(document, rng)
            ]

        def losses(batch: Sequence[tuple[Segment, int]]) -> Tensor:
            return weigh(model(reader, [one for one, _ in batch]), [label for _, label in batch])

        def logits(document: Document) -> Tensor:
            return model.classify(model.read(reader, document)[0], reader.segments(document))

        return fit(
            model,
            settings.training,
            self.hardware,
            examples=examples,
            losses=losses,
            validate=self._validator(validation, logits),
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
        weigh = self._weigher(train, "ce")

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
                vectors, embeddings = source.read(reader, document, embed=True)
                segment_logits = source.classify(vectors, segments)
            if shuffle and embeddings is not None:
                passages = list(Sequences(embeddings, document.tokens.lengths).passages())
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
            validate=self._validator(validation, logits),
            rng=self.rng,
            advance=self.advance,
        )

    def _weigher(self, train: Labelled, loss: str) -> Callable[[Tensor, list[int]], Tensor]:
        device, settings = self.hardware.device, self.settings
        weights = torch.tensor(
            self.task.class_weights(train.truth), dtype=torch.float32, device=device
        )

        def weigh(logits: Tensor, labels: list[int]) -> Tensor:
            truth = torch.tensor(labels, device=device)
            return weights[truth] * example_losses(
                loss, logits, truth, settings.gamma, settings.steepness, settings.label_smoothing
            )

        return weigh

    def _validator(
        self, validation: Labelled | None, logits: Callable[[Document], Tensor]
    ) -> Callable[[], float] | None:
        if validation is None:
            return None

        def validate() -> float:
            votes = [
                torch.cat([logits(one) for one in self.reader.documents(author)])
                .softmax(dim=1)
                .mean(dim=0)
                for author in validation.authors
            ]
            return self.task.score(
                validation.truth, self.task.decide(torch.stack(votes).cpu().numpy())
            )

        return validate
