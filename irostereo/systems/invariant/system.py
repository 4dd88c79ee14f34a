"""The `invariant` system. A member is one of the paper's nine cells, such as `w2v-syn-masked`."""

from collections.abc import Sequence

import numpy as np

from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author
from irostereo.nn.hardware import choose_hardware, explains_lack_of_memory
from irostereo.progress import Advance, Epoch, log
from irostereo.store import Array, Arrays, read_arrays, write_arrays
from irostereo.systems.base import Context, Outputs, SingleAuthorSystem, Slot, Split
from irostereo.systems.invariant.settings import InvariantSettings
from irostereo.systems.invariant.stages import Stages
from irostereo.systems.invariant.tokens import TokenCache
from irostereo.systems.invariant.word_vectors import check_word_vectors
from irostereo.systems.settings import Metadata

_MASKING_PARTS = 3
# The paper fixes gamma but not the vectors' scale; this puts the usual squared distance at 100.
_TOTAL_VARIANCE = 50.0


@explains_lack_of_memory
class InvariantSystem(SingleAuthorSystem):
    """Fagni and Tesconi (2019)."""

    def __init__(self, settings: InvariantSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._hardware = choose_hardware(context.device)
        self._tokens = TokenCache(keeps_all=context.mode == "train")
        self._stages: dict[int, Stages] = {}
        self._classifiers: dict[Slot, Arrays] = {}

    @property
    def hardware(self) -> str:
        return str(self._hardware)

    def check(self) -> Metadata:
        check_word_vectors(self._settings.word_vectors)
        return {}

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        # Imported here because prediction needs no scikit-learn, which is slow to import.
        from irostereo.classical.fitting import Fitter
        from irostereo.classical.shift_mask import invariant_features

        settings, seed = self._settings, self._context.seed_for(*slot)
        encoding, user = slot.member.rsplit("-", 1)
        # Folds train one after another, and each keeps its tweet vectors only for that long.
        stages = self._fold(slot.fold)
        self._stages = {slot.fold: stages}
        history = stages.train_bue(encoding, split.train)
        if user != "bue":
            authors, is_second = self._two_distributions(split, slot.fold)
            for_masking = (
                stratified_parts(is_second, _MASKING_PARTS, self._context.seed_for(slot.fold)) == 0
            )
            aside, rest = (
                [authors[at] for at in np.flatnonzero(chosen)]
                for chosen in (for_masking, ~for_masking)
            )
            due_history = stages.train_due(encoding, rest, is_second[~for_masking])
            history = history or due_history
        vectors = stages.user_vectors(encoding, user, split.train.authors)
        size = vectors.shape[1]
        kept = np.arange(size)
        if user == "masked":
            judged = stages.user_vectors(encoding, user, aside)
            kept = invariant_features(judged, is_second[for_masking], settings.threshold, seed)
            log.info("%s: %d of %d features are masked", slot.member, size - len(kept), size)
        features = vectors[:, kept]
        scale = np.sqrt(_TOTAL_VARIANCE / (features.var(axis=0).sum() or 1))
        fitter = Fitter(features * scale, split.train.truth, self._context.task, seed)
        arrays = fitter.rbf_svm(settings.c, settings.gamma)
        slopes = np.zeros((size, len(self._context.task.classes)))
        slopes[kept] = fitter.linear_likeness(arrays)
        write_arrays(
            self._context.file(slot),
            {**arrays, "kept": kept, "scale": np.array([scale]), "slopes": slopes},
        )
        advance(1)
        return history

    def outputs(self, author: Author, slots: Sequence[Slot], explain: bool) -> Outputs:
        attributions = None
        if explain:
            encoding, user = slots[0].member.rsplit("-", 1)
            attributions = self._fold(slots[0].fold).attributions(
                encoding, user, author, self._classifier(slots[0])["slopes"]
            )
        return Outputs({slot: self._judge(slot, author) for slot in slots}, attributions)

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        encoding, user = slot.member.rsplit("-", 1)
        vectors = self._fold(slot.fold).user_vectors(encoding, user, authors)
        advance(1)
        return np.asarray(vectors[:, self._classifier(slot)["kept"]])

    def _judge(self, slot: Slot, author: Author) -> Array:
        encoding, user = slot.member.rsplit("-", 1)
        classifier = self._classifier(slot)
        vectors = self._fold(slot.fold).user_vectors(encoding, user, [author])
        return class_probabilities(classifier, vectors[:, classifier["kept"]] * classifier["scale"])

    def _two_distributions(self, split: Split, fold: int) -> tuple[list[Author], Array]:
        """Without a second set, half of the training authors stand in for one."""
        # A refit trains on the dev authors too, but they are still the second distribution.
        second = set(split.unlabelled)
        first = [author for author in split.train.authors if author not in second]
        if first and second:
            authors = [*first, *split.unlabelled]
            return authors, np.arange(len(authors)) >= len(first)
        log.info("with neither --dev nor --adapt there is no shift to learn, so little is masked")
        return split.train.authors, stratified_parts(
            split.train.truth, 2, self._context.seed_for("halves", fold)
        ) == 1

    def _fold(self, fold: int) -> Stages:
        if fold not in self._stages:
            self._stages[fold] = Stages(
                self._settings, self._context, self._hardware, self._tokens, fold
            )
        return self._stages[fold]

    def _classifier(self, slot: Slot) -> Arrays:
        if slot not in self._classifiers:
            self._classifiers[slot] = read_arrays(self._context.file(slot))
        return self._classifiers[slot]
