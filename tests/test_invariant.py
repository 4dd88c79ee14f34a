import shutil

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import irostereo
from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.fitting import Fitter
from irostereo.classical.shift_mask import invariant_features, single_feature_aucs
from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author
from irostereo.data.task import Task
from irostereo.errors import DataError
from irostereo.systems.invariant import tokens
from irostereo.systems.invariant.settings import WordVectors
from irostereo.systems.invariant.tokens import hashed
from irostereo.systems.invariant.word_vectors import word_table
from irostereo.training.shift import shift_auc
from tests import planted

TWEET = "@ann WOW, so Nice 4 año!! 😂 #fun https://t.co/x"


def test_the_three_views_of_a_tweet():
    assert tokens.words(TWEET) == ["ann", "wow", "so", "nice", "4", "año", "fun", "url"]
    assert (
        " ".join(tokens.shapes(TWEET))
        == "mention uppercase_w , lowercase_w mixed_w number lowercase_w ! ! 😂 hashtag url"
    )
    assert tokens.characters(TWEET) == "@ann WOW, so Nice 4 ao!! 😂 #fun #URL#"


@pytest.mark.parametrize("rows", [14, 301])
def test_a_regrown_forest_equals_a_new_one_for_each_feature(rows):
    rng = np.random.default_rng(rows)
    is_second = np.arange(rows) % 3 == 0
    features = np.maximum(rng.normal(size=(rows, 6)) + np.outer(is_second, np.arange(6) / 3), 0)
    features[:, 0] = 0
    fit = stratified_parts(is_second, 2, 7) == 0
    expected = []
    for column in features.T[:, :, None]:
        forest = RandomForestClassifier(10, min_samples_leaf=0.05, random_state=7)
        guesses = forest.fit(column[fit], is_second[fit]).predict_proba(column[~fit])
        expected.append(roc_auc_score(is_second[~fit], guesses[:, 1]))
    assert single_feature_aucs(features, is_second, 7) == pytest.approx(expected)


def test_masking_removes_planted_features_and_raises_accuracy_on_the_shifted_set():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    first, second = (rng.normal(size=(600, 30)) + 0.5 * truth[:, None] for _ in range(2))
    # Five features all but give the class away in training, and say "1" for everyone afterwards.
    first[:, :5] += 3 * truth[:, None]
    second[:, :5] += 4
    aside = np.concatenate([first[:200], second[:200]])
    kept = invariant_features(aside, np.arange(400) >= 200, threshold=0.65, seed=0)
    assert kept.tolist() == list(range(5, 30))

    def accuracy(columns):
        task = Task(columns=("type",), classes=(("a",), ("b",)), measure="accuracy")
        svm = Fitter(first[:, columns], truth, task, 0).rbf_svm(c=0.1, gamma=0.01)
        return np.mean(
            class_probabilities(svm, second[200:, columns]).argmax(axis=1) == truth[200:]
        )

    assert accuracy(np.arange(30)) < 0.6
    assert accuracy(kept) > 0.85


def test_the_nine_cells_share_their_stages(trained):
    model = irostereo.load(trained("invariant-grid"))
    assert len(model.manifest.languages["en"].scores.members) == 9
    networks = [name for name in model.manifest.files if "fold0" in name and "network" in name]
    assert len(networks) == 3 + 3 + 3
    alone = irostereo.load(trained("invariant")).manifest.files
    assert alone.items() <= model.manifest.files.items()


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.txt", "vectors.bin.gz"])
def test_the_model_does_not_need_the_word2vec_file_again(name, dataset, unseen, encoder, tmp_path):
    words = [word.title() for word in planted.SIGNALS] + planted.FILLER
    vectors = pytest.importorskip("gensim.models").KeyedVectors(8)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))
    vectors.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    settings = {
        **planted.toy("invariant", encoder),
        "members": {"w2v-bue": 1},
        "word_vectors.file": tmp_path / name,
    }
    irostereo.train(dataset, tmp_path / "m", recipe="invariant", settings=settings)
    (tmp_path / name).unlink()
    answers = {answer.id: answer.label for answer in irostereo.load(tmp_path / "m").predict(unseen)}
    assert answers == planted.truth_of(unseen)


def test_a_file_that_is_not_word2vec(dataset, tmp_path):
    (tmp_path / "notes.txt").write_text("not vectors at all")
    with pytest.raises(DataError, match=r"notes\.txt: not a word2vec file"):
        irostereo.train(
            dataset,
            tmp_path / "m",
            recipe="invariant",
            settings={"word_vectors.file": tmp_path / "notes.txt"},
        )


@pytest.mark.parametrize("option", ["adapt", "dev"])
def test_the_second_distribution_may_be_unlabelled(
    option, trained, dataset, unseen, encoder, tmp_path
):
    other = shutil.copytree(unseen, tmp_path / "other", ignore=shutil.ignore_patterns("truth.txt"))
    settings = planted.toy("invariant", encoder)
    manifest = irostereo.train(
        dataset, tmp_path / "m", recipe="invariant", settings=settings, **{option: other}
    ).manifest
    assert (manifest.languages["en"].adapted_to, manifest.languages["en"].scores.validation) == (
        "other",
        "out_of_fold",
    )
    changed = {
        name
        for name, digest in irostereo.load(trained("invariant")).manifest.files.items()
        if manifest.files[name] != digest
    }
    assert changed
    assert all("due" in name or "masked" in name for name in changed)


def test_shift_auc_tells_a_shift_from_none():
    rng = np.random.default_rng(0)

    def authors(*extra):
        return [
            Author("a", "en", (" ".join([*rng.choice(planted.FILLER, 30), *extra]),))
            for _ in range(100)
        ]

    assert shift_auc(authors(), authors("launch"), 0) > 0.95
    assert shift_auc(authors(), authors(), 0) == pytest.approx(0.5, abs=0.15)


def test_trained_vectors_leave_out_a_word_that_one_author_alone_uses():
    pytest.importorskip("gensim")
    timelines = [["rain secret secret secret"] * 3, ["rain table"] * 3, ["table"] * 3]
    vocabulary, _ = word_table(WordVectors(size=4, epochs=1), timelines, seed=0)
    assert set(vocabulary) == set(hashed(["rain", "table"]))
