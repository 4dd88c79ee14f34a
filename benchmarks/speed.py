"""Times irostereo against plain code, and at scale, as Markdown tables. Needs an idle machine."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.harness import Bench, Run, command, header, python, row
from benchmarks.recipes import every_recipe

_SMALL = "distilbert/distilroberta-base@fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b"
_BASE = "FacebookAI/roberta-base"
_LARGE = "FacebookAI/roberta-large"
_CPU = ("--device", "cpu")
# Hides the CPU's bf16 instructions and leaves it the rest.
_NO_BF16 = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"}
_COLUMNS = ("what", "authors", "baseline", "irostereo", "times faster", "same labels")


def _compare(what: str, authors: object, baseline: Run, ours: Run, same: str = "") -> None:
    row(what, authors, baseline, ours, f"{baseline.seconds / ours.seconds:.2f}", same)


def _same(first: Sequence[str], second: Sequence[str]) -> str:
    return f"{sum(a == b for a, b in zip(first, second, strict=True))} of {len(first)}"


def _encoder(name: str) -> str:
    """In another process, because a child's peak memory counts from the size of this one."""
    code = f"from irostereo.nn.hub import locate_encoder; print(locate_encoder({name!r})[0])"
    return python("-c", code).printed.strip()


def _plain(bench: Bench, task: str, authors: Path, *words: object) -> Run:
    return python("-m", "benchmarks.plain", task, authors, bench.fresh(), *words)


def compact(bench: Bench) -> None:
    header(*_COLUMNS)
    authors = bench.authors(60)
    encoder = _encoder(_SMALL)
    baseline = _plain(bench, "transformer", authors, encoder, "once", "cpu")
    ours, answers = bench.predict(authors, "compact", _CPU)
    _compare("`compact` against one plain pass", 60, baseline, ours)
    without, _ = bench.predict(authors, "compact", _CPU, _NO_BF16)
    _compare("the same, on a CPU without bf16", 60, baseline, without)
    fp32, exact = bench.predict(authors, "compact", _CPU, {"IROSTEREO_PRECISION": "fp32"})
    _compare("automatic precision against fp32", 60, fp32, ours, _same(answers, exact))
    _compare("the same, on a CPU without bf16", 60, fp32, without)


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
    baseline = _plain(bench, "transformer", authors, _encoder(_LARGE), "published", "cpu")
    ours, _ = bench.predict(authors, model, _CPU)
    _compare("`paper` against 16 plain passes", count, baseline, ours)
    return baseline


def paper(bench: Bench) -> None:
    header(*_COLUMNS)
    model = _barely_trained(bench, "paper", _LARGE)
    baseline = _paper_against_published(bench, model, 1)
    without, _ = bench.predict(bench.authors(1), model, _CPU, _NO_BF16)
    _compare("the same, on a CPU without bf16", 1, baseline, without)
    # Checking and loading 10 GB is paid once, so one author alone hides the cost of the next.
    _paper_against_published(bench, model, 2)


def gpu(bench: Bench) -> None:
    header(*_COLUMNS)
    model = _barely_trained(bench, "paper", _LARGE)
    authors, encoder = bench.authors(180), _encoder(_LARGE)
    ours, _ = bench.predict(authors, model, ["--device", "cuda"])
    baseline = _plain(bench, "transformer", authors, encoder, "published", "cuda")
    _compare("`paper` against 16 plain passes, GPU", 180, baseline, ours)
    _compare_steps("a training step, GPU", encoder, "cuda", 30)


def tuned(bench: Bench) -> None:
    """The recipes that tune every layer, as far as a CPU can afford them."""
    header(*_COLUMNS)
    for recipe, encoder in (("paper", _LARGE), ("roberta-irony", _BASE)):
        _compare_steps(f"a training step of `{recipe}`", _encoder(encoder), "cpu", 2)
    header("`roberta-irony`, authors", "run")
    model = _barely_trained(bench, "roberta-irony", _BASE)
    for count in (1, 18):
        row(count, bench.predict(bench.authors(count), model, _CPU)[0])


def ngram(bench: Bench) -> None:
    header(*_COLUMNS)
    saved, authors = bench.fresh() / "pipeline.pickle", bench.authors(1800)
    python("-m", "benchmarks.plain", "fit_tfidf", bench.authors(180), saved)
    baseline = _plain(bench, "tfidf", authors, saved)
    _compare("`ngram` against scikit-learn", 1800, baseline, bench.predict(authors, "ngram")[0])


def ray(bench: Bench) -> None:
    header(*_COLUMNS)
    alone, answers = bench.predict(bench.authors(1800), "ngram")
    shared, shared_answers = bench.predict(bench.authors(1800), "ngram", ["--ray", "local"])
    _compare(
        "`ngram --ray local` against `ngram`", 1800, alone, shared, _same(answers, shared_answers)
    )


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


def rate(bench: Bench) -> None:
    header("precision", "GFLOP/s, plain torch", "packed")
    for precision in ("fp32", "auto"):
        rates = python("-m", "benchmarks.rate", variables={"IROSTEREO_PRECISION": precision})
        row(*rates.printed.split())


PARTS = {
    part.__name__: part
    for part in (rate, startup, ngram, compact, early, paper, tuned, scale, ray, gpu)
}
PARTS["recipes"] = every_recipe


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--work", type=click.Path(path_type=Path), help="Keep inputs and models here.")
def main(corpus: Path, parts: Sequence[str], work: Path | None) -> None:
    if not (corpus / "truth.txt").exists():
        raise click.UsageError(f"{corpus}: expected a language folder with its truth.txt")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (work or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in parts or [name for name in PARTS if name != "gpu"]:
            PARTS[name](Bench(corpus.resolve(), folder))


if __name__ == "__main__":
    main()
