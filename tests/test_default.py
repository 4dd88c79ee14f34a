"""The shipped irony model, and the choice of model for a run that names none."""

import csv

import pytest

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.text.masking import mask
from tests import planted

EVERYDAY = planted.ROOT / "tests" / "timelines" / "everyday.csv"

pytestmark = pytest.mark.usefixtures("real_encoder")


def truth_of(table):
    with table.open(encoding="utf-8", newline="") as file:
        return {row["author"]: row["label"] for row in csv.DictReader(file)}


def timelines(source):
    return {entry.id: entry.read().tweets for entry in open_dataset(source)[0].entries}


@pytest.fixture(scope="module")
def default():
    return irostereo.load()


def test_the_default_gets_every_everyday_timeline_right(default):
    assert {answer.id: answer.label for answer in default.predict(EVERYDAY)} == truth_of(EVERYDAY)


def test_it_tells_sarcasm_from_chat_on_one_topic(default):
    pairs = EVERYDAY.with_name("pairs.csv")
    truth = truth_of(pairs)
    assert sum(answer.label == truth[answer.id] for answer in default.predict(pairs)) >= 19


def test_bare_links_are_not_called_ironic(default):
    (answer,) = default.predict({"a": [f"https://example.org/{at}" for at in range(50)]})
    assert (answer.label, answer.probabilities["I"], answer.too_short) == ("NI", 0.5, True)


@pytest.mark.parametrize(("change", "expected"), [(str, "irony"), (mask, "compact")])
def test_the_text_chooses_the_model_and_not_the_file_type(change, expected, default, run, tmp_path):
    tweets = [change(f"@bo {tweet}") for tweet in timelines(EVERYDAY)["birdwatcher"][:6]]
    table = planted.write_table(
        tmp_path / "in.csv", "author,text", [("a", text) for text in tweets]
    )
    (tmp_path / "a.xml").write_text(planted.author_xml(tweets), "utf-8")
    named = irostereo.load(expected)
    for source in (table, tmp_path / "a.xml"):
        assert default.predict(source) == named.predict(source)
        result = run("predict", "-i", source, "-o", tmp_path / "out")
        assert named.manifest.about.question in result.stderr.splitlines()[0]


def test_only_an_image_takes_a_staged_model_as_its_default(monkeypatch, trained):
    monkeypatch.setattr(
        "irostereo.saved.locate.shipped_models", lambda: {"submission": trained("svm")}
    )
    assert irostereo.load().folder.name == "irony"
    monkeypatch.setenv("IROSTEREO_IMAGE", "1")
    assert irostereo.load().folder == trained("svm")
