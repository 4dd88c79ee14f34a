"""No model is confident about a timeline that it cannot judge."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.errors import DataError
from irostereo.text.language import plain_language
from irostereo.text.timelines import without_copied_rows
from tests import planted

TIMELINES = planted.ROOT / "tests" / "timelines"
SPANISH = [
    "Hoy hace un día precioso y vamos a comer con mis padres en el pueblo",
    "No me puedo creer que el tren llegue tarde otra vez esta semana",
    "Acabo de terminar un libro que me ha gustado muchísimo, os lo recomiendo",
    "Mañana empiezan las clases y todavía no he comprado los cuadernos",
]
ENGLISH = [
    "The weather is lovely today and we are having lunch with my parents",
    "I cannot believe that the train is late again this week",
    "Just finished a book that I liked very much, and you should read it",
]


@pytest.fixture(scope="module")
def ngram():
    return irostereo.load("ngram")


@pytest.fixture(scope="module")
def sample():
    return {entry.id: entry.read().tweets for entry in open_dataset(planted.SAMPLE)[0].entries}


def test_an_author_in_another_language_is_named_and_not_answered(run, tmp_path):
    rows = [*(("ana", text) for text in SPANISH), *(("bo", text) for text in ENGLISH)]
    table = planted.write_table(tmp_path / "in.csv", "author,text", rows)
    result = run("predict", "-i", table, "-o", tmp_path / "out", "-m", "ngram")
    assert (result.exit_code, list(planted.files_of(tmp_path / "out"))) == (1, ["en/bo.xml"])
    assert "ana" in result.stderr
    assert "'es'" in result.stderr
    forced = run("predict", "-i", table, "-o", tmp_path / "all", "-m", "ngram", "--lang", "en")
    assert (forced.exit_code, len(planted.files_of(tmp_path / "all"))) == (0, 2)


def test_a_stated_language_wins(ngram, tmp_path):
    (tmp_path / "ana.xml").write_text(planted.author_xml(SPANISH, "en"), "utf-8")
    assert ngram.predict(tmp_path / "ana.xml")[0].lang == "en"
    with pytest.raises(DataError, match="'es'"):
        ngram.predict({"ana": SPANISH})


@pytest.mark.parametrize(
    "tweets", [["jaja", "lol ok"], ["https://example.org/a"], [*SPANISH, *ENGLISH]]
)
def test_a_short_or_mixed_timeline_is_in_no_plain_language(tweets):
    assert plain_language(tweets) is None


def test_every_english_timeline_is_identified():
    entries = open_dataset(TIMELINES / "pairs.csv")[0].entries
    assert {plain_language(entry.read().tweets) for entry in entries} == {"en"}


def test_a_model_trained_on_unstated_spanish_answers_spanish(tmp_path):
    rows = [(f"a{at}", f"{text} {at}", "xy"[at % 2]) for at in range(8) for text in SPANISH]
    table = planted.write_table(tmp_path / "in.csv", "author,text,label", rows)
    model = irostereo.train(table, tmp_path / "model", recipe="ngram", settings={"folds": 2})
    assert model.predict({"ana": SPANISH})[0].lang == "es"


@pytest.mark.parametrize(
    "form", ["https://example.org/{}", "@friend{}", "#URL# {} #USER#", "RT @news: item {}"]
)
def test_nothing_is_known_of_an_author_without_words(ngram, form):
    (answer,) = ngram.predict({"a": [form.format(at) for at in range(50)]}, explain=True)
    assert (answer.too_short, answer.distinct_tweets, answer.tweets_for) == (True, 0, ())
    assert answer.probabilities == {"I": 0.5, "NI": 0.5}


def test_length_counts_distinct_tweets(ngram):
    tweets = [f"@friend{at} good morning https://example.org/{at}" for at in range(50)]
    (answer,) = ngram.predict({"a": tweets}, lang="en")
    assert (answer.tweets, answer.distinct_tweets, answer.too_short) == (50, 1, True)


def test_copied_rows_change_no_shipped_answer(ngram, sample):
    def probabilities(change):
        authors = {name: change([*tweets, tweets[0]]) for name, tweets in sample.items()}
        return [answer.probabilities for answer in ngram.predict(authors, lang="en")]

    assert probabilities(lambda tweets: tweets * 3) == probabilities(list)
    assert probabilities(
        lambda tweets: [tweet for tweet in tweets for _ in range(2)]
    ) == probabilities(list)


@given(st.lists(st.sampled_from("abcd"), max_size=12), st.integers(1, 4))
def test_copied_rows_are_undone_in_order(tweets, copies):
    original = (*tweets, "once")
    assert without_copied_rows(original * copies) == original
    assert (
        without_copied_rows(tuple(tweet for tweet in original for _ in range(copies))) == original
    )


def test_a_model_of_bots_still_sees_repetition(tmp_path):
    rng = random.Random(0)

    def author(is_bot):
        tweets = planted.timeline(rng, "launch")
        return tweets[:2] * 6 if is_bot else tweets

    rows = [(at, text, ["human", "bot"][at % 2]) for at in range(24) for text in author(at % 2)]
    table = planted.write_table(tmp_path / "in.csv", "author,text,label", rows)
    model = irostereo.train(table, tmp_path / "model", recipe="ngram")
    bot = author(True)
    repeated, once = model.predict({"repeated": bot, "once": bot[:2]}, lang="en")
    assert repeated.label == "bot"
    assert repeated.probabilities["bot"] > once.probabilities["bot"]


def test_retweets_are_read_only_by_a_model_that_was_trained_with_them(trained, tmp_path):
    rng = random.Random(0)
    own = planted.timeline(rng, "thanks")
    authors = {
        "own": own,
        "more": [*own, *(f"RT @other: {text}" for text in planted.timeline(rng, "obviously"))],
    }
    plain, more = irostereo.load(trained("ngram")).predict(authors, lang="en")
    assert (more.probabilities, more.tweets, more.retweets_left_out) == (
        plain.probabilities,
        12,
        12,
    )

    rows = [
        (at, f"RT @other: {text}", at % 2)
        for at in range(12)
        for text in planted.timeline(rng, planted.SIGNALS[at % 2])
    ]
    table = planted.write_table(tmp_path / "in.csv", "author,text,label", rows)
    plain, more = irostereo.train(table, tmp_path / "model", recipe="ngram").predict(
        authors, lang="en"
    )
    assert (more.tweets, more.retweets_left_out) == (24, 0)
    assert more.probabilities != plain.probabilities
