"""Each folder of tests/inputs, with its right result."""

import csv
import shutil

import pytest

import irostereo
from irostereo.data.authors import is_retweet
from irostereo.data.datasets import open_dataset
from irostereo.data.options import TableOptions
from tests import planted

INPUTS = planted.ROOT / "tests" / "inputs"
HANDLES = ["quillow_fen", "marrowdrift9", "tansy_orlock"]
NUMBERS = ["7001", "7002", "7003"]
KETTLE = "Oh good, the kettle’s on strike again ☕"
COLUMNS = {"author_column": "user_posted", "text_column": "description"}
PATHS = {"author_column": "_source.user_screen_name", "text_column": "_source.text"}
PLACES = {"author_column": 5, "text_column": 6, "encoding": "latin-1"}
JOINED = {"text_column": "posts", "split": "|||"}


def read(name, **options):
    groups = open_dataset(INPUTS / name, TableOptions(**options))
    return {entry.id: entry.read() for group in groups for entry in group.entries}


def own(author):
    return [tweet for tweet in author.tweets if not is_retweet(tweet)]


@pytest.fixture
def predict(run, tmp_path):
    """The result, and the ids that were answered."""

    def call(name, *options):
        scores = tmp_path / "scores.csv"
        outputs = ["--scores", scores, "-o", tmp_path / "out"]
        result = run("predict", "-i", INPUTS / name, "-m", "ngram", *outputs, *options)
        rows = csv.DictReader(scores.read_text("utf-8").splitlines() if scores.exists() else [])
        return result, [row["id"] for row in rows]

    return call


@pytest.mark.parametrize(
    ("name", "ids", "retweets", "options"),
    [
        ("x-archive", HANDLES, 3, {}),
        ("api-v1", NUMBERS, 1, {}),
        ("twarc2-flat", NUMBERS, 0, {}),
        ("twarc2-pages", NUMBERS, 0, {}),
        ("json-array", NUMBERS, 0, {}),
        ("snscrape", HANDLES, 0, {}),
        ("bluesky-json", HANDLES, 0, {}),
        ("mastodon", HANDLES, 3, {}),
        ("twarc-csv-retweets", NUMBERS, 1, {}),
        ("rt-prefix", NUMBERS, 2, {}),
        ("gzip", NUMBERS, 0, {}),
        ("xlsx", HANDLES, 0, {}),
        ("folder-of-csv", NUMBERS, 0, {}),
        ("file-per-account", HANDLES, 0, {}),
        ("reddit-body", HANDLES, 0, {}),
        ("language-names", [name.upper() for name in HANDLES], 0, {}),
        ("display-name", ["fen/moor", "Marrow Drift", "Tansy Orlock"], 0, {}),
        ("excel-rounded-id", HANDLES, 0, {}),
        ("pan15-language-folders/data/english", HANDLES, 0, {}),
        ("pan14-html", HANDLES, 0, {}),
        ("pan23", HANDLES, 0, {}),
        ("brightdata", HANDLES, 0, COLUMNS),
        ("elastic-source", HANDLES, 0, PATHS),
        ("no-header", HANDLES, 0, PLACES),
        ("mbti-joined", ["1", "2", "3"], 0, JOINED),
    ],
)
def test_three_authors_with_three_tweets_each(predict, name, ids, retweets, options):
    authors = read(name, **options)
    assert sorted(authors) == sorted(ids)
    assert [len(own(author)) for author in authors.values()] == [3, 3, 3]
    assert sum(len(author.tweets) for author in authors.values()) == 9 + retweets
    assert {author.lang for author in authors.values()} <= {"en", None}
    first = {
        "twarc-csv-retweets": "Lovely.\n\nThe kettle is on strike again",
        "no-header": "Oh good, the café kettle is on strike again",
    }
    assert authors[ids[0]].tweets[0] == first.get(name, KETTLE)
    result, answered = predict(name, *TableOptions(**options).as_arguments(), "--lang", "en")
    assert (result.exit_code, sorted(answered)) == (0, sorted(ids))
    files = [path for path in (INPUTS / name).iterdir() if path.is_file()]
    if len(files) == 1:
        assert read(files[0], **options) == authors


@pytest.mark.parametrize("name", ["quillow_fen", "quillow_fen.zip", "quillow_fen/data/tweets.js"])
def test_one_archive_is_one_author(name):
    (author,) = read(f"x-archive/{name}").values()
    assert (author.id, author.lang, len(own(author)), len(author.tweets)) == (
        HANDLES[0],
        "en",
        3,
        4,
    )


def test_details_of_the_exports():
    assert read("api-v1")["7001"].tweets[1].endswith("simply splendid news")
    assert read("twarc-csv-retweets")["7001"].tweets[3].startswith("RT @ferrywick_pier: Our ferry")
    assert read("mastodon")["quillow_fen"].tweets[3] == "RT @ferrywick_pier:"
    assert read("language-names")["QUILLOW_FEN"].lang == "en"
    assert read("bluesky-json")["quillow_fen"].lang == "en"
    assert read("reddit-body")["quillow_fen"].lang is None
    assert list(read("file-per-account/tweepy/quillow_fen_tweets.csv")) == ["quillow_fen"]
    groups = open_dataset(INPUTS / "pan15-language-folders")
    assert [(group.lang, len(group.entries)) for group in groups] == [("nl", 3), ("en", 3)]
    labels = open_dataset(INPUTS / "pan23")[0].truth().labels
    assert [labels[name] for name in HANDLES] == [("nano",), ("micro",), ("nano",)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "empty-full-text/in.csv",
            {
                "ann": (
                    "Oh good another meeting",
                    "Who needs weekends",
                    "A long tweet that was cut off by the API",
                )
            },
        ),
        ("empty-full-text/in.jsonl", {"ann": ("Oh good", "cut off")}),
        (
            "tsv-quote-merge/in.tsv",
            {
                "ann": ('"The only thing we have to fear is…',),
                "bob": ("Lovely run today", "Thanks all"),
                "cat": ('…fear itself"',),
                "dan": ("hello there",),
            },
        ),
        ("tsv-quote-merge/leading.tsv", {"ann": ('"Great" news, everyone',), "bob": ("hi",)}),
        ("concat", {"a": ("hello",), "b": ("there",)}),
        ("case-ids", {"Jack": ("a b", "c d", "e f")}),
        ("author-and-id", {"1": ("a b",), "2": ("c d",)}),
        ("space-quote", {"a": ("hello, there",)}),
        ("one-bad-row", {"a": ("hello",), "b": ("there",)}),
    ],
)
def test_small_tables(name, expected):
    assert {key: author.tweets for key, author in read(name).items()} == expected


