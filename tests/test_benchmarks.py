"""The benchmarks still run. No time is asserted."""

import re
import shutil
import sys

import pytest

from benchmarks import forms, gpu, operations, peers, plain, rate, step
from benchmarks.harness import Bench, encoder_folder
from irostereo.data.datasets import open_dataset
from tests import planted
from tests.pretend_card import pretend_card


def test_the_scikit_learn_peer_learns(dataset, tmp_path, capsys):
    folds = tmp_path / "folds.txt"
    names = sorted(truth := planted.truth_of(dataset), key=truth.get)
    folds.write_text("".join(f"{name}:::{at % 2}\n" for at, name in enumerate(names)))
    plain.cross_validate(dataset / "en", folds)
    assert float(capsys.readouterr().out) == 1


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
def test_the_fasttext_peer_labels_authors(dataset, unseen, tmp_path):
    plain.fit_fasttext(dataset / "en", tmp_path / "model")
    plain.fasttext(unseen / "en", tmp_path, tmp_path / "model")
    for name, label in planted.truth_of(unseen).items():
        assert f'type="{label}"' in (tmp_path / f"{name}.xml").read_text()


def test_the_published_procedure_answers_every_author(encoder, unseen, tmp_path):
    authors = Bench(unseen / "en", tmp_path).authors(3, tweets=2)
    plain.published(authors, tmp_path, encoder, "cpu")
    assert len(list(tmp_path.glob("*.xml"))) == 3


def test_operations_are_those_that_torch_counts_for_the_peer(encoder, unseen, tmp_path):
    from torch.utils.flop_counter import FlopCounterMode

    # With one tweet to an author, there is no padding.
    authors = Bench(unseen / "en", tmp_path).authors(3, tweets=1)
    with FlopCounterMode(display=False) as counter:
        assert len(plain.sentence_encoder(authors, encoder, "float32")) == 3
    (in_layers,) = (
        by_kind for name, by_kind in counter.get_flop_counts().items() if name.endswith(".encoder")
    )
    products = sum(count for kind, count in in_layers.items() if "addmm" in str(kind))
    assert operations.of_encoder(authors, encoder) == products


def test_every_form_holds_the_same_authors(unseen, tmp_path):
    def timelines(path):
        return sorted(entry.read().tweets for entry in open_dataset(path)[0].entries)

    authors = Bench(unseen / "en", tmp_path).authors(3)
    forms.write_forms(authors, tmp_path)
    for name in forms.FORMS.values():
        assert timelines(tmp_path / name) == timelines(authors)


def test_both_sides_of_the_training_step_train_the_whole_encoder_on_the_same_tokens(encoder):
    import torch
    from torch.nn.modules.module import register_module_forward_pre_hook
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    segments = torch.randint(5, 99, (12, 20))

    def steps_of(side):
        """For each step, the tokens that were embedded and the weights that had a gradient."""
        steps, read, timed = [], [], []

        def reading(module, inputs):
            if isinstance(module, torch.nn.Embedding) and module.num_embeddings > 99:
                read.extend(token for token in inputs[0].flatten().tolist() if token)

        def stepping(optimizer, arguments, options):
            weights = optimizer.param_groups[0]["params"]
            steps.append((read.copy(), sum(it.numel() for it in weights if it.grad is not None)))
            read.clear()

        with register_module_forward_pre_hook(reading), register_optimizer_step_pre_hook(stepping):
            side(encoder, "cpu", segments, lambda: timed.append(1))
        assert len(timed) == 3
        return steps

    theirs, ours = steps_of(step.plain), steps_of(step.ours)
    assert [(len(tokens), weights) for tokens, weights in ours] == [(80, theirs[0][1])] * 3
    for steps in (theirs, ours):
        assert sorted(token for tokens, _ in steps for token in tokens) == sorted(
            segments.flatten().tolist()
        )


@pytest.mark.skipif(sys.platform == "win32", reason="needs wait4")
def test_a_benchmark_prints_its_row(dataset, tmp_path, capsys):
    peers.against_scikit_learn(Bench(dataset / "en", tmp_path))
    assert capsys.readouterr().out.startswith("| training `ngram` | 24 | scikit-learn |")


def test_the_gpu_check_skips_without_a_card(capsys, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert gpu.main() == 0
    assert capsys.readouterr().out.startswith("skipped: ")


def test_the_gpu_benchmarks_run_on_a_pretend_card(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("torch.cuda.synchronize", lambda: None)
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    gpu.write_random_encoder(tmp_path, shape)
    with pretend_card():
        gpu.attention_shapes(tmp_path, "cuda", 2)
        gpu.training_steps(tmp_path, "cuda", 1)
    assert len(re.findall(r"\d\.\d{3}", capsys.readouterr().out)) == 6


def test_a_benchmark_finds_its_encoder(encoder):
    assert encoder_folder(str(encoder)) == str(encoder)


def test_the_rate_is_given_for_each_precision():
    assert list(rate.rates(rows=32)) == ["fp32", "bf16", "int8"]
