"""Our arrays against the scikit-learn objects that they stand in for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from irostereo.classical.calibration import softmax
from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.fitting import _SVM_GRID, Fitter, export_forest, export_linear, export_svm
from irostereo.classical.svd import Projection
from irostereo.classical.tfidf import Tfidf
from irostereo.classical.vocabularies import Products, Vocabularies
from irostereo.data.task import Task
from irostereo.store import read_arrays, write_arrays
from irostereo.text import ngrams
from tests import planted


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["lr", "rf", "linear", "rbf"])
def test_a_saved_classifier_gives_the_same_probabilities(kind, classes, tmp_path):
    rng = np.random.default_rng(0)
    rows, new, truth = rng.normal(size=(60, 5)), rng.normal(size=(20, 5)), np.arange(60) % classes
    if kind in ("lr", "rf"):
        fitted = (LogisticRegression() if kind == "lr" else RandomForestClassifier(10)).fit(
            rows, truth
        )
        arrays, expected = (
            (export_linear if kind == "lr" else export_forest)(fitted),
            fitted.predict_proba(new),
        )
    else:
        fitted = OneVsRestClassifier(SVC(kernel=kind, gamma=0.3)).fit(rows, truth)
        margins = fitted.decision_function(new)
        margins = np.c_[np.zeros(20), margins] if classes == 2 else margins
        arrays, expected = export_svm(fitted, rows, 2), softmax(margins / 2)
    write_arrays(tmp_path / "model", arrays)
    assert class_probabilities(read_arrays(tmp_path / "model"), new) == pytest.approx(expected)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_svm_search_picks_what_a_plain_grid_search_does(kernel):
    rows = np.random.default_rng(1).normal(size=(90, 3))
    signal = rows.sum(axis=1) if kernel == "linear" else np.square(rows).sum(axis=1) - 2.4
    truth = (signal > 0).astype(int)
    inner = StratifiedKFold(4, shuffle=True, random_state=0)
    plain = GridSearchCV(SVC(), _SVM_GRID, cv=inner).fit(rows, truth).best_estimator_
    assert plain.kernel == kernel
    task = Task(columns=("type",), classes=(("a",), ("b",)), measure="accuracy")
    shares = class_probabilities(Fitter(rows, truth, task, 0).searched_svm(), rows)
    # The temperature scales the margins, and changes nothing else.
    margins, expected = np.log(shares[:, 1] / shares[:, 0]), plain.decision_function(rows)
    assert margins / margins.std() == pytest.approx(expected / expected.std(), abs=1e-4)


def test_tfidf_equals_scikit_learns():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(planted.FILLER, 15)) for _ in range(12)]
    counts = [ngrams.count(ngrams.ngrams(ngrams.words([text]), 1, 3)) for text in texts]
    ours = Tfidf.fit(counts[:8], 2, "all").matrix(counts).toarray()
    theirs = TfidfVectorizer(ngram_range=(1, 3), min_df=2).fit(texts[:8]).transform(texts).toarray()
    assert ours.shape == theirs.shape
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=1e-3)


def test_projection_equals_truncated_svd():
    matrix = sparse.random_array((21, 300), density=0.2, rng=0, format="csr")
    projection, reduced = Projection.fit(matrix[:20], 5)
    svd = TruncatedSVD(5, algorithm="arpack").fit(matrix[:20])
    new = matrix[20:]
    assert np.abs(reduced) == pytest.approx(np.abs(svd.transform(matrix[:20])), abs=1e-5)
    projected = Projection.from_arrays(projection.to_arrays()).project(new.indices, new.data)
    assert np.abs(projected) == pytest.approx(np.abs(svd.transform(new)[0]), abs=1e-5)
    assert Projection.fit(matrix[:20], 1000)[1].shape == (20, 20)


@given(
    st.lists(
        st.lists(
            st.sampled_from([0, 1, 5, 2**14, 2**14 + 1, 2**31, 2**32 - 2, 2**32 - 1]),
            min_size=1,
            max_size=9,
        ),
        min_size=2,
        max_size=5,
    )
)
def test_one_look_up_for_all_folds_equals_one_for_each(documents):
    asked, *others = (ngrams.count(ngrams.Symbols(np.array(codes), None)) for codes in documents)
    each = [Tfidf.fit([counts], 1, "all") for counts in others]
    for together, tfidf in zip(Vocabularies(each).vectors(asked), each, strict=True):
        alone = tfidf.vector(asked)
        assert together.columns.tolist() == alone.columns.tolist()
        assert together.values.tolist() == alone.values.tolist()
        assert asked.hashes[together.known].tolist() == asked.hashes[alone.known].tolist()
    weights = [np.random.default_rng(0).normal(size=(len(tfidf.hashes), 2)) for tfidf in each]
    products = Products(Vocabularies(each), weights)(asked)
    for margins, tfidf, own in zip(products, each, weights, strict=True):
        columns, values, _ = tfidf.vector(asked)
        assert margins == pytest.approx(values @ own[columns], abs=1e-5)
