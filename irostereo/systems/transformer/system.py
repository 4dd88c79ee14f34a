"""The transformer system: one code path for `paper`, `compact` and `roberta-irony`."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache, cached_property, partial

import numpy as np
import torch

from irostereo.classical.calibration import softmax, to_logits
from irostereo.data.authors import Author
from irostereo.data.external import ExternalData
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.encoder_store import EncoderStore, for_frozen_encoder
from irostereo.nn.hardware import choose_hardware, explains_lack_of_memory
from irostereo.nn.loop import seeded
from irostereo.nn.weights import save_weights
from irostereo.progress import Advance, Epoch, log
from irostereo.store import Array, write_arrays
from irostereo.systems.base import Context, Needs, Outputs, Slot, Split, System, external_figures
from irostereo.systems.settings import Metadata
from irostereo.systems.transformer.documents import Document, Reader
from irostereo.systems.transformer.heads import Head, in_class_order, saved_head, start_from
from irostereo.systems.transformer.loading import (
    EXT,
    LoadedSources,
    Loader,
    source_of,
    sources_of,
)
from irostereo.systems.transformer.needs import frozen_needs
from irostereo.systems.transformer.networks import SegmentClassifier
from irostereo.systems.transformer.passes import read_document
from irostereo.systems.transformer.pretraining import Pretrainer
from irostereo.systems.transformer.settings import TransformerSettings
from irostereo.systems.transformer.training import Trainer
from irostereo.systems.transformer.vector_svm import fit_vector_svm
from irostereo.text.schemes import SCHEMES


@explains_lack_of_memory
class TransformerSystem(System):
    """Yu, Boenninghoff and Kolossa (2022)."""

    def __init__(self, settings: TransformerSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._hardware = choose_hardware(context.device)
        if settings.frozen_layers in ("all", settings.layers):
            self._hardware = for_frozen_encoder(self._hardware, context.metadata)
        self._store = EncoderStore(context.folder, settings, SCHEMES[settings.scheme])

    @property
    def hardware(self) -> str:
        return str(self._hardware)

    def check(self) -> Metadata:
        if self._settings.external.expected and not self._context.external:
            log.warning("no --external data was given, so the pre-training stage is SKIPPED")
        return self._store.describe(self._is_reusable)

    def pretrain(self, advance: Advance) -> Metadata:
        encoder, data = self._store.original(), self._context.external
        if not self._replaces_encoder:
            self._store.keep(encoder, self._is_reusable)
        metadata = self._tune(encoder, data, advance) if data else {}
        if self._replaces_encoder:
            self._store.keep(encoder, self._is_reusable)
        return metadata

    def needs(self, sample: Sequence[Author], authors: int) -> Needs | None:
        if self._encoder.top_parameters():
            return None
        feeds_cnn = "conv" in self._settings.members
        return frozen_needs(self._reader, self._encoder, sample, authors, feeds_cnn)

    def prepare(self, authors: Sequence[Author], advance: Advance) -> None:
        has_trunk = self._encoder.trunk() is not None
        feeds_cnn = "conv" in self._settings.members and not self._encoder.top_parameters()
        reader = self._reader

        def read(author: Author) -> None:
            for document in reader.documents(author):
                if has_trunk:
                    reader.means(document)
                if feeds_cnn:
                    reader.opening_states(document)

        for _ in self._hardware.map(read, authors):
            advance(1 / len(authors))

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        seed = self._context.seed_for(*slot)
        if slot.member == "svm":
            source = self._hardware.place(self._loader.classifier(source_of(slot)))
            vectors = [self._vectors(source, author) for author in split.train.authors]
            svm = fit_vector_svm(vectors, split.train.truth, self._context.task, seed)
            write_arrays(self._context.file(slot), svm)
            advance(1)
            return []
        # One inner split for a whole fold: the CNN's judges must be new to its source too.
        split_seed = self._context.seed_for("inner", slot.fold)
        model: torch.nn.Module
        with seeded(seed) as rng:
            trainer = Trainer(
                self._settings, self._context.task, self._reader, self._hardware, rng, advance
            )
            if slot.member == "conv":
                source = self._hardware.place(self._loader.classifier(source_of(slot)))
                model = cnn = self._hardware.place(self._loader.new_cnn(source))
                history = trainer.fit_cnn(
                    cnn, source, *split.for_stage(self._settings.conv.training, split_seed)
                )
            else:
                model = classifier = self._loader.new_classifier(self._encoder.top())
                start_from(classifier, self._starting_head)
                self._hardware.place(classifier)
                history = trainer.fit_classifier(
                    classifier, slot.member, *split.for_stage(self._settings.training, split_seed)
                )
        save_weights(model, self._context.file(slot))
        return history

    def probabilities(
        self,
        authors: Sequence[Author],
        slots: Sequence[Slot],
        advance: Advance,
        explain: bool = False,
    ) -> list[Outputs]:
        documents = cache(self._reader.documents)
        sources = sources_of(slots)
        by_tweet = self._settings.segments.encode == "tweet"

        def judge(
            author: Author, members: LoadedSources, wanted: Sequence[Slot], explains: bool
        ) -> Outputs:
            outputs = Outputs.join(
                [
                    self._judge(block, members, wanted, explains and by_tweet)
                    for block in documents(author)
                ]
            )
            if by_tweet or not explains:
                return outputs
            # Segments run across tweets, so one member reads each tweet again, alone.
            alone = self._reader.by_tweet(author.tweets)
            again = Outputs.join(
                [self._judge(block, members, sources[:1], True) for block in alone]
            )
            return outputs._replace(attributions=again.attributions)

        outputs = [Outputs({}) for _ in authors]
        groups = self._loader.groups(slots)
        for wanted, members in zip(groups, self._loader.in_turn(groups), strict=True):
            explains = explain and wanted is groups[0]
            work = partial(judge, members=members, wanted=wanted, explains=explains)
            for at, (segments, attributions, *_) in enumerate(self._hardware.map(work, authors)):
                earlier = outputs[at]
                outputs[at] = Outputs(
                    earlier.segments | segments, attributions if explains else earlier.attributions
                )
                advance(len(members) / (len(sources) * len(authors)))
        if self._context.mode == "train":
            self._loader.forget()
        return [
            author
            if author.attributions is None
            else author._replace(tweets=softmax(author.attributions))
            for author in outputs
        ]

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        """The mean of the passages' vectors."""
        source, means = source_of(slot), []
        for members in self._loader.in_turn([[source]]):
            read = partial(self._vectors, members[source].classifier)
            for vectors in self._hardware.map(read, authors):
                means.append(vectors.mean(axis=0))
                advance(1 / len(authors))
        return np.stack(means)

    def _vectors(self, classifier: SegmentClassifier, author: Author) -> Array:
        """One for each passage."""
        with torch.no_grad(), self._hardware.autocast():
            vectors = [
                read_document(self._reader, classifier, document)[0]
                for document in self._reader.documents(author)
            ]
        return torch.cat(vectors).float().cpu().numpy()

    def _judge(
        self, document: Document, members: LoadedSources, slots: Sequence[Slot], explain: bool
    ) -> Outputs:
        """A tweet's attribution is the logits that it gets as a segment of its own."""
        segments = self._reader.segments(document) if self._settings.head == "pooled" else None
        logits, attributions = {}, []
        with torch.no_grad(), self._hardware.autocast():
            for source in sources_of(slots):
                classifier, cnn, svm, reads_segments = members[source]
                cnn = cnn if (conv := Slot("conv", source.fold)) in slots else None
                vectors, embeddings = read_document(
                    self._reader, classifier, document, cnn is not None
                )
                logits[source] = classifier.classify(vectors, segments if reads_segments else None)
                if cnn:
                    logits[conv] = cnn(embeddings, logits[source])[None]
                if svm:
                    from_svm = svm.probabilities(vectors.float().cpu().numpy())
                    logits[Slot("svm", source.fold)] = torch.from_numpy(to_logits(from_svm))
                if explain:
                    attributions.append(classifier.classify(vectors))
        shares = {
            slot: logits.get(slot, logits[source_of(slot)]).softmax(dim=1).cpu().numpy()
            for slot in slots
        }
        if not explain:
            return Outputs(shares)
        by_tweet = torch.stack(attributions).mean(dim=0).split(list(document.parts))
        return Outputs(shares, torch.stack([parts.mean(dim=0) for parts in by_tweet]).cpu().numpy())

    def _tune(self, encoder: BaseEncoder, data: ExternalData, advance: Advance) -> Metadata:
        """Tunes `encoder` in place, and saves the classifier that was trained with it."""
        settings, context, hardware = self._settings, self._context, self._hardware
        whole, rank = encoder.whole(), settings.external.rank
        metadata = Metadata(external_texts=len(data.train))
        with seeded(context.seed_for("external")) as rng:
            model = SegmentClassifier(whole, encoder.hidden_size, 2, settings)
            start_from(model, self._encoders_head)
            pretrainer = Pretrainer(model, Reader(encoder, settings, hardware, context), hardware)
            with nullcontext() if rank == "all" else self._store.adapting(whole, rank):
                hardware.place(model)
                pretrainer.fit(data.train, settings.external.training, rng, advance)
            hardware.place(model)
            metadata |= (
                external_figures(data.test, pretrainer.answers(data.test)) if data.test else {}
            )
        model.cpu().top = encoder.top()
        save_weights(model, context.file(EXT))
        return metadata

    @property
    def _replaces_encoder(self) -> bool:
        return bool(self._context.external and self._settings.external.rank == "all")

    @property
    def _is_reusable(self) -> bool:
        return bool(self._settings.frozen_layers and not self._replaces_encoder)

    @cached_property
    def _encoders_head(self) -> Head:
        settings = self._settings
        # It was trained on the last layer's first token, and means nothing anywhere else.
        fits = (settings.head, settings.head_size, settings.layers) == (
            "first_token",
            "encoder",
            "all",
        )
        if not (settings.keep_head and fits):
            return {}
        return self._store.classification_head()

    @cached_property
    def _starting_head(self) -> Head:
        context, settings = self._context, self._settings
        is_pretrained = settings.keep_head and "external_texts" in context.metadata
        head = saved_head(context.file(EXT)) if is_pretrained else self._encoders_head
        return in_class_order(head, context.task, settings.external.positive_label)

    @cached_property
    def _encoder(self) -> BaseEncoder:
        metadata = self._context.metadata
        is_adapted = "external_texts" in metadata and self._settings.external.rank != "all"
        return self._store.load(metadata, is_adapted, self._hardware)

    @cached_property
    def _loader(self) -> Loader:
        return Loader(self._encoder, self._settings, self._context, self._hardware)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._encoder, self._settings, self._hardware, self._context)
