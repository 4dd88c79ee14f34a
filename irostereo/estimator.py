"""`AuthorProfiler`: any recipe as a scikit-learn classifier."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from irostereo.api import PathLike, checked_device, checked_recipe
from irostereo.data.authors import Author
from irostereo.data.datasets import open_dataset
from irostereo.saved.temporary import TemporaryFolder
from irostereo.store import Array
from irostereo.training.single_fit import fit_once

Timelines = Iterable[Iterable[str] | str]

_SETTING = "settings__"


class AuthorProfiler(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier over timelines, each a list of tweets.

    `fit` trains the recipe's members once, on all the timelines. `settings` overrides the recipe's
    keys, and a search can vary one as `settings__KEY`. Clones share what they have encoded, in
    the folder `cache` or else in a temporary one.
    """

    _clones_cache: TemporaryFolder | Path | None = None

    def __init__(
        self,
        recipe: PathLike = "auto",
        settings: Mapping[str, Any] | None = None,
        *,
        device: str = "auto",
        cache: PathLike | None = None,
    ) -> None:
        self.recipe = recipe
        self.settings = settings
        self.device = device
        self.cache = cache

    def fit(self, X: Timelines, y: Any) -> Self:
        recipe, device = checked_recipe(self.recipe, self.settings), checked_device(self.device)
        authors, y = _authors(X), column_or_1d(y, warn=True)
        check_consistent_length(authors, y)
        check_classification_targets(y)
        classes, truth = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"two classes are needed, but y has {len(classes)} class")
        self.members_ = fit_once(authors, truth, recipe, device, self._cache_folder())
        self.classes_ = classes
        return self

    def predict_proba(self, X: Timelines) -> Array:
        """The members' soft vote. No authors are held out to calibrate it."""
        check_is_fitted(self)
        return self.members_.probabilities(_authors(X), self._cache_folder())

    def predict(self, X: Timelines) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def set_params(self, **params: Any) -> Self:
        keys = [name for name in params if name.startswith(_SETTING)]
        changes = {name.removeprefix(_SETTING): params.pop(name) for name in keys}
        super().set_params(**params)
        if changes:
            self.settings = {**(self.settings or {}), **changes}
        return self

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        clone._clones_cache = self._clones_cache = self._clones_cache or TemporaryFolder()
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, two_d_array=False, string=True)
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A clone on its way to a worker takes the cache's path along, and a fitted one nothing."""
        state = dict(super().__getstate__())
        shared = state.pop("_clones_cache", None)
        if shared and not hasattr(self, "classes_"):
            state["_clones_cache"] = shared.path if isinstance(shared, TemporaryFolder) else shared
        return state

    def _cache_folder(self) -> Path | None:
        if self.cache is not None:
            return Path(os.fspath(self.cache))
        shared = self._clones_cache
        path = shared.path if isinstance(shared, TemporaryFolder) else shared
        return path if path and path.is_dir() else None


def _authors(timelines: Timelines) -> list[Author]:
    # Going through these would give characters, ids or the names of columns.
    if isinstance(timelines, str | Mapping) or hasattr(timelines, "columns"):
        raise ValueError(
            f"X must be a list of timelines, each a list of tweets, not {type(timelines).__name__}"
        )
    by_place = {
        str(at): [tweets] if isinstance(tweets, str) else tweets
        for at, tweets in enumerate(timelines)
    }
    if not by_place:
        raise ValueError("X has no timelines")
    return [entry.read() for entry in open_dataset(by_place)[0].entries]
