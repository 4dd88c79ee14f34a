"""A trained model: authors in, labels with probabilities out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irostereo.ensemble import Ensemble, Voices, masked
from irostereo.errors import DataError, RecipeError
from irostereo.learn.calibration import calibrated
from irostereo.manifest import read_manifest, verify_files
from irostereo.pan.authors import Author, language_code
from irostereo.pan.datasets import Entry, Source, open_dataset
from irostereo.pan.truth import SEPARATOR
from irostereo.progress import Advance, scaled, unreported
from irostereo.systems import build_system
from irostereo.systems.base import Context
from irostereo.voting import VOTES, Vote, ballot, choose_members, member_weights, tally

_CHARACTERS_PER_PASS = 20_000_000


@dataclass(frozen=True)
class Prediction:
    id: str
    lang: str
    labels: dict[str, str]
    """The value for each label column, such as `{"type": "I"}`."""
    probabilities: dict[str, float]
    """For each class. Under a hard vote, its share of the votes."""
    agreement: float
    """The share of members that chose the same class."""
    tweets: int

    @property
    def label(self) -> str:
        return SEPARATOR.join(self.labels.values())


@dataclass(frozen=True)
class Failure:
    """An author that could not be answered."""

    id: str
    message: str


@dataclass(frozen=True)
class Voters:
    """Who votes, and how."""

    vote: Vote = "soft"
    fold: int | None = None
    members: Sequence[str] | None = None


class Model:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        verify_files(folder, self.manifest)
        self._ensembles = {}
        for lang, part in self.manifest.languages.items():
            systems = {
                name: build_system(
                    settings,
                    Context(
                        folder / lang / name,
                        part.task,
                        part.recipe.seed,
                        device,
                        part.systems[name],
                    ),
                )
                for name, settings in part.recipe.systems.items()
            }
            self._ensembles[lang] = Ensemble(part.recipe, systems)

    @property
    def hardware(self) -> str:
        """The device and precision."""
        systems = (system for one in self._ensembles.values() for system in one.systems.values())
        return max((system.hardware for system in systems), key=len)

    def predict(
        self,
        authors: Source,
        *,
        lang: str | None = None,
        vote: Vote = "soft",
        fold: int | None = None,
        members: Sequence[str] | None = None,
    ) -> list[Prediction]:
        """One prediction for each author, in order. Raises `DataError` for one that is unusable.

        `authors` is a dataset's path, or a mapping of author id to tweets. `lang` is the language
        of authors that do not state one.
        """
        entries = [entry for group in open_dataset(authors, lang) for entry in group.entries]
        predictions = []
        for result in self.stream(entries, Voters(vote, fold, members), lang=lang):
            if isinstance(result, Failure):
                raise DataError(result.message)
            predictions.append(result)
        return predictions

    def check(self, voters: Voters) -> None:
        if voters.vote not in VOTES:
            raise RecipeError(f"vote must be soft or hard, not {voters.vote!r}")
        for part in self.manifest.languages.values():
            choose_members(member_weights(part.recipe), voters.members)
            if voters.fold is not None and voters.fold not in range(part.folds):
                raise RecipeError(
                    f"no fold {voters.fold}; the model has folds 0 to {part.folds - 1}"
                )

    def stream(
        self,
        entries: Sequence[Entry],
        voters: Voters,
        advance: Advance = unreported,
        lang: str | None = None,
    ) -> Iterator[Prediction | Failure]:
        """Answer authors as they are read, holding only a few in memory."""
        self.check(voters)
        lang = language_code(lang, "lang")
        waiting: list[Author] = []
        waiting_characters = 0
        origins: dict[tuple[str | None, str], str] = {}
        each = scaled(advance, 1 / max(len(entries), 1))
        for entry in entries:
            try:
                author = self._admit(entry, lang)
                if (
                    first := origins.setdefault((author.lang, author.id), entry.origin)
                ) != entry.origin:
                    raise DataError(f"{entry.origin}: has the same id and language as {first}")
            except DataError as error:
                each(1)
                yield Failure(entry.id, str(error))
                continue
            waiting.append(author)
            waiting_characters += sum(map(len, author.tweets))
            systems = self._ensembles[str(author.lang)].systems.values()
            is_full = len(waiting) >= max(system.authors_per_pass for system in systems)
            if is_full or waiting_characters > _CHARACTERS_PER_PASS:
                yield from self._answer(waiting, voters, each)
                waiting, waiting_characters = [], 0
        yield from self._answer(waiting, voters, each)

    def _admit(self, entry: Entry, assumed_lang: str | None) -> Author:
        author = entry.read()
        known = list(self.manifest.languages)
        lang = author.lang or assumed_lang or (known[0] if len(known) == 1 else None)
        if lang is None or lang not in known:
            stated = f"is in {lang!r}" if lang else "states no language"
            raise DataError(f"{entry.origin}: {stated}, and the model knows {', '.join(known)}")
        author = Author(author.id, lang, author.tweets)
        return masked(author) if self.manifest.languages[lang].masked else author

    def _answer(self, authors: list[Author], voters: Voters, each: Advance) -> list[Prediction]:
        answers = {}
        for lang in dict.fromkeys(str(author.lang) for author in authors):
            part = self.manifest.languages[lang]
            group = [author for author in authors if author.lang == lang]
            weights = choose_members(member_weights(part.recipe), voters.members)
            folds = range(part.folds) if voters.fold is None else [voters.fold]
            asked = self._ensembles[lang].ask(group, weights, folds, scaled(each, len(group)))
            for author, voices in zip(group, asked, strict=True):
                answers[lang, author.id] = self._prediction(author, voices, weights, voters)
        return [answers[str(author.lang), author.id] for author in authors]

    def _prediction(
        self, author: Author, voices: Voices, weights: dict[str, float], voters: Voters
    ) -> Prediction:
        part = self.manifest.languages[str(author.lang)]
        ballots = [ballot(segments, voters.vote) for segments in voices.values()]
        shares = tally(ballots, [weights[name] for name, _ in voices])
        winner, *choices = part.task.decide(np.stack([shares, *ballots]))
        if voters.vote == "soft" and voters.members is None:
            shares = calibrated(shares, part.temperature)
        return Prediction(
            id=author.id,
            lang=str(author.lang),
            labels=dict(zip(part.task.columns, part.task.classes[winner], strict=True)),
            probabilities=dict(zip(part.task.class_names, shares.tolist(), strict=True)),
            agreement=float(np.mean(np.equal(choices, winner))),
            tweets=len(author.tweets),
        )
