"""The GPU's code paths: on a pretend card everywhere, and on a real one where there is one."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

import irostereo
from irostereo.errors import DeviceError, ModelError
from irostereo.nn.encoder import Encoder
from irostereo.nn.hardware import ShrinkingBatch, choose_hardware
from irostereo.nn.hub import fetch_encoder
from irostereo.nn.stack import Sequences
from irostereo.recipes.loader import load_recipe, recipe_names
from irostereo.systems.base import Context
from irostereo.systems.transformer import loading
from irostereo.systems.transformer.documents import Reader
from tests import planted
from tests.pretend_card import pretend_card

pytestmark = pytest.mark.filterwarnings("ignore:PyTorch was compiled without cuDNN")
needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
NEURAL = [name for name in recipe_names() if not load_recipe(name).is_cheap]
FP32, FP16, BF16 = 6, 7, 8
TUNED_TOP = {"frozen_layers": 1, "members": {"cewf": 1, "conv": 1}}


@pytest.fixture(params=["pretend", pytest.param("real", marks=[pytest.mark.cuda, needs_card])])
def card(request):
    return pretend_card if request.param == "pretend" else lambda capability: nullcontext()


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return planted.write_dataset(tmp_path_factory.mktemp("few"), authors=12, seed=3)


@pytest.fixture
def train(few, inputs, encoder, tmp_path_factory):
    """As briefly as takes every path, since each operation on the pretend card costs Python."""

    def on_the_card(recipe, changes=(), pretrained=False):
        data = inputs(recipe) if recipe == "irony" else {"dataset": few}
        settings = planted.toy(recipe, encoder)
        if recipe == "irony":
            settings |= {"training.epochs": 1, "texts_per_file": 40, "everyday_tweets": 20}
        elif recipe.startswith("invariant"):
            settings |= {f"{stage}.epochs": 1 for stage in ("bue.training", "due")}
        elif recipe == "cnn":
            settings |= {"conv.training.epochs": 1}
        else:
            settings |= {"training.epochs": 1, "conv.training.epochs": 2, "conv.solo_epochs": 1}
        if pretrained:
            texts = [(planted.SIGNALS[at % 2], at % 2) for at in range(20)]
            table = tmp_path_factory.mktemp("texts") / "texts.csv"
            data["external"] = [planted.write_table(table, "text,label", texts)]
            settings["external.training.epochs"] = 1
        folder, settings = tmp_path_factory.mktemp("model"), settings | dict(changes)
        irostereo.train(**data, output=folder, recipe=recipe, settings=settings, device="cuda")
        return folder

    return on_the_card


def shares(folder, authors, device):
    model = irostereo.load(folder, device=device)
    assert model.hardware.startswith("cpu") == (device == "cpu")
    answers = model.predict(authors, explain=True)
    return np.array([list(answer.probabilities.values()) for answer in answers])


def test_the_pretend_card_has_cudas_rules():
    with pretend_card() as card:
        there = torch.ones(2, 2).to("cuda")
        assert (there * torch.tensor(2.0))[torch.tensor([0])].device.type == "cuda"
        with pytest.raises(RuntimeError, match="same device"):
            torch.cat([there, there.cpu()])
        with pytest.raises(TypeError, match="numpy"):
            there.numpy()
        card.capacity = card.used + 100
        with pytest.raises(torch.OutOfMemoryError):
            there.repeat(10, 10)


@pytest.mark.parametrize(
    ("recipe", "changes", "pretrained", "capability"),
    [
        *((name, {}, name in ("compact", "paper"), BF16) for name in NEURAL),
        ("compact", TUNED_TOP, False, FP32),
        ("paper", TUNED_TOP, False, FP16),
    ],
)
def test_a_model_trained_on_the_card_answers_there_as_on_the_cpu(
    recipe, changes, pretrained, capability, card, train, few
):
    with card(capability):
        folder = train(recipe, changes, pretrained)
        on_the_card = shares(folder, few, "cuda")
    assert on_the_card == pytest.approx(shares(folder, few, "cpu"), abs=0.03)


def test_one_batch_joins_trunk_states_from_the_cache_with_fresh_ones(card, encoder, tmp_path):
    settings = load_recipe("paper", {"frozen_layers": 1}).systems["transformer"]
    context = Context("train", tmp_path, None, 0, "cuda", cache=tmp_path)
    with card(FP32):
        reader = Reader(Encoder(encoder, settings), settings, choose_hardware("cuda"), context)
        rain, cloud = (reader.by_tweet([word])[0] for word in ("rain", "cloud"))
        fresh, _, cached = (reader.inputs(document).values for document in (rain, cloud, rain))
        assert Sequences.join([fresh, cached]).values.device.type == "cuda"
        assert torch.equal(fresh, cached)


@pytest.mark.cuda
@needs_card
@pytest.mark.parametrize("recipe", NEURAL)
def test_a_real_card_learns_the_planted_signal(recipe, trained, unseen):
    answers = irostereo.load(trained(recipe), device="cuda").predict(unseen)
    assert {answer.id: answer.label for answer in answers} == planted.truth_of(unseen)


@pytest.mark.cuda
@needs_card
@pytest.mark.parametrize("model", ["compact", "irony"])
def test_a_shipped_model_answers_on_a_real_card_as_on_the_cpu(model):
    try:
        for reference in irostereo.load(model).manifest.downloads():
            fetch_encoder(reference)
    except ModelError as error:
        pytest.skip(str(error))
    on_the_card = shares(model, planted.SAMPLE, "cuda")
    assert on_the_card == pytest.approx(shares(model, planted.SAMPLE, "cpu"), abs=0.03)


@pytest.mark.parametrize(
    ("recipe", "changes"), [("paper", TUNED_TOP), ("cnn", {}), ("invariant", {}), ("irony", {})]
)
def test_a_card_that_is_too_small_is_an_error_in_words(recipe, changes, train):
    """The card grows until the model fits, so memory runs out in one step after another."""
    refusals = 0
    for capacity in (1000 * 3**power for power in range(12)):
        with pretend_card() as card:
            card.capacity = capacity
            try:
                train(recipe, changes)
                break
            except DeviceError as error:
                assert "too little memory" in str(error)
                refusals += 1
    assert 1 < refusals < 12


@pytest.mark.parametrize(
    "message", ["CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"]
)
def test_a_batch_shrinks_when_one_within_it_cannot(message):
    def work(examples):
        def encode(tokens):
            if examples > 2:
                raise RuntimeError(message)
            return examples

        return ShrinkingBatch(4, "tokens").run(encode)

    assert ShrinkingBatch(8, "examples").run(work) == 2


def test_the_card_holds_one_large_member_at_a_time(train, monkeypatch):
    monkeypatch.setattr(loading, "_PARAMETERS_IN_MEMORY", 1)
    with pretend_card(FP32):
        folder = train("roberta-irony", {"folds": 3})
    with pretend_card(FP32) as card:
        irostereo.load(folder, device="cuda").predict({"a": ["rain"]}, lang="en")
    member = 2 * (folder / "en" / "transformer" / "fold0-ce.safetensors").stat().st_size
    assert 0.9 * member < card.peak < 1.5 * member
