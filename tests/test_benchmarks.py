"""The benchmarks still run. No time is asserted."""

import re
import sys

import pytest

from benchmarks import gpu, plain, rate, speed, step
from benchmarks.harness import Bench
from tests import planted
from tests.pretend_card import pretend_card


def test_the_scikit_learn_baseline_labels_authors(dataset, unseen, tmp_path):
    plain.fit_tfidf(dataset / "en", tmp_path / "saved")
    plain.tfidf(unseen / "en", tmp_path, tmp_path / "saved")
    for name, label in planted.truth_of(unseen).items():
        assert f'type="{label}"' in (tmp_path / f"{name}.xml").read_text()


@pytest.mark.parametrize("procedure", ["once", "published"])
def test_the_transformer_baseline_answers_every_author(procedure, encoder, unseen, tmp_path):
    authors = Bench(unseen / "en", tmp_path).authors(3, tweets=2)
    plain.transformer(authors, tmp_path, encoder, procedure, "cpu")
    assert len(list(tmp_path.glob("*.xml"))) == 3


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
def test_a_benchmark_prints_its_row(dataset, tmp_path, capsys, monkeypatch):
    authors = Bench.authors
    monkeypatch.setattr(Bench, "authors", lambda self, count: authors(self, min(count, 30)))
    speed.ngram(Bench(dataset / "en", tmp_path))
    assert capsys.readouterr().out.splitlines()[-1].startswith("| `ngram` against scikit-learn |")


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
    assert speed._encoder(str(encoder)) == str(encoder)


def test_the_rate_is_given_plain_and_packed(capsys):
    rate.main(rows=8)
    assert re.fullmatch(r"(float32|bfloat16) \d+ \d+\n", capsys.readouterr().out)
