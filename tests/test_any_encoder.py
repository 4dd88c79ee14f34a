"""Encoders outside BERT's family, which run through plain transformers."""

import logging
from functools import cache

import pytest
import torch
import transformers
from safetensors.torch import load_file

import irostereo
from irostereo.errors import RecipeError
from irostereo.nn.encoder import Encoder
from irostereo.nn.hardware import Hardware
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import FIRST_TOKENS
from tests import planted
from tests.pretend_card import pretend_card

SIZES = {
    "modernbert": {"intermediate_size": 64, "local_attention": 8},
    "mpnet": {"intermediate_size": 64},
    "distilbert": {"hidden_dim": 64},
    "deberta-v2": {"intermediate_size": 64, "relative_attention": True},
    "electra": {"intermediate_size": 64, "embedding_size": 16},
    "albert": {"intermediate_size": 64, "embedding_size": 16},
}
TEXTS = ["rain", "green river music paper " * 6, "thanks train", "", "cloud " * 9, "cloud " * 12]


@pytest.fixture(scope="module")
def toy(tmp_path_factory, encoder):
    @cache
    def folder_of(kind):
        folder = tmp_path_factory.mktemp(kind)
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        special = {"pad": 1, "bos": 0, "cls": 0, "eos": 2, "sep": 2}
        config = transformers.AutoConfig.for_model(
            kind,
            vocab_size=len(tokenizer),
            hidden_size=32,
            num_hidden_layers=3,
            num_attention_heads=2,
            max_position_embeddings=66,
            initializer_range=0.1,
            **{f"{name}_token_id": number for name, number in special.items()},
            **SIZES[kind],
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return folder_of


def load(folder, **settings):
    return Encoder(folder, EncoderSettings(encoder="toy", **settings))


@torch.no_grad()
def plain_outputs(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder)
    return [
        model(tokenizer(text, return_tensors="pt")["input_ids"], output_hidden_states=True)
        for text in TEXTS
    ]


@pytest.mark.parametrize("kind", SIZES)
@torch.no_grad()
def test_every_output_equals_plain_transformers(kind, toy):
    encoder = load(toy(kind))
    tokens = encoder.marked(encoder.tokenize(TEXTS))
    frozen = load(toy(kind), frozen_layers="all").trunk().in_batches(tokens, 40)
    two, firsts = (encoder.top()(tokens, last_layers) for last_layers in (2, FIRST_TOKENS))
    for at, plain in enumerate(plain_outputs(toy(kind))):
        last = plain.last_hidden_state[0]
        for ours, expected in (
            (frozen, last),
            (two, torch.cat([plain.hidden_states[-2][0], last], dim=1)),
            (firsts, last[:1]),
        ):
            torch.testing.assert_close(ours.passages()[at], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", SIZES)
@torch.no_grad()
def test_a_cut_encoder_is_saved_and_reads_its_longest_passage(kind, toy, tmp_path):
    encoder = load(toy(kind), layers=2)
    encoder.save(tmp_path / "saved")
    tokens = encoder.marked([[7] * (encoder.max_tokens - 2)])
    again = transformers.AutoModel.from_pretrained(tmp_path / "saved")
    assert again.config.num_hidden_layers == 2
    torch.testing.assert_close(
        encoder.whole()(tokens).values, again(tokens.values[None].long())[0][0]
    )


def test_half_precision_leaves_rotary_frequencies_exact(toy):
    bf16 = Hardware(torch.device("cpu"), torch.bfloat16, "cpu")
    stack = load(toy("modernbert")).whole().for_inference(bf16)
    assert {weight.dtype for weight in stack.parameters()} == {torch.bfloat16}
    assert {buffer.dtype for buffer in stack.buffers()} == {torch.float32}


def test_shared_layers_cannot_be_half_frozen(toy):
    with pytest.raises(RecipeError, match="shares its layers"):
        load(toy("albert"), frozen_layers=1)


@pytest.mark.parametrize(
    ("kind", "recipe", "changes"),
    [
        ("mpnet", "compact", {"members": {"ce": 1}}),
        ("modernbert", "paper", {"members": {"cewf": 1, "conv": 1}, "layers": 2}),
        ("distilbert", "irony", {}),
    ],
)
def test_a_recipe_learns_with_it(kind, recipe, changes, toy, inputs, unseen, tmp_path):
    settings = planted.toy(recipe, toy(kind)) | changes
    irostereo.train(**inputs(recipe), output=tmp_path, recipe=recipe, settings=settings)
    answers = irostereo.load(tmp_path).predict(unseen)
    assert {answer.id: answer.label for answer in answers} == planted.truth_of(unseen)


@pytest.mark.parametrize("kind", ["modernbert", "mpnet"])
def test_on_a_card_only_the_layers_above_the_frozen_ones_change(
    kind, toy, unseen, tmp_path, caplog
):
    changes = {"members": {"ce": 1}, "training.epochs": 1, "frozen_layers": 2}
    settings = planted.toy("paper", toy(kind)) | changes
    with pretend_card(), caplog.at_level(logging.INFO, "irostereo"):
        irostereo.train(unseen, tmp_path, recipe="paper", settings=settings, device="cuda")
    assert "with all of its 3 layers" in caplog.text
    assert "Encoder: all layers of" in (tmp_path / "README.md").read_text("utf-8")
    member = load_file(tmp_path / "en" / "transformer" / "fold0-ce.safetensors")
    changed = {
        name
        for name, weight in load_file(toy(kind) / "model.safetensors").items()
        if "pooler" not in name and not torch.equal(member[f"top.model.{name}"], weight.half())
    }
    assert changed
    assert all(".2." in name for name in changed)
