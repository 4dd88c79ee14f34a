import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.ensemble.early_exit import exits_of, fit_thresholds, for_length
from irostereo.errors import RecipeError
from irostereo.systems.transformer.system import TransformerSystem
from tests import planted


def mixed(rng, ironic, tweets=18):
    both = planted.timeline(rng, "obviously", ironic) + planted.timeline(
        rng, "thanks", tweets - ironic
    )
    return rng.sample(both, tweets)


@pytest.fixture(scope="module")
def model(tmp_path_factory, encoder):
    """Authors range from clear to doubtful, so that some need the full vote."""
    folder, rng = tmp_path_factory.mktemp("exits"), random.Random(0)
    with (folder / "authors.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["author_id", "text", "label"])
        for number in range(209):
            ironic = number % 19
            label = "I" if ironic + rng.uniform(-1.5, 1.5) > 9 else "NI"
            rows.writerows([f"a{number}", tweet, label] for tweet in mixed(rng, ironic))
    settings = {**planted.toy("blend", encoder), "transformer.members": {"ce": 1}}
    return irostereo.train(
        folder / "authors.csv", folder / "model", recipe="blend", settings=settings
    )


@pytest.fixture(scope="module")
def newcomers():
    rng = random.Random(1)
    return {f"n{number}": mixed(rng, number % 19) for number in range(95)}


@given(st.lists(st.tuples(*[st.floats(0, 9), st.booleans()] * 2), min_size=1, max_size=30))
def test_no_author_that_fixed_the_thresholds_gets_another_label(authors):
    first, first_agrees, second, second_agrees = map(np.array, zip(*authors, strict=True))
    low, high = fit_thresholds([first, second], [first_agrees, second_agrees])
    assert first_agrees[first > low].all()
    assert second_agrees[(first <= low) & (second > high)].all()


def test_early_answers_are_the_full_votes_and_close_calls_get_it(model, newcomers):
    full = model.predict(newcomers)
    quick = model.predict(newcomers, early_exit=True)
    assert [answer.label for answer in quick] == [answer.label for answer in full]
    assert {answer.decided_by for answer in full} == {"full vote"}
    assert {"ngram", "full vote"} <= {answer.decided_by for answer in quick}
    assert all(ours in full for ours in quick if ours.decided_by == "full vote")


def test_clear_authors_never_reach_the_transformer(model, monkeypatch):
    monkeypatch.delattr(TransformerSystem, "probabilities")
    (answer,) = model.predict({"a": mixed(random.Random(2), 18)}, early_exit=True, explain=True)
    assert (answer.label, answer.decided_by, answer.tweets) == ("I", "ngram", 18)


def test_a_sample_reads_only_the_start_of_a_timeline(model):
    other = irostereo.load(model.folder)
    exits = other.manifest.languages["en"].early_exit.exits
    exits[:] = [exits[1].model_copy(update={"threshold": 0.0})]
    rng = random.Random(3)
    start = planted.timeline(rng, "obviously", 5)
    timeline = {"a": start + planted.timeline(rng, "thanks", 13)}
    (answer,) = other.predict(timeline, early_exit=True, explain=True)
    assert (answer.label, answer.decided_by, answer.tweets) == ("I", "sample", 18)
    assert {*answer.tweets_for, *answer.tweets_against} <= set(start)
    assert other.predict(timeline)[0].label == "NI"


def test_a_short_timeline_gets_the_full_vote(model):
    (answer,) = model.predict({"a": mixed(random.Random(2), 8, 8)}, early_exit=True)
    assert answer.decided_by == "full vote"


def test_the_scores_file_says_who_was_decided_early(run, model, newcomers, tmp_path):
    for name, tweets in newcomers.items():
        (tmp_path / f"{name}.xml").write_text(planted.author_xml(tweets))
    scores = tmp_path / "out" / "scores.csv"
    options = ["-m", model.folder, "--scores", scores, "--early-exit"]
    result = run("predict", "-i", tmp_path, "-o", scores.parent, *options)
    rows = {row["id"]: row["decided_by"] for row in csv.DictReader(scores.read_text().splitlines())}
    assert rows == {
        answer.id: answer.decided_by for answer in model.predict(newcomers, early_exit=True)
    }
    assert f"{sum(step != 'full vote' for step in rows.values())} decided early" in result.stderr


def test_a_model_from_few_authors_has_no_exits(trained, unseen, caplog):
    answers = irostereo.load(trained("blend")).predict(unseen, early_exit=True)
    assert {answer.decided_by for answer in answers} == {"full vote"}
    assert "at least 200 held-out authors" in caplog.text


@pytest.mark.parametrize("choice", [{"vote": "hard"}, {"members": ["ngram"]}])
def test_exits_stand_only_for_the_models_own_vote(model, newcomers, choice):
    with pytest.raises(RecipeError, match="cannot be combined"):
        model.predict(newcomers, early_exit=True, **choice)


def test_irony_trusts_a_larger_sample_sooner_and_compact_keeps_its_thresholds():
    irony, compact = (
        irostereo.load(name).manifest.languages["en"] for name in ("irony", "compact")
    )
    first, second = exits_of(irony)
    usual = irony.lengths[-1].tweets
    thresholds = [for_length(irony, first, times * usual).threshold for times in (1, 4, 400)]
    assert thresholds == pytest.approx(np.array([1, 0.5, 0.5]) * first.threshold)
    assert for_length(irony, second, usual).threshold < first.threshold / 2
    assert [
        for_length(compact, early, 900) for early in exits_of(compact)
    ] == compact.early_exit.exits


def test_irony_stops_early_on_a_clear_timeline(real_encoder):
    with (planted.ROOT / "benchmarks" / "model-written.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    authors = {
        label: [row["text"] for row in rows if row["label"] == label][:200] for label in "10"
    }
    answers = irostereo.load("irony").predict(authors, lang="en", early_exit=True)
    assert [(it.label, it.decided_by) for it in answers] == [("I", "sample"), ("NI", "sample")]
