"""Hyperparameter search with Ray Tune, on one fixed split of the authors."""

import io
import json
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from irostereo.data.external import ExternalData
from irostereo.errors import IrostereoError, OutputError, RecipeError
from irostereo.parallel.cluster import local_ray
from irostereo.progress import duration, log
from irostereo.recipes.loader import as_toml, overridden, parse_assignment, toml_value
from irostereo.recipes.schema import Recipe
from irostereo.saved.workspace import open_workspace
from irostereo.store import fingerprint, write_text
from irostereo.systems.settings import Range, Space
from irostereo.training.copies import originals
from irostereo.training.corpus import Corpus
from irostereo.training.cross_validation import CrossValidation
from irostereo.training.folds import ALWAYS_TRAINS, parts_with_copies
from irostereo.training.run import run_fingerprint

# The paper tunes on 320 of its 420 authors and judges on 100: 5 parts in 21.
_PARTS, _JUDGING_PARTS = 21, 5
_HEADER = "# Found by irostereo tune"


@dataclass(frozen=True)
class Trial:
    """Settings that were drawn, and how they scored."""

    settings: dict[str, Any]
    score: float
    auc: float


def parse_dimension(text: str) -> tuple[str, Range | list[Any]]:
    """`KEY=[A, B]` for choices, `KEY=LOW:HIGH` for a range, `KEY=log:LOW:HIGH` for a log scale."""
    key, value = parse_assignment(text)
    if isinstance(value, list) and value:
        return key, value
    try:
        low, high = map(float, str(value).removeprefix("log:").split(":"))
    except ValueError:
        raise RecipeError(
            f"{text}: expected KEY=[A, B], KEY=LOW:HIGH or KEY=log:LOW:HIGH"
        ) from None
    logarithmic = str(value).startswith("log:")
    if not low < high or (logarithmic and low <= 0):
        raise RecipeError(f"{text}: LOW must be less than HIGH, and above 0 for log")
    return key, Range(low, high, logarithmic)


def default_space(recipe: Recipe, fixed: Collection[str]) -> Space:
    """Each system's most telling settings, less those that the user has `fixed`."""
    space = {
        f"{name}.{key}": values
        for name, system in recipe.systems.items()
        for key, values in system.search_space().items()
        if system.weight
        and not any(
            spelling in fixed for spelling in (key, f"{name}.{key}", f"systems.{name}.{key}")
        )
    }
    if not space:
        raise RecipeError("--set fixes all that would be searched; say what to vary with --search")
    return space


def tuning_split(corpus: Corpus, recipe: Recipe) -> Corpus:
    """Holds out the dev set or the paper's share of each class. No system adapts to those."""
    if not corpus.has_dev:
        parts = parts_with_copies(
            corpus.data.truth, originals(corpus.data.authors), _PARTS, recipe.seed
        )
        # Spread out among the parts, so that a small class gives its share too.
        judging = parts * _JUDGING_PARTS % _PARTS < _JUDGING_PARTS
        judging &= corpus.fold_of != ALWAYS_TRAINS
        return replace(corpus, fold_of=np.where(judging, 0, ALWAYS_TRAINS))
    if not recipe.adapts():
        return corpus
    # Half of the dev set gives its text and the other half judges.
    is_dev = corpus.fold_of == 0
    dev = corpus.data.where(is_dev)
    halves = parts_with_copies(dev.truth, originals(dev.authors), 2, recipe.seed)
    given = is_dev.copy()
    given[is_dev] = halves == 1
    return replace(
        corpus,
        data=corpus.data.where(~given),
        fold_of=corpus.fold_of[~given],
        unlabelled=corpus.data.where(given).authors,
    )


