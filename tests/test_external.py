import copy
import random
from unittest.mock import Mock

import pytest
import torch
from safetensors.numpy import load_file

import irostereo
from irostereo.data.external import read_external
from irostereo.errors import DataError, ModelError, RecipeError
from irostereo.nn.adapter import Adapter, save_adapter
from irostereo.recipes.loader import load_recipe
from irostereo.systems.transformer.pretraining import Pretrainer
from irostereo.systems.transformer.system import TransformerSystem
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
    assert [text.ironic for text in data.test] == [0, 1] * 5
    assert not any("#irony" in text.text for text in data.train + data.test)


def test_half_a_test_set_is_refused(files):
    with pytest.raises(DataError, match="give their label away"):
        load_recipe("compact").systems["transformer"].for_data(None, read_external(files[:2]))
    with pytest.raises(DataError, match="has no labels"):
        read_external([files[0], files[2]])


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_pretraining_runs_once_and_its_model_labels_authors(
    recipe, run, files, dataset, unseen, encoder, tmp_path, monkeypatch
):
    calls, pretrain = [], Pretrainer.fit
    monkeypatch.setattr(
        Pretrainer, "fit", lambda *arguments: calls.append(1) or pretrain(*arguments)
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
            answer.id: answer.label for answer in model.predict(unseen, members=members)
        } == planted.truth_of(unseen)


def test_an_adapter_is_small_needed_and_survives_a_stopped_run(
    files, dataset, unseen, encoder, tmp_path, monkeypatch
):
    settings = {**planted.toy("compact", encoder), "members": {"ce": 1}, "external.rank": 2}
    options = {"recipe": "compact", "settings": settings, "external": files}
    whole = irostereo.train(dataset, tmp_path / "whole", **options)
    folder = whole.folder / "en" / "transformer"
    saved, original = (
        load_file(place / "model.safetensors") for place in (folder / "encoder", encoder)
    )
    assert all((weight == original[name]).all() for name, weight in saved.items())
    adapter = load_file(folder / "adapter.safetensors")
    assert adapter["1.output.dense.weight.left"].shape == (32, 2)

    with monkeypatch.context() as patched:
        patched.setattr(TransformerSystem, "fit", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            irostereo.train(dataset, tmp_path / "stopped", **options)
    monkeypatch.delattr(Pretrainer, "fit")
    assert (
        irostereo.train(dataset, tmp_path / "stopped", **options).manifest.files
        == whole.manifest.files
    )

    answers = whole.predict(unseen)
    monkeypatch.setattr(Adapter, "apply", Mock())
    assert irostereo.load(whole.folder).predict(unseen) != answers


def test_an_adapter_restores_a_change_of_its_rank(tmp_path):
    torch.manual_seed(0)
    original = torch.nn.Linear(6, 5)
    tuned = copy.deepcopy(original)
    tuned.weight.data += torch.randn(5, 2) @ torch.randn(2, 6)
    tuned.bias.data += 1
    save_adapter(tuned, original.state_dict(), 2, tmp_path / "adapter")
    Adapter(tmp_path / "adapter").apply(original)
    torch.testing.assert_close(original.state_dict(), tuned.state_dict(), atol=0.01, rtol=0)
    with pytest.raises(ModelError, match="does not match the encoder's weight"):
        Adapter(tmp_path / "adapter").apply(torch.nn.Linear(7, 5))


def test_paper_says_when_it_skips_pretraining(run, dataset, encoder, tmp_path):
    settings = {**planted.toy("paper", encoder), "members": "{ce=1}", "training.epochs": 1}
    result = run(
        "train", "-i", dataset, "-o", tmp_path, "--recipe", "paper", *planted.as_options(settings)
    )
    assert "pre-training stage is SKIPPED" in result.stderr


def test_external_data_is_never_silently_unused(files, dataset, tmp_path):
    with pytest.raises(RecipeError, match="no encoder"):
        irostereo.train(dataset, tmp_path / "model", recipe="svm", external=files)
