import numpy as np
import pytest

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.errors import DataError
from tests import planted


@pytest.mark.parametrize(
    "recipe", ["ngram", "svm", "compact", "paper", "irony", "cnn", "invariant"]
)
def test_an_authors_nearest_neighbour_has_its_class(recipe, trained, unseen):
    model = irostereo.load(trained(recipe))
    vectors, truth = model.embed(unseen), planted.truth_of(unseen)
    labels = np.array([truth[answer.id] for answer in model.predict(unseen)])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(12), abs=1e-5)
    nearest = (vectors @ vectors.T - 2 * np.eye(12)).argmax(axis=1)
    assert labels[nearest].tolist() == labels.tolist()
    last = open_dataset(unseen)[0].entries[-1].read().tweets
    again = model.embed({"wordless": ["…"], "retweets": ["RT @a: b"], "last": last})
    assert np.isfinite(again).all()
    assert again[2] == pytest.approx(vectors[-1], abs=1e-5)


def test_languages_are_not_mixed_and_no_author_is_dropped(tmp_path):
    for lang in ("en", "es"):
        planted.write_dataset(tmp_path, 8, 1, lang=lang)
    model = irostereo.train(tmp_path, recipe="ngram", settings={"folds": 2})
    assert model.embed(tmp_path / "es").shape == (8, 512)
    with pytest.raises(DataError, match="embed en, es apart"):
        model.embed(tmp_path)
    with pytest.raises(DataError, match="no tweets"):
        model.embed({"a": ["rain"], "b": []}, lang="en")
