"""Builds members, and keeps as many trained ones loaded as memory allows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.hardware import Hardware
from irostereo.nn.packed import pack_linears
from irostereo.nn.stack import Stack
from irostereo.nn.weights import load_weights
from irostereo.store import read_arrays
from irostereo.systems.base import Context, Slot
from irostereo.systems.transformer.networks import EmbeddingCnn, SegmentClassifier
from irostereo.systems.transformer.settings import TransformerSettings
from irostereo.systems.transformer.vector_svm import VectorSvm

_PARAMETERS_IN_MEMORY = 200_000_000
# On a CPU, a loading thread takes more from the running member than it saves.
_LOADS_AHEAD = ("cuda",)

EXT = Slot("ext", 0)


class LoadedSource(NamedTuple):
    """A trained segment classifier, and the CNN and SVM that read it if asked for."""

    classifier: SegmentClassifier
    cnn: EmbeddingCnn | None
    svm: VectorSvm | None
    reads_segments: bool
    """The pre-trained model learnt from single texts, so it is given each passage alone."""


LoadedSources = dict[Slot, LoadedSource]


def source_of(slot: Slot) -> Slot:
    """The segment classifier whose pass gives `slot` its answer."""
    cewf = Slot("cewf", slot.fold)
    return {"conv": cewf, "svm": cewf, "ext": EXT}.get(slot.member, slot)


def sources_of(slots: Sequence[Slot]) -> list[Slot]:
    return list(dict.fromkeys(map(source_of, slots)))


class Loader:
    """Makes new networks and loads trained ones."""

    def __init__(
        self,
        encoder: BaseEncoder,
        settings: TransformerSettings,
        context: Context,
        hardware: Hardware,
    ) -> None:
        self._encoder = encoder
        self._settings = settings
        self._context = context
        self._hardware = hardware
        self._in_memory: tuple[list[Slot], LoadedSources] = ([], {})

    def new_classifier(self, top: Stack | None, classes: int | None = None) -> SegmentClassifier:
        classes = classes or len(self._context.task.classes)
        return SegmentClassifier(top, self._encoder.hidden_size, classes, self._settings)

    def new_cnn(self, source: SegmentClassifier) -> EmbeddingCnn:
        classes = len(self._context.task.classes)
        return EmbeddingCnn(source.embedding_size, classes, self._settings.conv)

    def classifier(self, slot: Slot) -> SegmentClassifier:
        """A trained one, for inference alone. It is still on the CPU."""
        top = self._encoder.top(load_as=self._hardware.dtype)
        classifier = self.new_classifier(top, 2 if slot == EXT else None)
        load_weights(classifier, self._context.file(slot))
        ironic_first = self._context.task.class_names[0] == self._settings.external.positive_label
        if slot == EXT and ironic_first:
            # Its second output means "ironic".
            for weight in classifier.output.parameters():
                weight.data = weight.data.flip(0)
        if top:
            top.for_inference(self._hardware)
        if self._hardware.is_lean:
            # For the CNN it reads every token, which then counts beside the trunk.
            classifier.dense.to(self._hardware.dtype)
            pack_linears(classifier, self._hardware)
        return classifier

    def groups(self, slots: Sequence[Slot]) -> list[list[Slot]]:
        """The slots, in groups that fit in memory."""
        sources = sources_of(slots)
        at_once = max(1, _PARAMETERS_IN_MEMORY // max(1, self._encoder.top_parameters()))
        return [
            [slot for slot in slots if source_of(slot) in sources[start : start + at_once]]
            for start in range(0, len(sources), at_once)
        ]

    def in_turn(self, groups: list[list[Slot]]) -> Iterator[LoadedSources]:
        """A lone group stays loaded. Of several, the device holds one at a time."""
        if groups != [self._in_memory[0]]:
            self.forget()
        if len(groups) == 1:
            if not self._in_memory[0]:
                self._in_memory = (groups[0], self._placed(self._load(groups[0])))
            yield self._in_memory[1]
            return
        loads_ahead = self._hardware.device.type in _LOADS_AHEAD
        for members in self._load_ahead(groups) if loads_ahead else map(self._load, groups):
            yield self._placed(members)
            # The caller still holds them, and the next group should reuse their memory.
            members.clear()

    def forget(self) -> None:
        self._in_memory = ([], {})

    def _load_ahead(self, groups: list[list[Slot]]) -> Iterator[LoadedSources]:
        """The next group is read into main memory while one runs."""
        with ThreadPoolExecutor(1) as loader:
            coming = loader.submit(self._load, groups[0])
            for following in [*groups[1:], []]:
                members = coming.result()
                coming = loader.submit(self._load, following)
                yield members

    def _placed(self, members: LoadedSources) -> LoadedSources:
        for classifier, cnn, *_ in members.values():
            self._hardware.place(classifier)
            if cnn:
                self._hardware.place(cnn)
        return members

    def _load(self, slots: list[Slot]) -> LoadedSources:
        loaded = {}
        for source in sources_of(slots):
            classifier, cnn = self.classifier(source), None
            if source.member == "cewf" and (conv := Slot("conv", source.fold)) in slots:
                load_weights(cnn := self.new_cnn(classifier), self._context.file(conv))
            svm = None
            if source.member == "cewf" and (slot := Slot("svm", source.fold)) in slots:
                svm = VectorSvm(read_arrays(self._context.file(slot)))
            loaded[source] = LoadedSource(classifier, cnn, svm, reads_segments=source != EXT)
        return loaded
