"""Trains every member of every fold for one language, and scores them on the held-out authors."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from irostereo.corpus import Corpus
from irostereo.ensemble import Ensemble
from irostereo.errors import OutputError, RecipeError
from irostereo.heldout import HeldOut
from irostereo.learn.splits import stratified_parts
from irostereo.manifest import Language, Validation
from irostereo.pan.external import ExternalData
from irostereo.pan.task import Task
from irostereo.progress import Epoch, Progress, duration, log, scaled
from irostereo.recipe import for_language, overridden
from irostereo.settings import Recipe, TransformerSettings
from irostereo.shift import shift_auc
from irostereo.systems import build_system
from irostereo.systems.base import Context, Slot
from irostereo.voting import choose_members, member_name, member_weights
from irostereo.workspace import Workspace

_SHORT_LENGTHS = (5, 20, 50)
_AUTHORS_CUT_SHORT = 500


def _with_external(recipe: Recipe, task: Task, has_external: bool) -> Recipe:
    """The pre-trained model joins as the member `ext`, scored but without a vote."""
    transformers = {
        name: one for name, one in recipe.systems.items() if isinstance(one, TransformerSettings)
    }
    if has_external and not transformers:
        raise RecipeError(f"{recipe.name} has no encoder that --external could pre-train")
    for name, system in transformers.items():
        possible = (
            has_external
            and len(task.classes) == 2
            and system.external.positive_label in task.class_names
        )
        if "ext" in system.members and not possible:
            raise RecipeError(
                "the member ext needs --external, two classes, and external.positive_label "
                f"set to the ironic one of {', '.join(task.class_names)}"
            )
        if possible and "ext" not in system.members:
            recipe = overridden(recipe, {f"{name}.members.ext": 0})
    return recipe


class CrossValidation:
    """Creating it checks the recipe against the data and loads the encoders; `run` is slow."""

    def __init__(
        self,
        lang: str,
        corpus: Corpus,
        recipe: Recipe,
        workspace: Workspace,
        *,
        device: str,
        cache: Path | None,
        external: ExternalData | None,
    ) -> None:
        self._lang = lang
        self._corpus = corpus
        self._workspace = workspace
        self._recipe = recipe = _with_external(
            for_language(recipe, lang), corpus.task, bool(external)
        )
        self._folder = workspace.model / lang
        context = partial(
            Context,
            task=corpus.task,
            seed=recipe.seed,
            device=device,
            cache=cache or workspace.cache,
            external=external,
        )
        self._systems = {
            name: build_system(settings, context(self._folder / name))
            for name, settings in recipe.systems.items()
        }
        self._ensemble = Ensemble(recipe, self._systems)
        self._facts = {name: system.check() for name, system in self._systems.items()}
        if (
            workspace.recall(f"checked_{lang}") not in (None, self._facts)
            and workspace.has_members()
        ):
            raise OutputError(
                f"{workspace.model.parent}: the encoder or its tokenizer has changed since this "
                "unfinished run began; delete this folder to start again"
            )
        workspace.record(f"checked_{lang}", self._facts)
        self._seconds: dict[str, float] = {}
        self._curves: dict[str, list[list[Epoch]]] = {}

    def run(self) -> Language:
        corpus, recipe = self._corpus, self._recipe
        counts = zip(corpus.task.class_names, np.bincount(corpus.data.truth), strict=True)
        log.info(
            "training %s on %s: %d authors (%s), %s; %s",
            recipe.name,
            self._lang,
            len(corpus.data.authors),
            ", ".join(f"{name} {count}" for name, count in counts),
            f"{np.sum(corpus.fold_of == 0)} held out"
            if corpus.has_dev
            else f"{corpus.folds} folds",
            self._ensemble.hardware,
        )
        self._prepare()
        self._fit_members()
        weights = member_weights(recipe)
        voters = choose_members(weights, None)
        held_out = self._ask_held_out(weights)
        held_out.write(self._folder)
        whole = corpus.data.median_tweets
        lengths = [
            self._ask_held_out(voters, length).at_length(length, corpus.task, voters)
            for length in _SHORT_LENGTHS
            if length < whole
        ]
        validation: Validation = "dev" if corpus.has_dev else "out_of_fold"
        first_split = corpus.split(0)
        second_set = first_split.unlabelled
        trained_on = first_split.train if corpus.has_dev else corpus.data
        adapts = second_set and any(system.adapts() for system in recipe.systems.values())
        return Language(
            recipe=recipe,
            task=corpus.task,
            folds=corpus.folds,
            authors=len(corpus.data.authors),
            masked=corpus.masked,
            systems=self._facts,
            seconds={name: round(seconds, 1) for name, seconds in self._seconds.items()},
            scores=held_out.scores(
                corpus.task, weights, "selection" if recipe.selects_on_held_out() else validation
            ),
            curves=self._curves,
            lengths=[*lengths, held_out.at_length(whole, corpus.task, voters)],
            shift_auc=shift_auc(trained_on.authors, second_set, recipe.seed),
            adapted_to=("other" if corpus.unlabelled else "dev") if adapts else None,
        )

    def _prepare(self) -> None:
        for name, system in self._systems.items():
            started = time.monotonic()
            progress = Progress(f"{self._lang} {name}: reading")
            self._facts[name] |= system.prepare(self._corpus.data.authors, progress)
            self._spent("shared", time.monotonic() - started)

    def _fit_members(self) -> None:
        jobs = [
            (name, Slot(member, fold))
            for fold in range(self._corpus.folds)
            for name, settings in self._recipe.systems.items()
            # In this order, a member comes after any that it builds on.
            for member in settings.known_members
            if member in settings.members
        ]
        steps = [f"{self._lang}-{name}-{slot.member}-{slot.fold}" for name, slot in jobs]
        left = sum(self._workspace.recall(step) is None for step in steps)
        if left < len(jobs):
            log.info("resuming: %d of %d members are finished", len(jobs) - left, len(jobs))
        progress = Progress("")
        for number, (step, (name, slot)) in enumerate(zip(steps, jobs, strict=True), start=1):
            member = member_name(self._recipe, name, slot.member)
            if (result := self._workspace.recall(step)) is None:
                progress.title = (
                    f"{self._lang} member {number} of {len(jobs)} ({member}, fold {slot.fold})"
                )
                started = time.monotonic()
                epochs = self._systems[name].fit(
                    slot, self._corpus.split(slot.fold), scaled(progress, 1 / left)
                )
                result = {"epochs": epochs, "seconds": time.monotonic() - started}
                self._workspace.record(step, result)
                log.info("%s: done in %s", progress.title, duration(result["seconds"]))
            self._spent(member, result["seconds"])
            self._curves.setdefault(member, []).append(result["epochs"])

    def _ask_held_out(self, members: Mapping[str, float], tweets: int | None = None) -> HeldOut:
        started = time.monotonic()
        title = f"{self._lang}: scoring" + (f" the first {tweets} tweets" if tweets else "")
        progress = scaled(Progress(title), 1 / self._corpus.folds)
        parts = [self._corpus.split(fold).held_out for fold in range(self._corpus.folds)]
        if tweets:
            step = math.ceil(sum(len(part.authors) for part in parts) / _AUTHORS_CUT_SHORT)
            parts = [
                part.where(stratified_parts(part.truth, step, self._recipe.seed) == 0)
                for part in parts
            ]
        voices = []
        for fold, part in enumerate(parts):
            authors = [replace(author, tweets=author.tweets[:tweets]) for author in part.authors]
            voices += self._ensemble.ask(authors, members, [fold], progress)
        self._spent("scoring", time.monotonic() - started)
        folds = np.repeat(np.arange(len(parts)), [len(part.authors) for part in parts])
        return HeldOut.collect(np.concatenate([part.truth for part in parts]), folds, voices)

    def _spent(self, name: str, seconds: float) -> None:
        self._seconds[name] = self._seconds.get(name, 0) + seconds
