import csv
import io
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.evaluation.tweet_words import WordTally
from irostereo.text import ngrams
from irostereo.text.habits import HABIT_NAMES, habits
from tests import planted


@pytest.fixture
def cues(run):
    def explain(model, dataset, *words):
        result = run("explain", "-m", model, "-i", dataset, "--format", "csv", *words)
        assert result.exit_code == 0, result.stderr
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return explain


def first(rows, kind):
    return {row["class"]: row["cue"] for row in reversed(rows) if row["kind"].startswith(kind)}


@pytest.mark.parametrize("recipe", ["ngram", "svm", "rf", "compact", "cnn", "invariant", "irony"])
def test_the_planted_words_come_first(recipe, cues, trained, unseen):
    classes = irostereo.load(trained(recipe)).manifest.languages["en"].task.class_names
    words = first(cues(trained(recipe), unseen), "words")
    assert [words[name] for name in classes] == planted.SIGNALS[:2]


def test_each_of_three_classes_has_its_own_words(cues, tmp_path):
    dataset = planted.write_dataset(tmp_path / "in", 24, 0, labels="abc")
    irostereo.train(dataset, tmp_path / "m", recipe="ngram", settings={"folds": 2})
    rows = cues(tmp_path / "m", dataset, "--top", "2")
    assert first(rows, "words") == dict(zip("abc", planted.SIGNALS, strict=True))
    assert len(rows) <= 3 * 3 * 2
    for name, signal in zip("abc", planted.SIGNALS, strict=True):
        assert first(rows, "characters")[name].strip("␣") in signal


def test_a_planted_habit_is_named(cues, tmp_path):
    rng = random.Random(0)
    rows = [
        (f"a{at}", tweet.replace(" ", "\n", 1) if at % 2 else tweet, "ab"[at % 2])
        for at in range(24)
        for tweet in planted.timeline(rng, "rain")
    ]
    dataset = planted.write_table(tmp_path / "in.csv", "author,text,label", rows)
    irostereo.train(dataset, tmp_path / "m", recipe="ngram", settings={"folds": 2})
    assert (
        first(cues(tmp_path / "m", dataset), "habits")["b"] == "share of tweets with a line break"
    )


@pytest.mark.parametrize(
    ("tweet", "kind"),
    [
        ("RT Hi", "that are retweets"),
        ("@you Hi", "that are replies"),
        ("hi", "that start in lower case"),
        ("Hi https://a.b/c", "with a link"),
        ("Hi #tag", "with a hashtag"),
        ("Hi @you", "with a mention"),
        ("Hi", "in plain ASCII"),
    ],
)
def test_each_habit_has_the_right_name(tweet, kind):
    counted = [ngrams.count(ngrams.words(["a b b"])), ngrams.count(ngrams.words(["a " * 99]))]
    named = dict(zip(HABIT_NAMES, habits([tweet, "É"], counted), strict=True))
    assert named[f"share of tweets {kind}"] == 0.5
    assert named["share of word n-grams used 2 or 3 times"] == 0.5
    assert named["share of character n-grams used 64 times or more"] == 1


def test_only_the_members_asked_for_are_explained(cues):
    old = planted.ROOT / "tests" / "models" / "format-1"
    rows = cues(old, planted.SAMPLE, "--members", "svm,rf", "--min-authors", "3")
    assert {row["system"] for row in rows} == {"svm", "rf"}
    assert min(int(row["authors"]) for row in rows) == 3


def test_an_unusable_author_is_named_and_one_author_is_too_few(run, trained, unseen, tmp_path):
    dataset = shutil.copytree(unseen, tmp_path / "in")
    (dataset / "en" / "broken.xml").write_text("<author")
    result = run("explain", "-m", trained("ngram"), "-i", dataset)
    assert result.exit_code == 1 and "broken.xml" in result.stderr and "obviously" in result.stdout
    alone = planted.write_table(tmp_path / "a.csv", "author,text", [("a", "rain obviously")])
    result = run("explain", "-m", trained("ngram"), "-i", alone, "--min-authors", "1")
    assert result.exit_code == 2 and "give more authors" in result.stderr


@given(st.lists(st.text("ab É😀.\n", max_size=8), min_size=1, max_size=4))
def test_every_n_gram_is_spelt_as_text_that_has_its_hash(texts):
    wanted = np.unique(ngrams.ngrams(ngrams.words(texts), 1, 3).codes)
    spelt = ngrams.spell(texts, "words", 1, 3, wanted)
    assert sorted(spelt) == wanted.tolist()
    for code, text in spelt.items():
        size = len(text.split())
        assert ngrams.ngrams(ngrams.words([text]), size, size).codes.tolist() == [code]
    wanted = np.unique(ngrams.ngrams(ngrams.characters(texts), 2, 4).codes)[::2]
    spelt = ngrams.spell(texts, "characters", 2, 4, wanted)
    assert sorted(spelt) == wanted.tolist()
    for code, text in spelt.items():
        symbols = ngrams.characters([text.strip("⟦⟧").replace("␣", " ")])
        assert code in ngrams.ngrams(symbols, len(text), len(text)).codes


def test_a_words_effect_is_its_correlation_with_the_score_however_much_an_author_writes():
    rng, tally = np.random.default_rng(0), WordTally(2)
    tweets = [f"always {word}" for word in rng.choice(["#Tag", "don't", "#USER#"], 30)]
    scores = rng.normal(size=(30, 2))
    for start, repeats in ((0, 1), (10, 7), (20, 2)):
        part = slice(start, start + 10)
        tally.add(tweets[part] * repeats, np.tile(scores[part], (repeats, 1)))
    found = tally.cues()
    effects = dict(zip(found.texts, found.effects[:, 1], strict=True))
    assert effects.pop("always") == 0
    assert effects == pytest.approx(
        {
            name: np.corrcoef([word in tweet for tweet in tweets], scores @ [-1, 1])[0, 1]
            for name, word in (("#tag", "#Tag"), ("don't", "don't"), ("#USER#", "#USER#"))
        }
    )
