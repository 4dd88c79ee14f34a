"""One set of members, trained on all the authors, for callers that do their own validation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from irostereo.data.authors import Author
from irostereo.data.task import infer_task
from irostereo.ensemble.members import Ensemble
from irostereo.ensemble.prediction import Timeline, vote_shares
from irostereo.ensemble.voting import choose_members, member_weights
from irostereo.errors import RecipeError
from irostereo.progress import Progress
from irostereo.recipes.schema import Recipe
from irostereo.saved.manifest import Members
from irostereo.saved.temporary import TemporaryFolder
from irostereo.saved.workspace import Workspace
from irostereo.store import Array
from irostereo.systems.base import Context
from irostereo.training.corpus import Corpus, assumed_language
from irostereo.training.cross_validation import CrossValidation
from irostereo.training.folds import ALWAYS_TRAINS


class SingleFit:
    """Trained members, whose files last as long as this does."""

    def __init__(self, files: TemporaryFolder, lang: str, members: Members, device: str) -> None:
        self._files = files
        self._lang = lang
        self._members = members
        self._device = device
        self._loaded: dict[Path | None, Ensemble] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return SingleFit, (self._files, self._lang, self._members, self._device)

    def probabilities(self, authors: Sequence[Author], cache: Path | None) -> Array:
        """[authors, classes]."""
        part = self._members
        weights = choose_members(member_weights(part.recipe), None)
        read = [Timeline.read(author, part).for_members(part) for author in authors]
        outputs = self._ensemble(cache).probabilities(read, weights, [0], Progress("predicting"))
        return np.stack([vote_shares(author, weights, "soft") for author in outputs])

    def _ensemble(self, cache: Path | None) -> Ensemble:
        if cache not in self._loaded:
            part, folder = self._members, Workspace(self._files.path).model / self._lang
            context = Context("predict", folder, part.task, part.recipe.seed, self._device)
            context = replace(context, cache=cache, shares_cache=bool(cache))
            self._loaded = {cache: Ensemble(part.recipe, context, part.systems)}
        return self._loaded[cache]


def fit_once(
    authors: Sequence[Author], truth: Array, recipe: Recipe, device: str, cache: Path | None
) -> SingleFit:
    """`truth` numbers the classes from 0, and so do the probabilities."""
    if recipe.planting:
        raise RecipeError(f"{recipe.name} learns from single labelled texts, so it needs `train`")
    names = [(f"{number:0{len(str(truth.max()))}}",) for number in truth]
    task = infer_task(names, ("type",), recipe.measure, "y")
    corpus = Corpus.as_read(task, authors, truth, np.full(len(truth), ALWAYS_TRAINS), recipe)
    files, scratch, lang = TemporaryFolder(), TemporaryFolder(), assumed_language(authors)
    workspace = Workspace(files.path)
    workspace.begin("single fit", overwrite=False)
    members = CrossValidation(
        lang,
        corpus,
        recipe,
        workspace,
        device=device,
        cache=cache or scratch.path,
        shares_cache=bool(cache),
        external=None,
        ray=None,
    ).fit()
    return SingleFit(files, lang, members, device)
