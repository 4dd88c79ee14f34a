import random

import pytest

import irostereo
from irostereo.errors import DataError, RecipeError
from irostereo.pan.external import read_external
from irostereo.systems.transformer.training import Trainer
from tests import planted


@pytest.fixture
def files(tmp_path):
    """The four published layouts. The first signal word marks irony."""
    rng = random.Random(0)
    rows = [
        (at + 1, at % 2, planted.timeline(rng, planted.SIGNALS[1 - at % 2], 1)[0])
        for at in range(80)
    ]
    header = "Tweet index\tLabel\tTweet text\n"
    contents = {
        "train.txt": header
        + "".join(f"{at}\t{label}\t{chr(34) * (at == 20)}{text}\n" for at, label, text in rows),
        "gold.txt": header
        + "".join(f"{at}\t{label}\t{text}{' #irony' * label}\n" for at, label, text in rows[:10]),
        "input.txt": "tweet index\ttweet text\n"
        + "".join(f"{at}\t{text}\n" for at, _, text in rows[:10]),
        "comments.csv": 'comment_text,label\r\n"obviously,\nrain",1\r\nthanks,-1.0\r\n',
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    return [tmp_path / name for name in contents]


def test_the_test_set_takes_only_labels_from_the_gold_file(files):
    data = read_external(files)
    assert (len(data.train), len(data.test)) == (82, 10)
    assert data.train[-2:] == [("obviously,\nrain", 1), ("thanks", 0)]
    assert [one.ironic for one in data.test] == [0, 1] * 5
    assert not any("#irony" in one.text for one in data.train + data.test)


def test_half_a_test_set_is_refused(files):
    with pytest.raises(DataError, match="give their label away"):
        read_external(files[:2])
    with pytest.raises(DataError, match="has no labels"):
        read_external([files[0], files[2]])


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_pretraining_runs_once_and_its_model_labels_authors(
    recipe, run, files, dataset, unseen, encoder, tmp_path, monkeypatch
):
    calls, pretrain = [], Trainer.pretrain
    monkeypatch.setattr(
        Trainer, "pretrain", lambda *arguments: calls.append(1) or pretrain(*arguments)
    )
    settings = {
        **planted.toy(recipe, encoder),
        "members": "{ce=1}",
        "external.training.learning_rate": 3e-3,
        "external.training.epochs": 8,
        "external.training.select": "last",
    }
    result = run(
        "train",
        "-i",
        dataset,
        "--external",
        *files,
        "-o",
        tmp_path / "model",
        "--recipe",
        recipe,
        *planted.as_options(settings),
    )
    assert (result.exit_code, calls) == (0, [1])
    assert "external test set: F1 1.0" in result.stdout
    model = irostereo.load(tmp_path / "model")
    for members in (["ext"], None):
        assert {
            one.id: one.label for one in model.predict(unseen, members=members)
        } == planted.truth_of(unseen)


def test_paper_says_when_it_skips_pretraining(run, dataset, encoder, tmp_path):
    settings = {**planted.toy("paper", encoder), "members": "{ce=1}", "training.epochs": 1}
    result = run(
        "train", "-i", dataset, "-o", tmp_path, "--recipe", "paper", *planted.as_options(settings)
    )
    assert "pre-training stage is SKIPPED" in result.stderr


def test_external_data_is_never_silently_unused(files, dataset, tmp_path):
    with pytest.raises(RecipeError, match="no encoder"):
        irostereo.train(dataset, tmp_path / "model", recipe="svm", external=files)
