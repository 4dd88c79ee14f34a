"""The lean encoder, in int8 and in fp32, against plain transformers."""

import os
import shutil
import subprocess
import sys
import threading

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.ensemble.held_out import HeldOut
from irostereo.errors import ModelError
from irostereo.nn import int8
from irostereo.nn.adapter import Adapter
from irostereo.nn.encoder import Encoder
from irostereo.nn.encoder_store import for_frozen_encoder
from irostereo.nn.hardware import choose_hardware
from irostereo.nn.lean_encoder import LeanEncoder
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.threads import on_each_core
from tests import planted
from tests.test_default import timelines

HAS_ONEDNN = choose_hardware.__wrapped__("cpu").has_onednn
HAS_INT8 = HAS_ONEDNN and int8.is_usable()
HAS_VNNI = any(has for name, has in torch.cpu.get_capabilities().items() if "vnni" in name)
pytestmark = pytest.mark.skipif(not HAS_ONEDNN, reason="needs an x86 CPU with AVX2")
needs_int8 = pytest.mark.skipif(not HAS_INT8, reason="this torch cannot multiply in int8")
TWO_LAYERS = EncoderSettings(encoder="any", layers=2)
ADAPTER = planted.ROOT / "models" / "compact" / "en" / "transformer" / "adapter.safetensors"


@pytest.fixture(scope="module")
def real(real_encoder):
    """Ours, and transformers' with the same adapter."""
    plain = Encoder(real_encoder, TWO_LAYERS)
    Adapter(ADAPTER).apply(plain.whole().layers)
    return LeanEncoder(real_encoder, TWO_LAYERS, Adapter(ADAPTER), HAS_INT8), plain


@pytest.fixture
def cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def error(ours, expected):
    return (ours - expected).norm() / (expected - expected.mean(dim=0)).norm()


@needs_int8
@pytest.mark.parametrize("floor", [None, -0.17])
def test_a_linear_layer_survives_outliers_and_inputs_unlike_the_usual(floor):
    torch.manual_seed(0)
    plain, inputs = torch.nn.Linear(70, 130).requires_grad_(False), torch.randn(200, 70)
    inputs[:, 3] += 100 if floor is None else 0
    inputs[-1] *= 1000
    inputs = inputs if floor is None else torch.nn.functional.gelu(inputs)
    ours = int8.Int8Linear(plain.weight, plain.bias, inputs[:100], floor)(inputs)
    assert error(ours[100:-1], plain(inputs)[100:-1]) < 0.02
    assert (ours[-1] - plain(inputs)[-1]).norm() < 0.05 * ours[-1].norm()


@given(st.integers(0, 99), st.integers(1, 70), st.floats(-3, 3))
def test_no_two_neighbouring_products_overflow_16_bits(seed, size, mean):
    weight = torch.randn(9, size, generator=torch.Generator().manual_seed(seed)) + mean
    levels, steps = int8._rounded(weight)
    assert ((levels * steps[:, None] - weight).abs() <= 0.501 * steps[:, None]).all()
    for pair in levels.split(2, dim=1):
        assert 255 * max(pair.clamp(min=0).sum(1).max(), -pair.clamp(max=0).sum(1).min()) < 2**15


@pytest.mark.skipif(not HAS_VNNI, reason="the plain test does that here")
def test_a_cpu_without_vnni_gives_the_recorded_probabilities(real_encoder):
    test = "tests/test_released.py::test_a_saved_model_gives_its_recorded_probabilities"
    names = [f"{test}[models/{name}]" for name in ("compact", "irony")]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *names],
        cwd=planted.ROOT,
        env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        check=True,
    )


@pytest.mark.parametrize(
    ("in_int8", "limit"), [pytest.param(True, 0.02, marks=needs_int8), (False, 1e-5)]
)
@pytest.mark.parametrize("kind", ["roberta", "bert"])
def test_the_layers_are_those_of_plain_transformers(kind, in_int8, limit, tmp_path):
    encoder = planted.build_encoder(tmp_path, kind)
    texts = ["rain", "green river music paper " * 6, "thanks train", "", "cloud train"] * 40
    ours = LeanEncoder(encoder, EncoderSettings(encoder="toy"), None, in_int8)
    tokens = ours.marked(ours.tokenize(texts))
    plain = transformers.AutoModel.from_pretrained(encoder).requires_grad_(False)
    expected = [plain(ids[None].long())[0][0] for ids in tokens.passages()]
    assert error(ours.whole()(tokens).values, torch.cat(expected)) < limit + 0.005  # bf16
    means = torch.stack([states.mean(dim=0) for states in expected])
    assert error(ours.whole().means(tokens, 100), means) < limit


