import csv
import random

import pytest

import irostereo
from irostereo.saved.manifest import Length
from tests import planted

MARKUP = '</script><b id="markup">obviously</b> obviously'


@pytest.mark.parametrize(
    "recipe", ["compact", "paper", "ngram", "svm", "lr", "rf", "cnn", "invariant"]
)
def test_evidence_is_the_tweets_that_carry_the_signal(recipe, trained):
    rng = random.Random(0)
    ironic, sincere = (
        planted.timeline(rng, signal, count) for signal, count in (("obviously", 10), ("thanks", 2))
    )
    authors = {"mixed": ironic[:4] + sincere + ironic[4:]}
    model = irostereo.load(trained(recipe))
    (explained,), (plain,) = model.predict(authors, explain=True), model.predict(authors)
    assert (explained.label, explained.probabilities) == ("I", plain.probabilities)
    assert explained.tweets_for[0] in ironic
    assert explained.tweets_against[0] in sincere


@pytest.mark.parametrize("recipe", ["compact", "ngram", "cnn"])
def test_evidence_finds_its_tweet_in_a_huge_timeline(recipe, trained):
    tweets = ["obviously rain obviously table " * 3] * 1500
    tweets[1400] = "thanks rain thanks table " * 3 + "thanks"
    assert (
        irostereo.load(trained(recipe)).predict({"a": tweets}, explain=True)[0].tweets_against[0]
        == tweets[1400]
    )


def test_short_timelines_are_not_all_given_one_class(trained):
    rng = random.Random(5)
    authors = {f"{at}": planted.timeline(rng, planted.SIGNALS[at % 2], 1) for at in range(20)}
    predictions = irostereo.load(trained("ngram")).predict(authors)
    assert [answer.label for answer in predictions] == ["I", "NI"] * 10
    assert all(answer.too_short for answer in predictions)


@pytest.mark.parametrize(
    ("scores", "enough"), [((0.8, 0.92, 0.94), 20), ((0.95, 0.8, 0.94), 50), ((0.5, 0.6, 0.7), 100)]
)
def test_enough_tweets_follows_the_measured_scores(trained, scores, enough):
    lengths = [
        Length(tweets=tweets, score=score, temperature=1)
        for tweets, score in zip((5, 20, 50, 200), (*scores, 0.95), strict=True)
    ]
    part = irostereo.load(trained("ngram")).manifest.languages["en"]
    assert part.model_copy(update={"lengths": lengths}).enough_tweets == enough


@pytest.fixture
def predict(run, trained, tmp_path):
    rows = [
        ("=1+1", "thanks thanks rain"),
        ("a;@b", "thanks"),
        *(("<i>&", text) for text in [MARKUP, "rain"] * 6),
        *(("varied", text) for text in planted.timeline(random.Random(0), "obviously")),
        ("unusable\a", "x"),
    ]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("author", "text"), *rows])
    return lambda *options: run(
        "predict",
        "-i",
        tmp_path / "in.csv",
        "-o",
        tmp_path / "out",
        "-m",
        trained("ngram"),
        *options,
    )


def test_scores_hold_no_formula_and_flag_short_timelines(predict, tmp_path):
    result = predict("--scores", tmp_path / "scores.csv")
    assert (result.exit_code, "3 authors have too few tweets" in result.stderr) == (1, True)
    header, *rows = csv.reader((tmp_path / "scores.csv").read_text().splitlines())
    assert header == [
        "id",
        "lang",
        "label",
        "p_I",
        "p_NI",
        "agreement",
        "tweets",
        "too_short",
        "decided_by",
        "distinct_tweets",
    ]
    assert [(row[0], row[2], *row[6:8]) for row in rows] == [
        ("'=1+1", "NI", "1", "yes"),
        ("a;'@b", "NI", "1", "yes"),
        ("<i>&", "I", "12", "yes"),  # only two of them are distinct
        ("varied", "I", "12", "no"),
    ]
    assert 'id="&lt;i&gt;&amp;"' in (tmp_path / "out" / "en" / "<i>&.xml").read_text()


@pytest.mark.parametrize("name", ["in.csv", "out/en/scores.csv", "truth.txt", "in.csv/scores.csv"])
def test_scores_are_not_written_where_they_would_do_harm(predict, tmp_path, name):
    before = planted.files_of(tmp_path)
    assert predict("--scores", tmp_path / name).exit_code == 2
    assert planted.files_of(tmp_path) == before
