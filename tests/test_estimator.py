import gc
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from irostereo import IrostereoError
from irostereo.estimator import AuthorProfiler
from irostereo.systems.linear.ngram import NgramSystem
from irostereo.systems.transformer.documents import Reader
from tests import planted


def examples(dataset):
    authors = pd.DataFrame(planted.rows_of(dataset)).groupby("author")
    return authors["text"].agg(list), authors["label"].first()


@pytest.mark.parametrize("recipe", ["ngram", "svm", "compact", "paper", "cnn", "invariant"])
def test_a_fit_learns_and_survives_a_pickle(recipe, dataset, unseen, encoder):
    model = AuthorProfiler(recipe, planted.toy(recipe, encoder)).fit(*examples(dataset))
    timelines, labels = examples(unseen)
    probabilities, pickled = model.predict_proba(timelines), pickle.dumps(model)
    assert model.score(timelines, labels) == 1
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    del model
    gc.collect()
    assert pickle.loads(pickled).predict_proba(timelines[::-1])[::-1] == pytest.approx(
        probabilities
    )


def test_a_fit_trains_once_on_every_author(monkeypatch, dataset):
    sizes, fit = [], NgramSystem.fit

    def counting(self, slot, split, advance):
        sizes.append(len(split.train.authors))
        return fit(self, slot, split, advance)

    monkeypatch.setattr(NgramSystem, "fit", counting)
    AuthorProfiler("ngram").fit(*examples(dataset))
    assert sizes == [24]


@pytest.mark.parametrize(
    "classes", [[-1, 1], [True, False], ["nan", "NaN"], list(range(12, 0, -1))]
)
def test_labels_come_back_as_they_were_given(classes):
    words = [f"{letter * 5} {letter * 3}" for letter in "abcdefghijkl"]
    timelines = [[words[at], f"and {copy}"] for at in range(len(classes)) for copy in range(4)]
    labels = np.repeat(classes, 4)
    model = AuthorProfiler("ngram").fit(timelines, labels)
    assert model.classes_.tolist() == sorted(classes)
    assert model.predict(timelines).tolist() == labels.tolist()


def test_a_pipeline_is_cross_validated_in_other_processes(dataset):
    pipeline = make_pipeline(FunctionTransformer(list), AuthorProfiler("ngram"))
    scores = cross_val_score(pipeline, *examples(dataset), cv=2, scoring="roc_auc", n_jobs=2)
    assert scores.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("recipe", "key", "owner", "method"),
    [("ngram", "c", NgramSystem, "_read"), ("compact", "label_smoothing", Reader, "run")],
)
def test_a_search_encodes_each_timeline_once(
    recipe, key, owner, method, monkeypatch, dataset, encoder
):
    timelines, labels = examples(dataset)
    calls, original = Counter(), getattr(owner, method)

    def counting(self, *arguments, **options):
        if recipe == "compact":
            calls[arguments[1].values.numpy().tobytes()] += 1
        elif list(arguments[0]) in timelines.tolist():
            calls[arguments[0]] += 1
        return original(self, *arguments, **options)

    monkeypatch.setattr(owner, method, counting)
    settings = planted.toy(recipe, encoder) | ({"members": {"ce": 1}} if owner is Reader else {})
    grid = {f"settings__{key}": np.array([0.1, 0.3])}
    search = GridSearchCV(AuthorProfiler(recipe, settings), grid, cv=2).fit(timelines, labels)
    assert list(calls.values()) == [1] * 24
    fresh = AuthorProfiler(recipe, settings | {key: search.best_params_[f"settings__{key}"]})
    assert search.predict_proba(timelines) == pytest.approx(
        fresh.fit(timelines, labels).predict_proba(timelines), abs=1e-3
    )
    assert key not in settings


def test_other_counting_settings_do_not_meet_in_the_cache(dataset, tmp_path):
    timelines, labels = examples(dataset)
    for settings in ({}, {"char_ngrams": [2, 2]}, {"term_frequency": "count"}):
        cached, plain = (
            AuthorProfiler("ngram", settings, cache=cache).fit(timelines, labels)
            for cache in (tmp_path, None)
        )
        assert np.array_equal(cached.predict_proba(timelines), plain.predict_proba(timelines))


def test_the_shared_cache_goes_with_the_last_clone(dataset):
    fitted = clone(AuthorProfiler("ngram")).fit(*examples(dataset))
    folder = fitted._cache_folder()
    assert any(folder.iterdir())
    assert pickle.loads(pickle.dumps(fitted))._cache_folder() is None
    del fitted
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_tags_renamed",
        "valid_tag_types",
        "estimator_repr",
        "no_attributes_set_in_init",
        "do_not_raise_errors_in_init_or_set_params",
        "mixin_order",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimators_unfitted",
    ],
)
def test_the_checks_that_need_no_numeric_input(check):
    assert is_classifier(AuthorProfiler())
    getattr(estimator_checks, f"check_{check}")("AuthorProfiler", AuthorProfiler("ngram"))


@pytest.mark.parametrize(
    ("timelines", "labels", "error", "message"),
    [
        ([["a"], ["b"]], ["I"], ValueError, "inconsistent numbers"),
        ([["a"], ["b"]], ["I", "I"], ValueError, "1 class"),
        ([["a"], ["b"]], [0.5, 0.7], ValueError, "continuous"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), [0, 1], ValueError, "list of timelines"),
        ([["a"], []], [0, 1], IrostereoError, "author '1': no tweets"),
        ([[1.5], [2.5]], [0, 1], IrostereoError, "list of strings"),
    ],
)
def test_bad_input_leaves_it_unfitted(timelines, labels, error, message):
    model = AuthorProfiler("ngram")
    with pytest.raises(error, match=message):
        model.fit(timelines, labels)
    with pytest.raises(NotFittedError):
        model.predict([["a"]])
