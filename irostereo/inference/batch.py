"""Answers a batch of authors. This is the work of one process, or of one worker."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from irostereo.data.authors import Author
from irostereo.ensemble.early_exit import exits_of, for_length, may_exit
from irostereo.ensemble.members import Ensemble
from irostereo.ensemble.prediction import Failure, Options, Prediction, Timeline, conclude
from irostereo.ensemble.voting import choose_members, member_weights
from irostereo.inference.reading import Batch, admit_all
from irostereo.progress import Advance, scaled, unreported
from irostereo.saved.manifest import Exit, Manifest, verify_files
from irostereo.store import Array
from irostereo.systems.base import Context


class BatchPredictor:
    """Holds a model's loaded members."""

    def __init__(
        self, folder: Path, manifest: Manifest, device: str, is_copy: bool = False
    ) -> None:
        self._folder = folder
        self._manifest = manifest
        self._device = device
        self._is_copy = is_copy
        # Systems keep the author in hand between steps, so threads take turns.
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads the weights itself."""
        return BatchPredictor, (self._folder, self._manifest, self._device, True)

    @cached_property
    def ensembles(self) -> dict[str, Ensemble]:
        if self._is_copy:
            # Another node may have other files at this path, or none.
            verify_files(self._folder, self._manifest)
        return {
            lang: Ensemble(
                part.recipe,
                Context("predict", self._folder / lang, part.task, part.recipe.seed, self._device),
                part.systems,
            )
            for lang, part in self._manifest.languages.items()
        }

    def read_and_answer(
        self, job: tuple[Batch, str | None, Options], advance: Advance
    ) -> list[tuple[Author | Failure, Prediction | Failure]]:
        """The job's language is that of authors who state none."""
        batch, lang, options = job
        authors = admit_all(batch, self._manifest.languages, lang)
        return list(zip(authors, self.answer((authors, options), advance), strict=True))

    def answer(
        self, job: tuple[Sequence[Author | Failure], Options], advance: Advance
    ) -> list[Prediction | Failure]:
        batch, options = job
        each = scaled(advance, 1 / len(batch))
        authors = [item for item in batch if isinstance(item, Author)]
        each(len(batch) - len(authors))
        answers: dict[tuple[str, str], Prediction] = {}
        for lang in dict.fromkeys(str(author.lang) for author in authors):
            part = self._manifest.languages[lang]
            timelines = [Timeline.read(author, part) for author in authors if author.lang == lang]
            with self._turn:
                predictions = self._decide(lang, timelines, options, each)
            answers |= {(lang, prediction.id): prediction for prediction in predictions}
        return [
            answers[str(item.lang), item.id] if isinstance(item, Author) else item for item in batch
        ]

    def embed(self, authors: Sequence[Author], lang: str, advance: Advance) -> Array:
        part = self._manifest.languages[lang]
        read = [Timeline.read(author, part).for_members(part) for author in authors]
        with self._turn:
            return self.ensembles[lang].embed(read, advance)

    def _decide(
        self, lang: str, timelines: list[Timeline], options: Options, each: Advance
    ) -> list[Prediction]:
        part = self._manifest.languages[lang]
        decided: list[Prediction] = []
        for early in exits_of(part) if options.early_exit else ():
            asked = [timeline for timeline in timelines if may_exit(part, timeline.length)]
            clear = self._vote(lang, asked, options, unreported, early)
            decided += clear
            each(len(clear))
            answered = {prediction.id for prediction in clear}
            timelines = [timeline for timeline in timelines if timeline.author.id not in answered]
        return [*decided, *self._vote(lang, timelines, options, scaled(each, len(timelines)))]

    def _vote(
        self,
        lang: str,
        timelines: list[Timeline],
        options: Options,
        advance: Advance,
        early: Exit | None = None,
    ) -> list[Prediction]:
        """At an `early` exit, only the authors that it is clear about get a prediction."""
        if not timelines:
            return []
        part = self._manifest.languages[lang]
        members, share = (early.members, early.share) if early else (options.members, 1)
        weights = choose_members(member_weights(part.recipe), members)
        if part.vote and options.is_calibrated and not members:
            # The evidence shown should come from the members that decide.
            weights = {name: max(*own, 1e-9) for name, own in part.vote.weights.items()}
        by_author = self.ensembles[lang].probabilities(
            [timeline.for_members(part, share) for timeline in timelines],
            weights,
            range(part.folds) if options.fold is None else [options.fold],
            advance,
            options.explain or options.tweet_scores,
            refits=options.fold is None,
        )
        concluded = (
            conclude(
                timeline,
                outputs,
                part,
                weights,
                options,
                early and for_length(part, early, timeline.length),
            )
            for timeline, outputs in zip(timelines, by_author, strict=True)
        )
        return [prediction for prediction in concluded if prediction]
