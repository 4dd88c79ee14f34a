"""`make gpu-check`: the tests that need a card, then benchmarks, with no network or corpus."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

from benchmarks import step
from benchmarks.harness import ROOT, header, row
from irostereo.nn.encoder import Encoder
from irostereo.nn.hardware import choose_hardware
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Sequences

_LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16}
_WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def write_random_encoder(folder: Path, shape: dict[str, int]) -> None:
    """Speed does not depend on what the weights have learnt."""
    config = transformers.RobertaConfig(
        **shape, intermediate_size=4 * shape["hidden_size"], max_position_embeddings=514
    )
    transformers.RobertaModel(config).save_pretrained(folder)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "a"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)


def training_steps(folder: Path, device: str, count: int) -> None:
    header("a training step", "seconds")
    for side in ("plain", "ours"):
        row(side, f"{step.seconds(side, str(folder), device, count):.3f}")


@torch.no_grad()
def attention_shapes(folder: Path, device: str, count: int) -> None:
    """If cuDNN plans anew for each shape, only its first pass is slow."""
    hardware = choose_hardware(device)
    stack = Encoder(folder, EncoderSettings(encoder="random")).whole()
    hardware.place(stack.for_inference(hardware))
    batches = [
        Sequences.join(torch.randint(5, 1000, (length,)) for length in (longest, 40, 30, 20))
        for longest in range(64, 64 + count + 1)
    ]

    def seconds(chosen: list[Sequences]) -> str:
        started = time.perf_counter()
        for batch in chosen:
            stack(batch).values.sum().item()
        return f"{time.perf_counter() - started:.3f}"

    header(f"attention on {count} shapes", "first pass, seconds", "second pass")
    for name, kernels in (("torch's choice", None), ("without cuDNN", _WITHOUT_CUDNN)):
        with sdpa_kernel(kernels) if kernels else nullcontext():
            seconds(batches[:1])
            row(name, seconds(batches[1:]), seconds(batches[1:]))


def main() -> int:
    if not torch.cuda.is_available():
        print(f"skipped: torch {torch.__version__} sees no CUDA card")
        return 0
    print(choose_hardware("cuda"), flush=True)
    tests = [sys.executable, "-m", "pytest", "-rs", "-m", "cuda", "tests/test_cuda.py"]
    status = subprocess.call(tests, cwd=ROOT, env={**os.environ, "HF_HUB_OFFLINE": "1"})
    with tempfile.TemporaryDirectory() as folder:
        write_random_encoder(Path(folder), _LARGE)
        attention_shapes(Path(folder), "cuda", 50)
        training_steps(Path(folder), "cuda", 30)
    return status


if __name__ == "__main__":
    sys.exit(main())
