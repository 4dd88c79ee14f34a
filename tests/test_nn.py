import random
import warnings

import pytest
import torch

from irostereo.errors import DeviceError
from irostereo.nn import hardware
from irostereo.nn.attention import in_pieces
from irostereo.nn.layers import ConvolutionHead
from irostereo.nn.loop import fit, linear_rate
from irostereo.nn.losses import example_losses
from irostereo.nn.packed import PackedLinear, pack_linears
from irostereo.nn.settings import Convolution, Stage
from irostereo.progress import unreported
from irostereo.systems.transformer.networks import EmbeddingCnn
from irostereo.systems.transformer.settings import EmbeddingConvolution

FP32 = hardware.Hardware(torch.device("cpu"), torch.float32, "cpu")
choose = hardware.choose_hardware.__wrapped__


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ce", [2.302585, 0.693147, 0.105361]),
        ("focal", [1.359653, 0.021661, 1.0536e-6]),
        ("cewf", [2.265654, 0.357404, 0.004128]),
    ],
)
def test_losses_match_the_published_formulas(name, expected):
    logits = torch.tensor([[0.1, 0.9], [0.5, 0.5], [0.9, 0.1]]).log()
    losses = example_losses(name, logits, torch.zeros(3, dtype=torch.long))
    assert losses.tolist() == pytest.approx(expected, rel=2e-4)


def test_linear_schedule_rises_then_falls():
    stage = Stage(epochs=70, warmup_epochs=4)
    assert [linear_rate(stage, at) for at in (0, 2, 4, 37, 70)] == [0, 0.5, 1, 0.5, 0]


def descend(stage, validate=None, limit=99):
    """Trains one weight with a constant gradient; returns it after each epoch and at the end."""
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    seen = []

    def losses(batch):
        if len(batch) > limit:
            raise torch.OutOfMemoryError
        return model(torch.tensor(batch)[:, None])

    def judge():
        seen.append(model.weight.item())
        return next(validate)

    history = fit(
        model,
        stage,
        FP32,
        examples=lambda epoch: [1.0, 2.0, 3.0, 6.0],
        losses=losses,
        validate=validate and judge,
        rng=random.Random(0),
        advance=unreported,
    )
    return seen, model.weight.item(), history


def test_plateau_halves_the_rate_and_early_stopping_keeps_the_best_epoch():
    stage = Stage(optimizer="adam", learning_rate=1, schedule="plateau", select="inner", epochs=20)
    seen, final, _ = descend(stage, iter([0.5, 0.8, 0.8, 0.7, 0.8, 0.6, 1.0]))
    assert seen == pytest.approx([-1, -2, -3, -3.5, -3.75, -3.875])
    assert final == pytest.approx(-2)


def test_where_a_tie_is_a_gain_a_run_at_its_ceiling_goes_on():
    stage = Stage(learning_rate=1, schedule="plateau", select="inner", patience=2, tie_is_gain=True)
    seen, final, _ = descend(stage, iter([0.9, 0.9, 0.9, 0.9, 0.8, 0.8, 1.0]))
    assert len(seen) == 6
    assert final == pytest.approx(-4)


