"""Answers a batch of authors. This is the work of one process, or of one Ray worker."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from irostereo.early_exit import exits_for
from irostereo.ensemble import Ensemble, build_ensemble, masked
from irostereo.manifest import Exit, Manifest, verify_files
from irostereo.pan.authors import Author
from irostereo.prediction import Failure, Prediction, Question, conclude
from irostereo.progress import Advance, scaled, unreported
from irostereo.systems.base import Context
from irostereo.voting import choose_members, member_weights

Batch = Sequence[Author | Failure]


class Answerer:
    def __init__(
        self, folder: Path, manifest: Manifest, device: str, is_copy: bool = False
    ) -> None:
        self._folder = folder
        self._manifest = manifest
        self._device = device
        self._is_copy = is_copy

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads the weights itself."""
        return Answerer, (self._folder, self._manifest, self._device, True)

    @cached_property
    def ensembles(self) -> dict[str, Ensemble]:
        if self._is_copy:
            # Another node may have other files at this path, or none.
            verify_files(self._folder, self._manifest)
        return {
            lang: build_ensemble(
                part.recipe,
                Context(self._folder / lang, part.task, part.recipe.seed, self._device),
                part.systems,
            )
            for lang, part in self._manifest.languages.items()
        }

    def answer(self, job: tuple[Batch, Question], advance: Advance) -> list[Prediction | Failure]:
        batch, question = job
        each = scaled(advance, 1 / len(batch))
        authors = [one for one in batch if isinstance(one, Author)]
        each(len(batch) - len(authors))
        answers: dict[tuple[str, str], Prediction] = {}
        for lang in dict.fromkeys(str(author.lang) for author in authors):
            group = [author for author in authors if author.lang == lang]
            answers |= {(lang, one.id): one for one in self._decide(lang, group, question, each)}
        return [answers[str(one.lang), one.id] if isinstance(one, Author) else one for one in batch]

    def _decide(
        self, lang: str, authors: list[Author], question: Question, each: Advance
    ) -> list[Prediction]:
        part = self._manifest.languages[lang]
        decided: dict[str, Prediction] = {}
        for early in part.early_exit.exits if part.early_exit and question.early_exit else ():
            asked = [
                one for one in authors if one.id not in decided and exits_for(part, len(one.tweets))
            ]
            clear = self._ask(lang, asked, question, unreported, early)
            decided |= {one.id: one for one in clear}
            each(len(clear))
        close = [author for author in authors if author.id not in decided]
        return [*decided.values(), *self._ask(lang, close, question, scaled(each, len(close)))]

    def _ask(
        self,
        lang: str,
        authors: list[Author],
        question: Question,
        advance: Advance,
        early: Exit | None = None,
    ) -> list[Prediction]:
        """At an `early` exit, only the authors that it is clear about get a prediction."""
        if not authors:
            return []
        part = self._manifest.languages[lang]
        members, share = (early.members, early.share) if early else (question.members, 1)
        weights = choose_members(member_weights(part.recipe), members)
        read = [
            replace(one, tweets=one.tweets[: math.ceil(share * len(one.tweets))]) for one in authors
        ]
        asked = self.ensembles[lang].ask(
            list(map(masked, read)) if part.masked else read,
            weights,
            range(part.folds) if question.fold is None else [question.fold],
            advance,
            question.explain,
        )
        concluded = (
            conclude(author, voices, part, weights, question, early)
            for author, voices in zip(authors, asked, strict=True)
        )
        return [one for one in concluded if one]