@dataclass(frozen=True)
class Search:
    """A resumable search, kept in `folder`."""

    corpora: Mapping[str, Corpus]
    recipe: Recipe
    folder: Path
    device: str = "auto"
    external: ExternalData | None = None

    def run(self, space: Space, trials: int) -> list[Trial]:
        """Writes `recipe.toml` and returns the trials, best first.

        The seed fixes the settings that are drawn and each result is kept, so running again
        resumes, also with more trials.
        """
        result = self.folder / "recipe.toml"
        if result.exists() and not result.read_bytes().startswith(_HEADER.encode()):
            raise OutputError(f"{result}: would be overwritten; choose another folder")
        for key, values in space.items():
            for value in (values.low, values.high) if isinstance(values, Range) else values:
                overridden(self.recipe, {key: value})
        write_text(
            self.folder / "trials" / "README",
            "Finished trials, kept so that a search can resume.\n",
        )
        found = self._with_ray(space, trials)
        if not found:
            raise RecipeError("no trial could be trained")
        found.sort(key=lambda trial: (trial.score, trial.auc), reverse=True)
        best = overridden(self.recipe, found[0].settings)
        header = f"{_HEADER}: best of {len(found)} trials, score {found[0].score:.4f}."
        write_text(result, f"{header}\n{as_toml(best)}")
        shutil.rmtree(self.folder / "trials" / "cache", ignore_errors=True)
        return found

    def trial(self, settings: dict[str, Any]) -> dict[str, Any]:
        try:
            recipe = overridden(self.recipe, settings)
            place = self.folder / "trials" / run_fingerprint(self.corpora, recipe, self.external)
            if (record := place.with_suffix(".json")).exists():
                return {**json.loads(record.read_text("utf-8")), "resumed": True}
            with open_workspace(place) as workspace:
                workspace.begin(place.name, overwrite=True)
                scores = [
                    CrossValidation(
                        lang,
                        corpus,
                        recipe,
                        workspace,
                        device=self.device,
                        cache=place.parent / "cache",
                        shares_cache=True,
                        external=self.external,
                        ray=None,
                    ).score()
                    for lang, corpus in self.corpora.items()
                ]
        except IrostereoError as error:
            return {"problem": str(error)}
        result = {
            "score": float(np.mean([part.ensemble.overall for part in scores])),
            "auc": float(np.mean([part.auc for part in scores])),
        }
        write_text(record, json.dumps({**result, "settings": settings}))
        shutil.rmtree(place)
        return result

    def _with_ray(self, space: Space, trials: int) -> list[Trial]:
        found: dict[str, Trial] = {}
        started, finished = time.monotonic(), []

        def report(settings: dict[str, Any], result: dict[str, Any]) -> None:
            finished.append(result.get("resumed", False))
            title = f"trial {len(finished)} of {trials} ({describe_settings(settings)})"
            if "problem" in result:
                log.warning("%s: %s", title, result["problem"])
                return
            found[fingerprint(settings)] = Trial(settings, result["score"], result["auc"])
            pace = (time.monotonic() - started) / max(1, finished.count(False))
            left = (
                "done before"
                if finished[-1]
                else f"about {duration(pace * (trials - len(finished)))} left"
            )
            log.info("%s: %.4f; %s", title, result["score"], left)

        # Ray Tune prints a banner at every verbosity.
        with local_ray() as scratch, redirect_stdout(io.StringIO()):
            import ray
            from ray import tune
            from ray.tune.search import BasicVariantGenerator

            class Reporter(tune.Callback):
                def on_trial_result(
                    self, iteration: int, trials: Any, trial: Any, result: Any, **info: Any
                ) -> None:
                    report(trial.config, result)

                def on_trial_error(
                    self, iteration: int, trials: Any, trial: Any, **info: Any
                ) -> None:
                    report(
                        trial.config, {"problem": str(trial.get_error()).strip().splitlines()[-1]}
                    )

            def domain(values: Range | list[Any]) -> Any:
                if not isinstance(values, Range):
                    return tune.choice(values)
                return (tune.loguniform if values.logarithmic else tune.uniform)(
                    values.low, values.high
                )

            def trainable(settings: dict[str, Any], search: Search) -> dict[str, Any]:
                return search.trial(settings)

            # One trial for each GPU, or one at a time with every core.
            available = ray.cluster_resources()
            gpus = 0 if self.device == "cpu" else int(available.get("GPU", 0))
            resources = {"cpu": max(1, available["CPU"] // max(gpus, 1)), "gpu": min(gpus, 1)}
            tune.Tuner(
                tune.with_resources(tune.with_parameters(trainable, search=self), resources),
                param_space={key: domain(values) for key, values in space.items()},
                tune_config=tune.TuneConfig(
                    search_alg=BasicVariantGenerator(random_state=self.recipe.seed),
                    num_samples=trials,
                    reuse_actors=True,
                ),
                run_config=tune.RunConfig(
                    storage_path=str(scratch), verbose=0, callbacks=[Reporter()]
                ),
            ).fit()
        if len(finished) < trials:
            # Ray Tune turns Ctrl-C into a normal return.
            raise KeyboardInterrupt
        return list(found.values())


def describe_settings(settings: Mapping[str, Any]) -> str:
    shown = {
        key: f"{value:.3g}" if isinstance(value, float) else toml_value(value)
        for key, value in settings.items()
    }
    return ", ".join(f"{key}={value}" for key, value in shown.items())
