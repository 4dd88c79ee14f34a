"""The transformer system: one code path for `paper`, `compact` and `roberta-irony`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import torch

from irostereo.data.authors import Author
from irostereo.data.external import ExternalData
from irostereo.errors import ModelError
from irostereo.nn.adapter import apply_adapter, save_adapter
from irostereo.nn.encoder import Encoder
from irostereo.nn.hardware import choose_hardware
from irostereo.nn.hub import fetch_encoder, locate_encoder
from irostereo.nn.loop import seeded
from irostereo.nn.stack import Stack
from irostereo.nn.weights import save_weights
from irostereo.progress import Advance, Epoch, log
from irostereo.store import write_text
from irostereo.systems.base import Context, Metadata, Outputs, Slot, Split
from irostereo.systems.transformer.documents import Document, Reader
from irostereo.systems.transformer.loading import EXT, Loader, Members, source_of, sources_of
from irostereo.systems.transformer.pretraining import Pretrainer
from irostereo.systems.transformer.settings import TransformerSettings
from irostereo.systems.transformer.training import Trainer


class TransformerSystem:
    def __init__(self, settings: TransformerSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._hardware = choose_hardware(context.device)
        self._own_encoder = context.folder / "encoder"
        self._adapter = context.folder / "adapter.safetensors"
        self._record = context.folder / "pretraining.json"

    @property
    def hardware(self) -> str:
        return str(self._hardware)

    def check(self) -> Metadata:
        if self._settings.external.expected and not self._context.external:
            log.warning("no --external data was given, so the pre-training stage is SKIPPED")
        _, pinned = self._origin
        name = pinned or Path(self._settings.encoder).name
        return {
            "encoder": name,
            "encoder_in": "hub" if self._stays_on_hub else "model",
            "probe": self._reader.probe(),
        }

    def prepare(self, authors: Sequence[Author], advance: Advance) -> Metadata:
        if not (self._stays_on_hub or self._replaces_encoder or self._own_encoder.exists()):
            self._encoder.save(self._own_encoder)
        metadata = self._pretrain(data) if (data := self._context.external) else {}
        for author in authors:
            for document in self._reader.documents(author):
                if self._settings.frozen_layers:
                    self._reader.means(document)
            advance(1 / len(authors))
        return metadata

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        if slot.member == "ext":
            advance(1)
            return []
        seed = self._context.seed_for(*slot)
        # One inner split for a whole fold: the CNN's judges must be new to its source too.
        split_seed = self._context.seed_for("inner", slot.fold)
        model: torch.nn.Module
        with seeded(seed) as rng:
            trainer = Trainer(
                self._settings, self._context.task, self._reader, self._hardware, rng, advance
            )
            if slot.member == "conv":
                source = self._loader.classifier(source_of(slot))
                model = cnn = self._hardware.place(self._loader.new_cnn(source))
                history = trainer.fit_cnn(
                    cnn, source, *split.for_stage(self._settings.conv.training, split_seed)
                )
            else:
                model = classifier = self._hardware.place(
                    self._loader.new_classifier(self._encoder.top())
                )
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
        documents = [self._reader.documents(author) for author in authors]
        sources = sources_of(slots)
        by_tweet = self._settings.segments.encode == "tweet"
        outputs = [Outputs({}) for _ in authors]
        groups = self._loader.groups(slots)
        for wanted, members in zip(groups, self._loader.in_turn(groups), strict=True):
            explains = explain and wanted is groups[0]
            for at, blocks in enumerate(documents):
                segments, attributions = Outputs.join(
                    [self._judge(one, members, wanted, explains and by_tweet) for one in blocks]
                )
                if explains and not by_tweet:
                    # Segments run across tweets, so one member reads each tweet again, alone.
                    alone = self._reader.by_tweet(authors[at].tweets)
                    attributions = Outputs.join(
                        [self._judge(one, members, sources[:1], True) for one in alone]
                    ).attributions
                earlier = outputs[at]
                outputs[at] = Outputs(
                    earlier.segments | segments, attributions if explains else earlier.attributions
                )
                advance(len(members) / (len(sources) * len(authors)))
        if self._context.cache:
            self._loader.forget()
        return outputs

    def _judge(
        self, document: Document, members: Members, slots: Sequence[Slot], explain: bool
    ) -> Outputs:
        """A tweet's push is the logits that it gets as a segment of its own."""
        segments = self._reader.segments(document) if self._settings.head == "pooled" else None
        logits, attributions = {}, []
        with torch.no_grad(), self._hardware.autocast():
            for source in sources_of(slots):
                classifier, cnn = members[source]
                cnn = cnn if (conv := Slot("conv", source.fold)) in slots else None
                vectors, embeddings = classifier.read(self._reader, document, embed=cnn is not None)
                # The pre-trained model learnt from single texts.
                logits[source] = self._in_class_order(
                    source, classifier.classify(vectors, None if source == EXT else segments)
                )
                if cnn:
                    logits[conv] = cnn(embeddings, logits[source])[None]
                if explain:
                    attributions.append(self._in_class_order(source, classifier.classify(vectors)))
        shares = {
            slot: logits[EXT if slot.member == "ext" else slot].softmax(dim=1).cpu().numpy()
            for slot in slots
        }
        if not explain:
            return Outputs(shares)
        by_tweet = torch.stack(attributions).mean(dim=0).split(list(document.parts))
        return Outputs(shares, torch.stack([one.mean(dim=0) for one in by_tweet]).cpu().numpy())

    def _in_class_order(self, source: Slot, logits: torch.Tensor) -> torch.Tensor:
        """The pre-trained model's second output means "ironic"."""
        ironic_first = self._context.task.class_names[0] == self._settings.external.positive_label
        return logits.flip(1) if source == EXT and ironic_first else logits

    def _pretrain(self, data: ExternalData) -> Metadata:
        """Tune the encoder in place. The file that is saved last marks the stage as finished."""
        external = self._settings.external
        if not (self._own_encoder if self._replaces_encoder else self._record).exists():
            whole, metadata = self._encoder.whole(), Metadata(external_texts=len(data.train))
            with seeded(self._context.seed_for("external")) as rng:
                model = self._loader.new_classifier(whole, 2)
                pretrainer = Pretrainer(model, self._reader, self._hardware)
                with self._kept_as_adapter(whole):
                    self._hardware.place(model)
                    pretrainer.fit(data.train, external.training, rng)
                self._hardware.place(model)
                metadata |= pretrainer.score(data.test) if data.test else {}
            model.cpu().top = self._encoder.top()
            save_weights(model, self._context.file(EXT))
            write_text(self._record, json.dumps(metadata))
            if self._replaces_encoder:
                self._encoder.save(self._own_encoder)
        return dict(json.loads(self._record.read_text("utf-8")))

    @contextmanager
    def _kept_as_adapter(self, whole: Stack) -> Iterator[None]:
        """With a rank, `whole` comes out of the block as prediction will rebuild it."""
        rank = self._settings.external.rank
        if rank == "all":
            yield
            return
        before = {name: one.clone() for name, one in whole.layers.state_dict().items()}
        whole.requires_grad_(False).layers.requires_grad_(True)
        yield
        save_adapter(whole.layers, before, rank, self._adapter)
        whole.cpu().requires_grad_(True).layers.load_state_dict(before)
        apply_adapter(whole.layers, self._adapter)

    @property
    def _replaces_encoder(self) -> bool:
        return bool(self._context.external and self._settings.external.rank == "all")

    @property
    def _stays_on_hub(self) -> bool:
        """Only an encoder whose trunk starts as the hub has it can be left there."""
        return bool(self._origin[1] and self._settings.frozen_layers and not self._replaces_encoder)

    @cached_property
    def _origin(self) -> tuple[Path, str | None]:
        return locate_encoder(self._settings.encoder)

    @cached_property
    def _encoder(self) -> Encoder:
        metadata = self._context.metadata
        if metadata.get("encoder_in") == "hub":
            folder = fetch_encoder(str(metadata["encoder"]))
        else:
            folder = (
                self._own_encoder if metadata or self._own_encoder.exists() else self._origin[0]
            )
        encoder = Encoder(folder, self._settings)
        is_pretrained = "external_texts" in metadata if metadata else self._record.exists()
        if is_pretrained and self._settings.external.rank != "all":
            apply_adapter(encoder.whole().layers, self._adapter)
        return encoder

    @cached_property
    def _loader(self) -> Loader:
        return Loader(self._encoder, self._settings, self._context, self._hardware)

    @cached_property
    def _reader(self) -> Reader:
        reader = Reader(self._encoder, self._settings, self._hardware, self._context.cache)
        if self._context.metadata and self._context.metadata.get("probe") != reader.probe():
            raise ModelError(
                f"{self._context.folder}: text is tokenised differently than in training, so the "
                "answers would drift; install the nltk, tokenizers and transformers releases "
                "under `libraries` in the model's manifest.json"
            )
        return reader
