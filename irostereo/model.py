"""A trained model: authors in, labels with probabilities out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from irostereo.ensemble import Ensemble, masked
from irostereo.errors import DataError, RecipeError
from irostereo.manifest import read_manifest, verify_files
from irostereo.pan.authors import Author, language_code
from irostereo.pan.datasets import Entry, Source, open_dataset
from irostereo.prediction import Failure, Prediction, Question, conclude
from irostereo.progress import Advance, scaled, unreported
from irostereo.systems import build_system
from irostereo.systems.base import Context
from irostereo.voting import VOTES, Vote, choose_members, member_weights

_CHARACTERS_PER_PASS = 20_000_000


class Model:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        verify_files(folder, self.manifest)
        self._ensembles = {}
        for lang, part in self.manifest.languages.items():
            systems = {}
            for name, settings in part.recipe.systems.items():
                facts = part.systems[name]
                context = Context(folder / lang / name, part.task, part.recipe.seed, device, facts)
                systems[name] = build_system(settings, context)
            self._ensembles[lang] = Ensemble(part.recipe, systems)

    @property
    def hardware(self) -> str:
        """The device and precision."""
        return max((ensemble.hardware for ensemble in self._ensembles.values()), key=len)

    def predict(
        self,
        authors: Source,
        *,
        lang: str | None = None,
        vote: Vote = "soft",
        fold: int | None = None,
        members: Sequence[str] | None = None,
        explain: bool = False,
    ) -> list[Prediction]:
        """One prediction for each author, in order. Raises `DataError` for one that is unusable.

        `authors` is a dataset's path, or a mapping of author id to tweets. `lang` is the language
        of authors that do not state one. `explain` adds the most telling tweets.
        """
        entries = [entry for group in open_dataset(authors) for entry in group.entries]
        predictions = []
        for result in self.stream(entries, Question(vote, fold, members, explain), lang=lang):
            if isinstance(result, Failure):
                raise DataError(result.message)
            predictions.append(result)
        return predictions

    def check(self, question: Question) -> None:
        if question.vote not in VOTES:
            raise RecipeError(f"vote must be soft or hard, not {question.vote!r}")
        for part in self.manifest.languages.values():
            choose_members(member_weights(part.recipe), question.members)
            if question.fold is not None and question.fold not in range(part.folds):
                raise RecipeError(f"no fold {question.fold}; there are folds 0 to {part.folds - 1}")

    def stream(
        self,
        entries: Sequence[Entry],
        question: Question,
        advance: Advance = unreported,
        lang: str | None = None,
    ) -> Iterator[Prediction | Failure]:
        """Answer authors as they are read, holding only a few in memory."""
        self.check(question)
        lang = language_code(lang, "lang")
        waiting: list[Author] = []
        waiting_characters = 0
        origins: dict[tuple[str | None, str], str] = {}
        each = scaled(advance, 1 / max(len(entries), 1))
        for entry in entries:
            try:
                author = self._admit(entry, lang)
                first = origins.setdefault((author.lang, author.id), entry.origin)
                if first != entry.origin:
                    raise DataError(f"{entry.origin}: has the same id and language as {first}")
            except DataError as error:
                each(1)
                yield Failure(entry.id, str(error))
                continue
            waiting.append(author)
            waiting_characters += sum(map(len, author.tweets))
            systems = self.manifest.languages[str(author.lang)].recipe.systems.values()
            is_full = len(waiting) >= max(system.authors_per_pass() for system in systems)
            if is_full or waiting_characters > _CHARACTERS_PER_PASS:
                yield from self._answer(waiting, question, each)
                waiting, waiting_characters = [], 0
        yield from self._answer(waiting, question, each)

    def _admit(self, entry: Entry, assumed_lang: str | None) -> Author:
        author = entry.read()
        known = list(self.manifest.languages)
        lang = author.lang or assumed_lang or (known[0] if len(known) == 1 else None)
        if lang not in known:
            stated = f"is in {lang!r}" if lang else "states no language (give one with --lang)"
            raise DataError(f"{entry.origin}: {stated}, and the model knows {', '.join(known)}")
        return replace(author, lang=lang)

    def _answer(self, authors: list[Author], question: Question, each: Advance) -> list[Prediction]:
        answers = {}
        for lang in dict.fromkeys(str(author.lang) for author in authors):
            part = self.manifest.languages[lang]
            group = [author for author in authors if author.lang == lang]
            weights = choose_members(member_weights(part.recipe), question.members)
            asked = self._ensembles[lang].ask(
                list(map(masked, group)) if part.masked else group,
                weights,
                range(part.folds) if question.fold is None else [question.fold],
                scaled(each, len(group)),
                question.explain,
            )
            for author, voices in zip(group, asked, strict=True):
                answers[lang, author.id] = conclude(author, voices, part, weights, question)
        return [answers[str(author.lang), author.id] for author in authors]