@pytest.mark.parametrize(("inputs", "moved"), [(2, 2), (4, 4), (400, 4)])
def test_a_wide_layer_moves_no_faster_than_a_narrow_one(inputs, moved):
    model, ones = torch.nn.Conv1d(inputs // 2, 1, 2, bias=False), torch.ones(inputs // 2, 2)
    before = model(ones).item()
    fit(
        model,
        Stage(learning_rate=1, epochs=1, schedule="plateau", select="inner", full_rate_inputs=4),
        FP32,
        examples=lambda epoch: [0],
        losses=lambda batch: model(ones),
        validate=None,
        rng=random.Random(0),
        advance=unreported,
    )
    assert before - model(ones).item() == pytest.approx(moved, abs=1e-3)


def test_running_out_of_memory_shrinks_the_batch_and_changes_nothing(caplog):
    _, final, history = descend(Stage(epochs=3))
    _, shrunk, shrunk_history = descend(Stage(epochs=3), limit=1)
    assert shrunk == pytest.approx(final)
    assert [epoch.loss for epoch in shrunk_history] == pytest.approx(
        [epoch.loss for epoch in history]
    )
    assert "ran out of memory" in caplog.text
    with pytest.raises(DeviceError, match="smallest batch"):
        descend(Stage(), limit=0)


@pytest.mark.parametrize("tokens", [0, 1, 36, 45])
def test_convolution_head_takes_any_length(tokens):
    assert ConvolutionHead(4, 3, Convolution())(torch.randn(tokens, 4)).isfinite().all()


def test_the_cnn_works_alone_until_mixing_starts():
    cnn = EmbeddingCnn(4, 2, EmbeddingConvolution(projection=4)).eval()
    tokens, segments = torch.randn(50, 4), torch.tensor([[0.9, 0.1], [0.7, 0.3]])
    alone = cnn(tokens, segments.log()).exp()
    assert torch.equal(alone, cnn(tokens, segments.flip(1).log()).exp())
    cnn.mixing.fill_(True)
    weights = cnn.attention(torch.cat([alone, segments.mean(dim=0)])).softmax(dim=0)
    expected = weights[0] * alone + weights[1] * segments.mean(dim=0)
    torch.testing.assert_close(cnn(tokens, segments.log()).exp(), expected)


@pytest.fixture
def card_without_kernels(monkeypatch):
    def fail(*arguments, **options):
        warnings.warn("sm_61 is not compatible", stacklevel=1)
        raise RuntimeError("CUDA error: no kernel image is available\nmore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)


def test_an_unusable_card_is_named_and_the_cpu_takes_over(card_without_kernels, recwarn):
    chosen = choose("auto")
    assert chosen.device.type == "cpu"
    assert "no kernel image" in str(chosen)
    assert not recwarn
    with pytest.raises(DeviceError, match="no kernel image"):
        choose("cuda")


@pytest.mark.parametrize(
    ("capability", "dtype"), [(6, torch.float32), (7, torch.float16), (8, torch.bfloat16)]
)
def test_precision_follows_what_the_card_really_has(monkeypatch, capability, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (capability, 0))
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: including_emulation or capability >= 8,
    )
    assert hardware._fastest_on_card() == dtype


def test_a_cpu_without_bf16_uses_fp32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    assert choose("cpu").dtype == torch.float32


def test_threads_follow_the_quota(monkeypatch):
    before = torch.get_num_threads()
    monkeypatch.setattr(hardware.joblib, "cpu_count", lambda: 1)
    try:
        choose("cpu")
        assert torch.get_num_threads() == 1
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("name", ["ce", "focal", "cewf"])
def test_smoothing_mixes_in_the_losses_of_the_other_labels(name):
    logits, truth = torch.tensor([[2.0, -1.0], [0.3, 0.4]]), torch.tensor([0, 1])
    own, other = (example_losses(name, logits, labels) for labels in (truth, 1 - truth))
    smoothed = example_losses(name, logits, truth, smoothing=0.2)
    torch.testing.assert_close(smoothed, 0.9 * own + 0.1 * other)


@pytest.mark.parametrize("masked", [False, True])
def test_attention_in_pieces_equals_the_fused_kernel(masked):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 9, 6, 8).transpose(2, 3)
    owners = torch.randint(3, (2, 9))
    mask = owners[:, None, :, None] == owners[:, None, None, :] if masked else None
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value, mask)
    torch.testing.assert_close(in_pieces(query, key, value, mask), expected)


@pytest.mark.parametrize("precision", ["fp32", "auto"])
@pytest.mark.parametrize("rows", [1, 7, 3000])
def test_packed_linears_equal_plain_fp32(precision, rows, monkeypatch):
    monkeypatch.setenv("IROSTEREO_PRECISION", precision)
    if not (chosen := choose("cpu")).has_onednn:
        pytest.skip("needs an x86 CPU with AVX2")
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(70, 130), torch.nn.GELU(), torch.nn.Linear(130, 9))
    inputs = torch.randn(rows, 2, 70).transpose(0, 1)
    with torch.no_grad():
        expected = layers(inputs)
        ours = pack_linears(layers.to(chosen.dtype), chosen)(inputs)
    assert [type(layer) for layer in layers[::2]] == [PackedLinear] * 2
    tolerance = 1e-5 if chosen.dtype == torch.float32 else 0.02
    torch.testing.assert_close(ours.float(), expected, atol=tolerance, rtol=0)
