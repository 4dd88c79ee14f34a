"""What `paper` takes from the winners' code, and what makes its CNN learn."""

import random
import shutil
from unittest.mock import Mock

import pytest
import torch
import transformers
from safetensors.torch import load_file

import irostereo
from irostereo.data.authors import Author
from irostereo.nn.loop import fit, seeded
from irostereo.progress import unreported
from irostereo.recipes.loader import load_recipe
from irostereo.systems.transformer.documents import Reader
from irostereo.systems.transformer.networks import EmbeddingCnn
from irostereo.systems.transformer.training import Trainer
from tests import planted
from tests.test_nn import FP32

# Members that are saved as they started.
UNTRAINED = {"members": {"ce": 1}, "training.epochs": 1, "training.learning_rate": 1e-12}


@pytest.fixture
def train(unseen, encoder, tmp_path):
    def first_member(changes, data=unseen, **options):
        settings = planted.toy("paper", encoder) | UNTRAINED | changes
        model = irostereo.train(
            data, tmp_path / "model", recipe="paper", settings=settings, **options
        )
        return model.folder / "en" / "transformer" / "fold0-ce.safetensors"

    return first_member


@pytest.fixture
def classifier(encoder, tmp_path):
    """An encoder with a trained head, as twitter-roberta-base-irony is."""
    folder = shutil.copytree(encoder, tmp_path / "classifier")
    transformers.AutoModelForSequenceClassification.from_pretrained(encoder).save_pretrained(folder)
    return folder


def same(first, second):
    return torch.allclose(first.float(), second.float(), atol=1e-3)


@pytest.mark.parametrize("keep", [True, False])
def test_members_start_from_the_pretrained_head(keep, train, inputs):
    changes = {"keep_head": keep, "external.training.epochs": 1}
    path = train(changes, external=inputs("irony")["external"])
    member, pretrained = load_file(path), load_file(path.with_name("fold0-ext.safetensors"))
    assert same(member["dense.weight"], pretrained["dense.weight"]) == keep
    # I is the task's first class, and the pre-trained model's second.
    assert same(member["output.weight"], pretrained["output.weight"].flip(0)) == keep


@pytest.mark.parametrize(("positive", "rows"), [("I", [1, 0]), ("NI", [0, 1])])
def test_members_start_from_the_encoders_own_head(positive, rows, train, classifier):
    member = load_file(train({"encoder": str(classifier), "external.positive_label": positive}))
    original = load_file(classifier / "model.safetensors")
    assert same(member["dense.weight"], original["classifier.dense.weight"])
    assert same(member["output.weight"], original["classifier.out_proj.weight"][rows])


def test_so_does_pretraining(train, classifier, inputs):
    still = {"external.training.epochs": 1, "external.training.learning_rate": 1e-12}
    path = train({"encoder": str(classifier), **still}, external=inputs("irony")["external"])
    original = load_file(classifier / "model.safetensors")
    assert same(load_file(path)["dense.weight"], original["classifier.dense.weight"])


def test_another_task_keeps_only_the_heads_hidden_layer(train, classifier, tmp_path):
    data = planted.write_dataset(tmp_path / "data", 12, seed=1, labels=("bot", "human"))
    member = load_file(train({"encoder": str(classifier)}, data))
    original = load_file(classifier / "model.safetensors")
    assert same(member["dense.weight"], original["classifier.dense.weight"])
    assert not any(
        same(member["output.weight"][0], row) for row in original["classifier.out_proj.weight"]
    )


@pytest.mark.parametrize(("shuffle", "orders"), [(True, 3), (False, 1)])
def test_each_member_trains_on_its_own_order_of_tweets(shuffle, orders, train, unseen, monkeypatch):
    """Two members, and the one order in which the author is judged."""
    seen, cut = set(), Reader._cut

    def recording(self, tweets, **changes):
        seen.add(tuple(tweets))
        return cut(self, tweets, **changes)

    monkeypatch.setattr(Reader, "_cut", recording)
    train({"members": {"ce": 1, "focal": 1}, "shuffle_tweets": shuffle})
    timeline = max(seen, key=lambda tweets: (len(tweets), tweets))
    assert sum(sorted(tweets) == sorted(timeline) for tweets in seen) == orders


@pytest.mark.parametrize(("vote", "winner"), [("soft", 1), ("hard", 0)])
def test_the_epoch_is_chosen_by_the_vote_that_is_asked_for(vote, winner):
    settings = load_recipe("paper", {"select_by": vote}).systems["transformer"]
    trainer = Trainer(settings, None, Mock(documents=lambda author: [0]), FP32, None, unreported)
    segments = torch.tensor([[0.6, 0.4], [0.6, 0.4], [0.01, 0.99]]).log()
    shares = trainer._probabilities(lambda document: segments, Mock(Author))
    assert shares.mean(axis=0).argmax() == winner


def test_the_cnn_learns_alone_from_wide_embeddings_with_a_large_shared_mean():
    changes = {"conv.projection": 128, "conv.filters": 8, "conv.training.epochs": 2}
    settings = load_recipe("paper", changes).systems["transformer"].conv
    with seeded(0):
        mean, signal = 3 * torch.randn(2, 256)
        authors = [
            (mean + 0.02 * (at % 2) * signal + 0.3 * torch.randn(60, 256), at % 2)
            for at in range(96)
        ]
        cnn = EmbeddingCnn(256, 2, settings)
        cnn.standardiser.fit(torch.cat([tokens for tokens, _ in authors[:64]]))
        history = fit(
            cnn,
            settings.training,
            FP32,
            examples=lambda epoch: authors[:64],
            losses=lambda batch: torch.stack(
                [-cnn(tokens, None)[label] for tokens, label in batch]
            ),
            validate=lambda: (
                sum(int(cnn(tokens, None).argmax()) == label for tokens, label in authors[64:]) / 32
            ),
            rng=random.Random(0),
            advance=unreported,
        )
    assert history[0].loss < 0.7
    assert history[-1].validation_score >= 0.9


def test_a_trained_cnn_keeps_what_it_standardises_by(trained):
    cnn = load_file(trained("paper") / "en" / "transformer" / "fold0-conv.safetensors")
    assert cnn["standardiser.centre"].abs().max() > 0.1
