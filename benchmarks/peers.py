"""Times irostereo against what a user would pick instead. The rows that take least come first."""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench, Run, command, encoder_folder, header, plain, python, row

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_FOLDS = 4


@cache
def _rates() -> dict[str, dict[str, int]]:
    return json.loads(python("-m", "benchmarks.rate").printed)


def rate(bench: Bench) -> None:
    header("precision", "GOP/s, plain torch", "packed")
    for precision, rates in _rates().items():
        row(precision, rates.get("plain", ""), rates.get("packed", ""))


def peers(bench: Bench) -> None:
    rate(bench)
    header(
        *("work", "authors", "peer", "its run", "our run", "times faster"),
        "share of the matrix rate, or accuracy",
    )
    short_jobs(bench)
    against_fasttext(bench)
    if "packed" in _rates()["bf16"]:
        against_minilm(bench, bench.count, "bf16", {})
    against_minilm(bench, bench.count_without_bf16 or bench.count, "fp32", harness.NO_BF16)
    against_scikit_learn(bench)


def _compare(work: str, count: int, peer: str, theirs: Run, ours: Run, remark: str = "") -> None:
    row(work, f"{count:,}", peer, theirs, ours, f"{theirs.seconds / ours.seconds:.2f}", remark)


def _best(timed: Callable[[], Run], times: int = 3) -> Run:
    return min(timed() for _ in range(times))


def short_jobs(bench: Bench) -> None:
    """The two commands of `make predict`. They also fill the caches for the rows to come."""
    torch = _best(lambda: python("-c", "import torch"))
    for dataset, option, name in (
        ("tests/sample", "-o", "out"),
        ("tests/timelines/everyday.csv", "--scores", "scores.csv"),
    ):
        words = ("predict.py", "-i", dataset, option, bench.fresh() / name)
        ours = _best(lambda words=words: python(*words), times=2)
        count = int(re.findall(r"answered (\d+)", ours.log)[0])
        _compare(f"`make predict`, {Path(dataset).name}", count, "`import torch`", torch, ours)


def against_fasttext(bench: Bench) -> None:
    if not shutil.which("fasttext"):
        row("`ngram`", "", "fastText", "skipped: the `fasttext` program is not on PATH", "", "", "")
        return
    model = bench.fresh() / "model"
    plain("fit_fasttext", bench.authors(bench.count), model)
    for count, times in ((bench.count, 3), (100 * bench.count, 1)):
        authors = bench.authors(count)
        theirs = _best(lambda at=authors: plain("fasttext", at, bench.fresh(), model), times)
        ours = _best(lambda at=authors: bench.predict(at, "ngram")[0], times)
        _compare("`ngram`", count, "fastText", theirs, ours)


def against_minilm(bench: Bench, count: int, precision: str, variables: Mapping[str, str]) -> None:
    authors, encoder = bench.authors(count), encoder_folder(_MINILM)
    dtype = {"bf16": "bfloat16", "fp32": "float32"}[precision]
    theirs = plain("sentence_encoder", authors, encoder, dtype, variables=variables)
    their_share = _share(authors, encoder, theirs, precision)
    for model in ("compact", "irony"):
        ours, _ = bench.predict(authors, model, ["--device", "cpu"], variables)
        own_precision = re.findall(r" on cpu.*\b(fp32|bf16|int8)\b", ours.log)[0]
        _compare(
            f"`{model}`{' without bf16' if variables else ''}",
            count,
            f"all-MiniLM-L6-v2 in {precision}",
            theirs,
            ours,
            f"{_share(authors, model, ours, own_precision)}; the peer {their_share}",
        )


def _share(authors: Path, model: str, run: Run, precision: str) -> str:
    per_second = _operations(authors, model) / run.seconds / 1e9
    return f"{per_second / max(_rates()[precision].values()):.0%} of {precision}'s"


@cache
def _operations(authors: Path, model: str) -> int:
    return int(python("-m", "benchmarks.operations", authors, model).printed)


def against_scikit_learn(bench: Bench) -> None:
    bench = replace(bench, corpus=bench.training_corpus or bench.corpus, work=bench.fresh())
    count = bench.training_count or len(list(bench.corpus.glob("*.xml")))
    authors, folds, model = bench.authors(count), bench.work / "folds.txt", bench.fresh()
    lines = [line.split(":::", 1) for line in (authors / "truth.txt").read_text().splitlines()]
    by_class = sorted(lines, key=lambda line: line[1])
    folds.write_text("".join(f"{name}:::{at % _FOLDS}\n" for at, (name, _) in enumerate(by_class)))
    ours = command("train", "-i", authors, "-o", model, "--recipe", "ngram", "--folds-file", folds)
    theirs = plain("cross_validate", authors, folds)
    (part,) = json.loads((model / "manifest.json").read_text("utf-8"))["languages"].values()
    accuracy = f"{part['scores']['ensemble']['accuracy']:.3f}; the peer {float(theirs.printed):.3f}"
    _compare("training `ngram`", count, "scikit-learn", theirs, ours, accuracy)