def test_the_log_says_which_columns_were_taken(predict):
    result, _ = predict("excel-rounded-id")
    assert "author from username, text from tweet, language from language" in result.stderr


def test_a_bad_row_is_named_and_the_rest_answered(predict):
    result, answered = predict("one-bad-row")
    assert (result.exit_code, answered) == (1, ["a", "b"])
    assert "in.csv, line 3: the row has no author" in result.stderr


def test_a_missing_cell_is_never_a_word(predict, tmp_path):
    table = shutil.copyfile(INPUTS / "nan-cells" / "in.jsonl", tmp_path / "in.jsonl")
    result, answered = predict(table)
    assert (result.exit_code, answered) == (2, [])
    assert all(f"line {number}" in result.stderr for number in (1, 2, 3, 4))
    with table.open("a") as file:
        file.write('\n{"author": "c", "text": "fine"}\n')
    result, answered = predict(table)
    assert (result.exit_code, answered) == (1, ["c"])


def test_an_id_need_not_name_a_file(predict, run, tmp_path):
    predict("display-name")
    (tmp_path / "truth.txt").write_text("fen/moor:::I\n")
    text = run("evaluate", "-p", tmp_path / "out", "-t", tmp_path / "truth.txt").stdout
    assert len(list((tmp_path / "out" / "en").iterdir())) == 3
    assert ("1 authors" in text, "missing" in text) == (True, False)


@pytest.mark.parametrize(
    ("name", "options", "parts"),
    [
        ("brightdata", [], ["user_posted, name, description", "--author-column", "--text-column"]),
        ("brightdata", ["--text-column", "description"], ["user_posted", "--author-column"]),
        ("brightdata", ["--text-column", "descr"], ["no column 'descr'", "description"]),
        ("elastic-source", [], ["_source.text", "--text-column"]),
        ("no-header", [], ["line 1: not UTF-8", "--encoding"]),
        ("no-header", ["--encoding", "latin-1"], ["NO_QUERY", "number from 1"]),
        ("no-header", ["--encoding", "latin-99"], ["not an encoding"]),
        ("mbti-joined", [], ["type, posts", "--text-column", "--split"]),
        ("mbti-joined", ["--text-column", "posts"], ["type, posts", "--split"]),
        ("country-folder", [], ["is in 'pa'", "--lang"]),
        ("locked-zip", [], ["needs a password"]),
        ("locked-zip/train.zip", [], ["needs a password"]),
        ("pan14-dehydrated", [], ["tweet ids and no text"]),
        ("bytes-literal", [], ["bytes literal, b'…'"]),
    ],
)
def test_one_clear_message(predict, name, options, parts):
    result, answered = predict(name, *options)
    (error,) = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert (result.exit_code, answered) == (2, [])
    assert [part for part in parts if part not in error] == []


def test_ids_reach_the_log_escaped(predict):
    result, answered = predict("id-escape")
    assert (result.exit_code, len(answered), answered[-1]) == (1, 7, "a:b*?")
    assert result.stderr.count("the id holds control characters") == 1
    assert "\\x1b[2J" in result.stderr
    assert "\x1b" not in result.stderr
    assert "\nanswered 9 of 9" not in result.stderr


def test_the_language_given_wins_over_a_folders_name(tmp_path):
    planted.write_dataset(tmp_path / "data", authors=8, seed=1)
    (tmp_path / "data" / "en").rename(tmp_path / "data" / "es")
    for path in (tmp_path / "data" / "es").glob("*.xml"):
        path.write_text(path.read_text("utf-8").replace('lang="en"', ""), "utf-8")
    model = irostereo.train(
        tmp_path / "data", tmp_path / "m", recipe="ngram", settings={"folds": 2}
    )
    assert [answer.lang for answer in model.predict(INPUTS / "country-folder", lang="es")] == [
        "es"
    ] * 3


@pytest.mark.parametrize(
    ("name", "options", "classes"),
    [
        ("label-column-name", ["--label-column", "account.type"], ["bot", "human"]),
        ("truth-trailing-separator", [], ["F:::18-24", "M:::25-34"]),
    ],
)
def test_training(run, tmp_path, name, options, classes):
    words = ["train", "-i", INPUTS / name, "-o", tmp_path, "--recipe", "ngram", "--set", "folds=2"]
    if options:
        refusal = run(*words).stderr
        assert "account.type, class_type. Choose with --label-column" in refusal
    assert run(*words, *options).exit_code == 0
    assert irostereo.load(tmp_path).manifest.languages["en"].task.class_names == classes
    assert " ".join(options) in (tmp_path / "README.md").read_text("utf-8")
