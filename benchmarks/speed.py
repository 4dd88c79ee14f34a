"""Times irostereo against peers, by feature and at scale. It needs an idle machine."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from benchmarks.features import features
from benchmarks.harness import (
    NO_BF16,
    Bench,
    Run,
    command,
    encoder_folder,
    header,
    plain,
    python,
    row,
)
from benchmarks.peers import peers, rate
from benchmarks.recipes import every_recipe

_BASE = "FacebookAI/roberta-base"
_LARGE = "FacebookAI/roberta-large"
_CPU = ("--device", "cpu")
_COLUMNS = ("what", "authors", "baseline", "irostereo", "times faster", "same labels")


def _compare(what: str, authors: object, baseline: Run, ours: Run, same: str = "") -> None:
    row(what, authors, baseline, ours, f"{baseline.seconds / ours.seconds:.2f}", same)


def _same(first: Sequence[str], second: Sequence[str]) -> str:
    return f"{sum(a == b for a, b in zip(first, second, strict=True))} of {len(first)}"


def early(bench: Bench) -> None:
    header(*_COLUMNS)
    full, answers = bench.predict(bench.authors(180), "compact", _CPU)
    quick, quick_answers = bench.predict(bench.authors(180), "compact", [*_CPU, "--early-exit"])
    _compare("`--early-exit` against `compact`", 180, full, quick, _same(answers, quick_answers))


def _barely_trained(bench: Bench, recipe: str, encoder: str) -> Path:
    """All members at full size. Speed does not depend on how well they were trained."""
    if not ((model := bench.work / recipe) / "manifest.json").exists():
        settings = (f"encoder={encoder}", "training.epochs=1", "conv.training.epochs=1")
        options = [word for setting in settings for word in ("--set", setting)]
        command("train", "-i", bench.authors(8, 1), "-o", model, "--recipe", recipe, *options)
    return model


def _compare_steps(what: str, encoder: str, device: str, count: int) -> None:
    runs = (
        python("-m", "benchmarks.step", side, encoder, device, count) for side in ("plain", "ours")
    )
    _compare(what, "", *(run._replace(seconds=float(run.printed)) for run in runs))


def _paper_against_published(bench: Bench, model: Path, count: int) -> Run:
    authors = bench.authors(count)
    baseline = plain("published", authors, bench.fresh(), encoder_folder(_LARGE), "cpu")
    ours, _ = bench.predict(authors, model, _CPU)
    _compare("`paper` against 16 plain passes", count, baseline, ours)
    return baseline


def paper(bench: Bench) -> None:
    header(*_COLUMNS)
    model = _barely_trained(bench, "paper", _LARGE)
    baseline = _paper_against_published(bench, model, 1)
    without, _ = bench.predict(bench.authors(1), model, _CPU, NO_BF16)
    _compare("the same, on a CPU without bf16", 1, baseline, without)
    # Checking and loading 10 GB is paid once, so one author alone hides the cost of the next.
    _paper_against_published(bench, model, 2)


def gpu(bench: Bench) -> None:
    header(*_COLUMNS)
    model = _barely_trained(bench, "paper", _LARGE)
    authors, encoder = bench.authors(180), encoder_folder(_LARGE)
    ours, _ = bench.predict(authors, model, ["--device", "cuda"])
    baseline = plain("published", authors, bench.fresh(), encoder, "cuda")
    _compare("`paper` against 16 plain passes, GPU", 180, baseline, ours)
    _compare_steps("a training step, GPU", encoder, "cuda", 30)


def tuned(bench: Bench) -> None:
    """The recipes that tune every layer, as far as a CPU can afford them."""
    header(*_COLUMNS)
    for recipe, encoder in (("paper", _LARGE), ("roberta-irony", _BASE)):
        _compare_steps(f"a training step of `{recipe}`", encoder_folder(encoder), "cpu", 2)
    header("`roberta-irony`, authors", "run")
    model = _barely_trained(bench, "roberta-irony", _BASE)
    for count in (1, 18):
        row(count, bench.predict(bench.authors(count), model, _CPU)[0])


def startup(bench: Bench) -> None:
    header("command", "slowest of five")
    for words in (["--help"], ["predict", "--help"], ["predict", "--vot"], ["train", "-i", "x"]):
        row(f"`irostereo {' '.join(words)}`", max(command(*words) for _ in range(5)))


def scale(bench: Bench) -> None:
    header("model", "authors", "run", "time an author, relative", "memory, relative")
    for model, counts in (("ngram", (180, 1800, 18_000)), ("compact", (180, 1800))):
        first = None
        for count in counts:
            options = [*_CPU, "--scores", bench.fresh() / "scores.csv"]
            run, _ = bench.predict(bench.authors(count), model, options)
            first = first or run
            pace = run.seconds / count / (first.seconds / counts[0])
            row(f"`{model}`", count, run, f"{pace:.2f}", f"{run.peak_mb / first.peak_mb:.2f}")


PARTS = {
    part.__name__: part
    for part in (peers, features, rate, startup, early, paper, tuned, scale, gpu)
}
PARTS["recipes"] = every_recipe
# `peers` prints the rates too.
_ONLY_BY_NAME = ("rate", "gpu")
_CORPUS = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command(help=__doc__)
@click.argument("corpus", type=_CORPUS)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--work", type=click.Path(path_type=Path), help="Keep inputs and models here.")
@click.option(
    "--authors",
    "count",
    type=_COUNT,
    default=180,
    show_default=True,
    help="For peers. fastText also gets 100 times as many, and features gets twice as many.",
)
@click.option(
    "--authors-without-bf16", "count_without_bf16", type=_COUNT, help="Default: --authors."
)
@click.option("--training-corpus", type=_CORPUS, help="For peers' training. Default: CORPUS.")
@click.option("--training-authors", "training_count", type=_COUNT, help="Default: all.")
@click.option("--image", help="Also time features in this image, which $DOCKER runs.")
def main(corpus: Path, parts: Sequence[str], work: Path | None, **options: Any) -> None:
    for folder in (corpus, options["training_corpus"] or corpus):
        if not (folder / "truth.txt").exists():
            raise click.UsageError(f"{folder}: expected a language folder with its truth.txt")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (work or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in parts or [name for name in PARTS if name not in _ONLY_BY_NAME]:
            PARTS[name](Bench(corpus, folder, **options))


if __name__ == "__main__":
    main()
