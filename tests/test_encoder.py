import shutil

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from irostereo.errors import ModelError, RecipeError
from irostereo.nn.bert_stack import pack
from irostereo.nn.encoder import Encoder
from irostereo.nn.hub import locate_encoder
from irostereo.nn.stack import FIRST_TOKENS
from irostereo.systems.transformer.networks import SegmentClassifier
from irostereo.systems.transformer.settings import TransformerSettings
from tests import planted


def settings(**changes):
    return TransformerSettings(kind="transformer", encoder="toy", **changes)


@pytest.mark.parametrize("kind", ["roberta", "bert"])
@pytest.mark.parametrize("frozen", [0, 1, 3])
@pytest.mark.parametrize("batch_tokens", [20, 1000])
def test_trunk_and_top_equal_plain_transformers(tmp_path, kind, frozen, batch_tokens):
    folder = planted.build_encoder(tmp_path, kind)
    texts = ["rain", "green river music paper " * 6, "thanks train", "", "cloud " * 9]
    encoder = Encoder(folder, settings(frozen_layers=frozen))
    states = encoder.marked(encoder.tokenize(texts))
    tokenizer, plain = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    with torch.no_grad():
        for stack in filter(None, (encoder.trunk(), encoder.top())):
            states = stack.in_batches(states, batch_tokens)
        for text, ours in zip(texts, states.passages(), strict=True):
            expected = plain(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
            torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-4)


def test_token_embeddings_are_the_last_layers_side_by_side(encoder):
    ours = Encoder(encoder, settings())
    tokens = ours.marked(ours.tokenize(["green river"]))
    with torch.no_grad():
        hidden = transformers.AutoModel.from_pretrained(encoder)(
            tokens.values[None].long(), output_hidden_states=True
        )
        expected = torch.cat(hidden.hidden_states[-2:], dim=2)[0]
        torch.testing.assert_close(
            ours.top()(tokens, last_layers=2).values, expected, atol=1e-4, rtol=1e-4
        )


def test_a_segments_result_does_not_depend_on_its_batch():
    model = SegmentClassifier(None, 8, 2, settings(head="pooled")).eval()
    vectors = torch.randn(7, 8)
    together = model.classify(vectors, [[0, 1], [2, 3, 4, 5, 6]])
    torch.testing.assert_close(together[0], model.classify(vectors, [[0, 1]])[0])


@given(st.lists(st.integers(1, 16), min_size=1, max_size=40))
def test_packed_passages_neither_overlap_nor_cross_rows(lengths):
    spans = [
        range(start, start + length)
        for start, length in zip(pack(lengths, 16), lengths, strict=True)
    ]
    assert len({place for span in spans for place in span}) == sum(lengths)
    assert all(span[0] // 16 == span[-1] // 16 for span in spans)


def test_special_tokens_in_a_tweet_stay_text(encoder):
    special = transformers.AutoTokenizer.from_pretrained(encoder).all_special_ids
    assert not set(Encoder(encoder, settings()).tokenize(["</s> <pad>"])[0]) & set(special)


def test_a_missing_weight_is_an_error(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "copy")
    weights = safetensors.torch.load_file(encoder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    with pytest.raises(ModelError, match=r"layer\.1\.output\.dense\.weight is missing"):
        Encoder(folder, settings())


def test_a_missing_tokenizer_is_an_error(encoder, tmp_path):
    folder = shutil.copytree(
        encoder, tmp_path / "copy", ignore=shutil.ignore_patterns("tokenizer*")
    )
    with pytest.raises(ModelError, match="tokenizer"):
        Encoder(folder, settings())


def test_too_many_layers(encoder):
    with pytest.raises(RecipeError, match="has 3"):
        Encoder(encoder, settings(layers=4))


def test_a_mistyped_path_does_not_reach_the_hub():
    with pytest.raises(ModelError, match="no such encoder folder"):
        locate_encoder("./no-such-folder")


@pytest.mark.parametrize("kind", ["roberta", "bert"])
@pytest.mark.parametrize("texts", [["rain", "thanks train", "cloud " * 30], ["rain " * 62] * 2])
def test_a_last_layer_for_first_tokens_alone_equals_plain_transformers(tmp_path, kind, texts):
    folder = planted.build_encoder(tmp_path, kind)
    encoder = Encoder(folder, settings())
    passages = [ids[:62] for ids in encoder.tokenize(texts)]
    plain = transformers.AutoModel.from_pretrained(folder)
    with torch.no_grad():
        ours = encoder.top().in_batches(encoder.marked(passages), 1000, FIRST_TOKENS).firsts()
        for first, ids in zip(ours, encoder.marked(passages).passages(), strict=True):
            expected = plain(ids[None].long()).last_hidden_state[0, 0]
            torch.testing.assert_close(first, expected, atol=1e-4, rtol=1e-4)
