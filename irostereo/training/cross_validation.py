"""Trains every member of every fold for one language, and scores them on the held-out authors."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from irostereo.classical.splits import stratified_parts
from irostereo.data.external import ExternalData
from irostereo.ensemble.early_exit import plan_exits
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.members import Ensemble
from irostereo.ensemble.overlap import trained_on
from irostereo.ensemble.voting import choose_members, member_name, member_weights
from irostereo.errors import OutputError, RecipeError
from irostereo.parallel.pools import spread
from irostereo.parallel.workers import Workers
from irostereo.progress import Epoch, Progress, duration, log, scaled, unreported
from irostereo.recipes.loader import for_language
from irostereo.recipes.schema import Recipe
from irostereo.saved.manifest import HeldOutScores, Language, Members, Validation
from irostereo.saved.workspace import Workspace
from irostereo.store import Array
from irostereo.systems.base import REFIT, Context, Slot
from irostereo.training.corpus import Corpus
from irostereo.training.fold_jobs import FoldJobs, FoldMember, Scoring
from irostereo.training.needs import announce
from irostereo.training.provenance import without_local_paths
from irostereo.training.shift import shift_auc

_SHORT_LENGTHS = (5, 20, 50)
_AUTHORS_CUT_SHORT = 500
# An early exit that read more of a timeline than this would save too little.
_LONGEST_PREFIX = 1 / 3


def _for_data(recipe: Recipe, corpus: Corpus, external: ExternalData | None) -> Recipe:
    if external and not any(system.uses_external for system in recipe.systems.values()):
        raise RecipeError(f"{recipe.name} has no encoder that --external could pre-train")
    systems = {
        name: system.for_data(corpus.task, external).for_corpus(
            len(corpus.data.authors), corpus.has_dev
        )
        for name, system in recipe.systems.items()
    }
    return recipe.model_copy(update={"systems": systems})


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
        ray: str | None,
        shares_cache: bool = False,
    ) -> None:
        self._lang = lang
        self._corpus = corpus
        self._workspace = workspace
        self._ray = ray
        self._cache = cache or workspace.cache
        self._recipe = recipe = _for_data(for_language(recipe, lang), corpus, external)
        context = Context(
            "train",
            workspace.model / lang,
            corpus.task,
            recipe.seed,
            device,
            cache=self._cache,
            shares_cache=shares_cache,
            external=external,
        )
        self._work = FoldJobs(lang, corpus, recipe, context, workspace)
        # With Ray this process only checks, and may have no GPU.
        checker = Ensemble(recipe, replace(context, device="cpu") if ray else context, {})
        self._metadata = {name: system.check() for name, system in checker.systems.items()}
        # The precision depends on which encoder the check found.
        self._hardware = "Ray" if ray else Ensemble(recipe, context, self._metadata).hardware
        if (
            workspace.recall(f"checked_{lang}") not in (None, self._metadata)
            and workspace.has_members()
        ):
            raise OutputError(
                f"{workspace.model.parent}: the encoder or its tokenizer has changed since this "
                "unfinished run began; delete this folder to start again"
            )
        workspace.record(f"checked_{lang}", self._metadata)
        self._seconds: dict[str, float] = {}
        self._curves: dict[str, list[list[Epoch]]] = {}

    @contextmanager
    def _trained(self, is_final: bool = False) -> Iterator[Workers[FoldJobs]]:
        """`is_final` for a model that is to be saved, and not one fit of many."""
        corpus, recipe = self._corpus, self._recipe
        counts = zip(corpus.task.class_names, np.bincount(corpus.data.truth), strict=True)
        log.info(
            "training %s on %s: %d authors (%s), %s; %s",
            recipe.name,
            self._lang,
            len(corpus.data.authors),
            ", ".join(f"{name} {count}" for name, count in counts),
            f"{np.sum(corpus.fold_of == 0)} held out"
            if corpus.folds == 1
            else f"{corpus.folds} folds",
            self._hardware,
        )
        device = self._work.context.device
        with spread(self._work, self._ray, device=device, cheap=recipe.is_cheap) as workers:
            self._prepare(workers, announces=is_final)
            self._fit_members(workers, refits=is_final)
            yield workers

    def fit(self) -> Members:
        """Trains, and measures nothing."""
        with self._trained():
            return self._members()

    def score(self) -> HeldOutScores:
        """Trains, and measures nothing but the held-out scores."""
        with self._trained() as workers:
            held_out = self._ask_held_out(workers, member_weights(self._recipe))
        return self._scores(self._voted(held_out, held_out))

    def run(self) -> Language:
        corpus, recipe = self._corpus, self._recipe
        weights = member_weights(recipe)
        voters = choose_members(weights, None)
        whole = corpus.data.median_tweets
        sample = self._sample_to_cut_short()
        with self._trained(is_final=True) as workers:
            held_out = self._ask_held_out(workers, weights)
            cut = {
                length: self._ask_held_out(workers, voters, sample, length)
                for length in _SHORT_LENGTHS
                if length < whole
            }
        cut = {length: self._voted(votes, held_out, sample) for length, votes in cut.items()}
        held_out = self._voted(held_out, held_out)
        seen = trained_on(corpus.data.authors, corpus.fold_of, recipe.refits())
        held_out.write(self._work.context.folder, **seen)
        lengths = [votes.at_length(length, corpus.task, recipe) for length, votes in cut.items()]
        prefix = max((length for length in cut if length <= whole * _LONGEST_PREFIX), default=0)
        training = corpus.split(0).train if corpus.has_dev else corpus.data
        return Language(
            **dict(self._members()),
            folds=corpus.folds,
            authors=len(corpus.data.authors),
            seconds={name: round(seconds, 1) for name, seconds in self._seconds.items()},
            scores=self._scores(held_out),
            curves=self._curves,
            lengths=[*lengths, held_out.at_length(whole, corpus.task, recipe)],
            shift_auc=shift_auc(training.authors, corpus.unlabelled, recipe.seed),
            adapted_to=corpus.unlabelled_from if recipe.adapts() else None,
            early_exit=plan_exits(
                recipe,
                corpus.task,
                held_out.where(np.concatenate(sample)),
                cut.get(prefix),
                prefix / whole,
            ),
            vote=held_out.fit_vote(corpus.task, recipe) if recipe.weights == "fitted" else None,
        )

    def _voted(self, votes: HeldOut, whole: HeldOut, sample: Sequence[Array] = ()) -> HeldOut:
        """`votes` are on all of `whole`'s authors, or on a `sample` of each fold's."""
        if self._recipe.weights == "fixed":
            return votes
        places = np.flatnonzero(np.concatenate(sample)) if sample else np.arange(len(whole.truth))
        return votes.cross_fitted(self._corpus.task, self._recipe, whole, places)

    def _members(self) -> Members:
        return Members(
            recipe=Recipe.model_validate(without_local_paths(self._recipe.model_dump())),
            task=self._corpus.task,
            masked=self._corpus.masked,
            retweets=self._corpus.retweets,
            systems=self._metadata,
        )

    def _scores(self, held_out: HeldOut) -> HeldOutScores:
        validation: Validation = "dev" if self._corpus.has_dev else "out_of_fold"
        if self._recipe.selects_on_held_out():
            validation = "selection"
        return held_out.scores(self._corpus.task, self._recipe, validation)

    def _prepare(self, workers: Workers[FoldJobs], announces: bool) -> None:
        started, names = time.monotonic(), self._recipe.systems
        tuning = (
            (job, Progress(f"{self._lang} {job[0]}: pre-training"))
            for job in self._metadata.items()
        )
        list(workers.map(FoldJobs.pretrain, tuning))
        self._metadata = {
            name: self._workspace.recall(self._work.shared_step(name)) for name in names
        }
        if announces:
            each = list(workers.map(FoldJobs.needs, ((name, unreported) for name in names)))
            texts = (tweet for author in self._corpus.data.authors for tweet in author.tweets)
            announce(self._lang, each, sum(map(len, texts)), self._cache)
        reading = ((name, Progress(f"{self._lang} {name}: reading")) for name in names)
        list(workers.map(FoldJobs.prepare, reading))
        self._spent("shared", time.monotonic() - started)

    def _fit_members(self, workers: Workers[FoldJobs], refits: bool) -> None:
        def record(member: FoldMember) -> Any:
            return self._workspace.recall(self._work.step(member))

        chains = [
            [FoldMember(name, Slot(member, fold)) for member in chain]
            for fold in [*range(self._corpus.folds), REFIT]
            for name, settings in self._recipe.systems.items()
            if fold != REFIT or (refits and settings.refit)
            for chain in settings.chains()
        ]
        members = [member for chain in chains for member in chain]
        names = {
            member: member_name(self._recipe, member.system, member.slot.member)
            for member in members
        }
        left = [
            kept for chain in chains if (kept := [member for member in chain if not record(member)])
        ]
        count = sum(map(len, left))
        if count < len(members):
            log.info("resuming: %d of %d members are finished", len(members) - count, len(members))
        progress = Progress(f"{self._lang}: training")
        jobs = ((chain, scaled(progress, len(chain) / count)) for chain in left)
        for chain, _ in zip(left, workers.map(FoldJobs.fit, jobs), strict=True):
            for member in chain:
                log.info(
                    "%s member %d of %d (%s, %s): done in %s",
                    self._lang,
                    members.index(member) + 1,
                    len(members),
                    names[member],
                    "refit" if member.slot.fold == REFIT else f"fold {member.slot.fold}",
                    duration(record(member)["seconds"]),
                )
        for member, name in names.items():
            result = record(member)
            self._spent(name, result["seconds"])
            if member.slot.fold != REFIT:
                self._curves.setdefault(name, []).append(result["epochs"])

    def _sample_to_cut_short(self) -> list[Array]:
        """For each fold, a mask over its held-out authors."""
        truths = [self._corpus.split(fold).held_out.truth for fold in range(self._corpus.folds)]
        step = math.ceil(sum(map(len, truths)) / _AUTHORS_CUT_SHORT)
        return [stratified_parts(truth, step, self._recipe.seed) == 0 for truth in truths]

    def _ask_held_out(
        self,
        workers: Workers[FoldJobs],
        members: Mapping[str, float],
        chosen: Sequence[Array] = (),
        tweets: int | None = None,
    ) -> HeldOut:
        """`chosen` masks each fold's held-out authors; without it, all are asked about."""
        started = time.monotonic()
        chosen = chosen or [
            np.ones(np.sum(self._corpus.fold_of == fold), dtype=bool)
            for fold in range(self._corpus.folds)
        ]
        title = f"{self._lang}: scoring" + (f" the first {tweets} tweets" if tweets else "")
        progress = scaled(Progress(title), 1 / len(chosen))
        jobs = (
            (Scoring(fold, members, mask, tweets), progress) for fold, mask in enumerate(chosen)
        )
        outputs = [author for fold in workers.map(FoldJobs.score, jobs) for author in fold]
        self._spent("scoring", time.monotonic() - started)
        truths = [self._corpus.split(fold).held_out.truth[mask] for fold, mask in enumerate(chosen)]
        folds = np.repeat(np.arange(len(truths)), list(map(len, truths)))
        return HeldOut.collect(np.concatenate(truths), folds, outputs)

    def _spent(self, name: str, seconds: float) -> None:
        self._seconds[name] = self._seconds.get(name, 0) + seconds