@needs_int8
def test_the_real_encoder_stays_close_to_fp32_on_any_text(real):
    ours, plain = real
    odd = ["😂" * 30, "ПРИВЕТ, как дела?", "0 1 2 3 4 5 6 7 8 9 " * 20, "!", ""]
    for texts in (timelines(planted.SAMPLE)["sample-1"], odd):
        tokens = ours.marked(ours.tokenize(list(texts)))
        with torch.no_grad():
            assert error(ours.whole()(tokens).values, plain.whole()(tokens).values) < 0.07
    assert (ours.hidden_size, ours.max_tokens) == (plain.hidden_size, plain.max_tokens)


@given(st.lists(st.text() | st.sampled_from([" ", "<s>", " <mask> ", "</s>", "rain"])).map("".join))
def test_the_tokens_are_those_of_transformers(real, text):
    ours, plain = (encoder.marked(encoder.tokenize([text])).values for encoder in real)
    assert torch.equal(ours, plain)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_an_error(name, encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "copy")
    (folder / name).write_bytes((encoder / name).read_bytes()[:100])
    with pytest.raises(ModelError, match="cannot be loaded as an encoder"):
        LeanEncoder(folder, TWO_LAYERS, None, False)


@pytest.mark.parametrize("name", ["compact", "irony"])
def test_neither_other_authors_nor_the_cores_change_an_answer(name, real_encoder, cores):
    authors = dict(list(timelines(planted.SAMPLE).items())[:4])
    cores(3)
    together = irostereo.load(name, device="cpu").predict(authors, lang="en", explain=True)
    cores(1)
    model = irostereo.load(name, device="cpu")
    for answer in together:
        assert model.predict({answer.id: authors[answer.id]}, lang="en", explain=True) == [answer]


@needs_int8
@pytest.mark.parametrize("name", ["compact", "irony"])
def test_a_shipped_model_starts_without_the_slow_imports(name, real_encoder):
    code = (
        f"import irostereo, sys; model = irostereo.load({name!r}, device='cpu'); "
        "model.predict({'a': ['Hi 😂']}, lang='en'); print(model.hardware[-4:], "
        "*{'transformers', 'nltk', 'sklearn', 'scipy', 'torch._dynamo'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["int8"]


def test_training_caches_each_lean_trunk_apart(real_encoder, dataset, tmp_path):
    def cached(**changes):
        settings = {"folds": 2, "layers": 1, "members": {"cewf": 1, "conv": 1}, **changes}
        model = irostereo.train(dataset, recipe="compact", settings=settings, cache=tmp_path)
        held_out = HeldOut.read(model.folder / "en").ballots["soft"]["transformer.cewf"]
        return model, held_out, len(list(tmp_path.iterdir()))

    _, held_out, files = cached()
    model, again, same = cached()
    assert (same, again.tolist()) == (files, held_out.tolist())
    assert model.hardware.endswith("int8") == HAS_INT8
    assert cached(layers=2)[2] == 2 * files


@needs_int8
def test_training_logs_the_precision_that_its_encoder_runs_in(real_encoder, dataset, caplog):
    settings = {"folds": 2, "layers": 1, "members": {"cewf": 1}}
    with caplog.at_level("INFO", "irostereo"):
        irostereo.train(dataset, recipe="compact", settings=settings, device="cpu")
    (line,) = (line for line in caplog.messages if line.startswith("training compact"))
    assert line.endswith("int8")


def test_a_chosen_precision_and_other_encoders_are_left_alone(monkeypatch, trained):
    assert "int8" not in irostereo.load(trained("irony")).hardware
    metadata = irostereo.load("irony").manifest.languages["en"].systems["irony"]
    assert for_frozen_encoder(choose_hardware("cpu"), metadata).is_lean
    monkeypatch.setenv("IROSTEREO_PRECISION", "fp32")
    assert not for_frozen_encoder(choose_hardware.__wrapped__("cpu"), metadata).is_lean


def test_each_job_has_one_thread_and_idle_cores_help_a_large_one(cores):
    cores(2)
    both = threading.Barrier(2, timeout=20)

    def part(number):
        both.wait()
        return number, torch.get_num_threads()

    (parts,) = on_each_core(lambda numbers: list(on_each_core(part, numbers)), [[1, 2]])
    assert parts == [(1, 1), (2, 1)]
    later = threading.Thread(target=lambda: parts.append(torch.get_num_threads()))
    later.start()
    later.join()
    assert parts[-1] == torch.get_num_threads() == 2


def test_a_jobs_error_reaches_the_caller(cores):
    cores(2)
    with pytest.raises(ZeroDivisionError):
        list(on_each_core(lambda row: list(on_each_core((1).__truediv__, row)), [[1, 0], [2]] * 9))
