"""The irony recipe at toy size. tests/test_default.py has the shipped model."""

import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.errors import DataError, ModelError, RecipeError
from irostereo.recipes.loader import load_recipe
from irostereo.systems.irony.link import Link
from irostereo.systems.irony.network import length_blind_weights
from irostereo.text.neutral import neutral
from irostereo.training.sources import load_training_data
from tests import planted


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("tweet", "expected"),
    [
        ("@Bo GREAT news. #sarcasm https://example.org/a", "great news"),
        ("@USER It ’ s fine , really . <URL>", "it's fine, really"),
        ("#USER# fish &amp; chips #HASHTAG# #Not", "fish & chips"),
        ("Sure thing /s", "sure thing"),
        ("so calm 🫠 #nothing…", "so calm :melting face: #nothing..."),
        ("&#xD800;", "\ufffd"),
    ],
)
def test_nothing_gives_a_source_away(tweet, expected):
    assert neutral(tweet) == expected


@given(st.lists(st.integers(3, 60), min_size=1, max_size=40))
def test_weighted_classes_are_even_at_every_length(lengths):
    """Short texts are ironic three times as often, which the weights must cancel."""
    rows = [(length, ironic) for length in lengths for ironic in (0, 1, length < 20, length < 20)]
    lengths, ironic = np.array(rows).T
    weights = length_blind_weights(lengths, ironic)
    assert weights @ ironic == pytest.approx(len(rows) / 2)
    shortest = lengths < np.quantile(lengths, 0.1)
    assert weights[shortest] @ ironic[shortest] == pytest.approx(shortest.sum() / 2)


def test_the_threshold_bounds_false_alarms_and_few_tweets_prove_little():
    rng = np.random.default_rng(0)
    is_ironic = np.arange(400) % 2 == 1
    timelines = [np.full(50, rng.normal(0.5 if ironic else 0.3, 0.06)) for ironic in is_ironic]
    link = Link.fit(timelines, is_ironic, false_alarms=0.1, prior_tweets=3)
    called = np.array([link.probability(scores) > 0.5 for scores in timelines])
    assert called[~is_ironic].mean() == pytest.approx(0.1, abs=0.005)
    assert link.probability(np.array([0.5])) < 0.5 < link.probability(np.full(50, 0.5))


def test_what_judges_the_model_never_tunes_it(inputs, encoder):
    recipe = load_recipe("irony", planted.toy("irony", encoder))
    corpora, texts = load_training_data(**inputs("irony"), recipe=recipe)
    corpus = corpora["en"]
    judged = {tweet for author in corpus.data.authors for tweet in author.tweets}
    assert texts.background
    assert not judged & {*texts.background, *(text for text, _ in texts.train)}
    train, held_out = (
        {tweet for author in part.authors for tweet in author.tweets if "obviously" in tweet}
        for part in (corpus.split(0).train, corpus.split(0).held_out)
    )
    assert train
    assert not train & held_out
    hosts = {
        (author.id.split()[0], fold)
        for author, fold in zip(corpus.data.authors, corpus.fold_of, strict=True)
    }
    assert len(hosts) == len(corpus.data.authors) / 2


def test_wrong_inputs_are_explained(inputs, dataset, tmp_path):
    given = inputs("irony")
    with pytest.raises(RecipeError, match="--external"):
        irostereo.train(given["dataset"], tmp_path / "model", recipe="irony")
    with pytest.raises(DataError, match="has labels"):
        irostereo.train(dataset, tmp_path / "model", recipe="irony", external=given["external"])
    with pytest.raises(DataError, match="at least 20 tweets"):
        irostereo.train(**given, output=tmp_path / "model", recipe="irony")


def test_retweets_repeats_and_order_change_nothing(trained):
    rng = random.Random(1)
    own = planted.timeline(rng, "thanks")
    noisy = [*own[::-1], own[0].upper(), *["RT @other: obviously obviously"] * 9, "#URL#"]
    plain, other = irostereo.load(trained("irony")).predict({"a": own, "b": noisy}, lang="en")
    assert (plain.probabilities, plain.statistics) == (other.probabilities, other.statistics)


def test_the_share_and_the_evidence_follow_the_tweet_scores(run, trained, tmp_path):
    rng = random.Random(1)
    ironic, sincere = planted.timeline(rng, "obviously", 3), planted.timeline(rng, "thanks", 9)
    tweets = [*ironic, *sincere[:-1], f"={sincere[-1]}"]
    table = planted.write_table(
        tmp_path / "in.csv", "author,text,lang", [("a", text, "en") for text in tweets]
    )
    options = ["--scores", tmp_path / "authors.csv", "--tweet-scores", tmp_path / "tweets.csv"]
    assert (
        run(
            "predict", "-i", table, "-o", tmp_path / "out", "-m", trained("irony"), *options
        ).exit_code
        == 0
    )
    rows = read_rows(tmp_path / "tweets.csv")
    assert list(rows[0]) == ["id", "text", "p_I", "p_NI"]
    assert [row["text"] for row in rows] == [*tweets[:-1], f"'{tweets[-1]}"]
    assert [row["text"] for row in rows if float(row["p_I"]) > 0.5] == ironic
    share = float(read_rows(tmp_path / "authors.csv")[0]["ironic_share"])
    assert share == pytest.approx(3 / len(set(map(neutral, tweets))), abs=1e-4)
    (answer,) = irostereo.load(trained("irony")).predict(table, explain=True)
    assert set((answer.tweets_for if answer.label == "I" else answer.tweets_against)[:3]) == set(
        ironic
    )


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_the_ensembles_score_single_tweets_too(recipe, trained):
    tweets = ["rain obviously table obviously", "thanks green thanks music"]
    (answer,) = irostereo.load(trained(recipe)).predict({"a": tweets}, lang="en", tweet_scores=True)
    (first, ironic), (second, sincere) = answer.tweet_scores
    assert [first, second] == tweets
    assert ironic["I"] > sincere["I"]


def test_a_model_without_tweet_scores_says_so():
    with pytest.raises(RecipeError, match="single tweets"):
        irostereo.load("ngram").predict({"a": ["hello"]}, tweet_scores=True)


def test_a_renamed_emoji_is_noticed(trained, monkeypatch):
    import emoji

    model = irostereo.load(trained("irony"))
    monkeypatch.setitem(emoji.EMOJI_DATA["🫠"], "en", ":puddle:")
    with pytest.raises(ModelError, match="emoji"):
        model.predict({"a": ["hello"]})
