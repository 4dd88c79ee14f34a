"""Times each feature by command, from Python and in the container, on few authors and on many."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.forms import FORMS
from benchmarks.harness import Bench, Failed, Run, command, header, python, row, timed

_FEW = 8
# A neural model gets fewer authors, and training with one shorter timelines too.
_NEURAL_SHARE = 0.1
_TWEETS_TO_TRAIN = 10

_NGRAM = "irostereo.load('ngram')"
_LISTS = """
from benchmarks.plain import by_author, timelines
authors, truth = dict(timelines(path)), by_author(Path(path, "truth.txt"))
"""
_ESTIMATOR = """
X, y = list(authors.values()), [truth[name] for name in authors]
irostereo.AuthorProfiler("ngram").fit(X, y).predict(X)
"""


class Feature(NamedTuple):
    name: str
    count: int
    dataset: Path
    words: Sequence[object] = ()
    """The command, if there is one."""
    code: str = ""
    """The same from Python, with the dataset as `path`."""


def _features(bench: Bench, count: int) -> Iterator[Feature]:
    authors, forms = bench.authors(count), bench.fresh()
    python("-m", "benchmarks.forms", authors, forms)
    for name, path in {"XML": authors, **{it: forms / FORMS[it] for it in FORMS}}.items():
        words = ("predict", "-m", "ngram", "-i", path, "--scores", "NEW.csv")
        yield Feature(name, count, path, words, f"{_NGRAM}.predict(path)")
    frame = f"import pandas; irostereo.to_frame({_NGRAM}.predict(pandas.read_parquet(path)))"
    yield Feature("a pandas frame", count, forms / FORMS["Parquet"], code=frame)
    yield Feature("a mapping", count, authors, code=f"{_LISTS}{_NGRAM}.predict(authors, lang='en')")
    yield Feature("`embed`", count, authors, code=f"{_NGRAM}.embed(path)")
    yield Feature("the estimator", count, authors, code=_LISTS + _ESTIMATOR)
    yield Feature("`explain`", count, authors, ("explain", "-m", "ngram", "-i", authors))

    # Answers with the corpus's own labels.
    model, answers, scores = bench.fresh(), bench.fresh(), bench.fresh() / "scores.csv"
    command("train", "-i", bench.authors(_FEW), "-o", model, "--recipe", "ngram")
    command("predict", "-m", model, "-i", authors, "-o", answers, "--scores", scores)
    yield Feature("`evaluate`", count, authors, ("evaluate", "-t", authors, "-p", answers))
    yield Feature("`compare`", count, authors, ("compare", "-t", authors, answers, scores))
    words = ("predict", "-m", "ngram", "-i", authors, "--report", "NEW.html")
    code = f"{_NGRAM}.predict(path, explain=True)"
    yield Feature("`--report`", count, authors, words, code)
    words = ("train", "-i", authors, "-o", "NEW", "--recipe", "ngram")
    code = "irostereo.train(path, recipe='ngram')"
    yield Feature("training `ngram`, with its report", count, authors, words, code)

    fewer = bench.authors(neural_count := max(1, round(_NEURAL_SHARE * count)))
    words = ("predict", "-m", "irony", "-i", fewer, "--tweet-scores", "NEW.csv")
    code = "irostereo.load('irony').predict(path, tweet_scores=True)"
    yield Feature("`irony --tweet-scores`", neural_count, fewer, words, code)


def _default_training(bench: Bench) -> Feature:
    authors = bench.authors(3 * _FEW, _TWEETS_TO_TRAIN)
    name = f"training the default recipe, on {_TWEETS_TO_TRAIN} tweets each"
    words = ("train", "-i", authors, "-o", "NEW")
    return Feature(name, 3 * _FEW, authors, words, "irostereo.train(path)")


def _with_outputs(bench: Bench, words: Sequence[object]) -> list[object]:
    return [bench.fresh() / str(word) if str(word).startswith("NEW") else word for word in words]


def _in_container(bench: Bench, words: Sequence[object]) -> Run:
    engine = shlex.split(os.environ.get("DOCKER") or "docker")
    volumes = [f"{bench.corpus}:{bench.corpus}:ro", f"{bench.work}:{bench.work}"]
    return timed(
        *(*engine, "run", "--rm", "--network=none", f"--user={os.getuid()}"),
        *(f"--volume={volume}" for volume in volumes),
        *("--entrypoint=irostereo", bench.image, *_with_outputs(bench, words)),
    )


def _cell(run: Callable[[], Run], only_seconds: bool = False) -> str:
    try:
        done = run()
    except Failed as failure:
        return f"failed: {str(failure).splitlines()[-1]}"
    return f"{done.seconds:.1f} s" if only_seconds else f"{done} ({done.cpu_seconds:.1f} s of CPU)"


def _time(bench: Bench, feature: Feature) -> None:
    start = "import sys, irostereo; from pathlib import Path; path = sys.argv[1]\n"
    name, count, dataset, words, code = feature
    row(
        name,
        f"{count:,}",
        _cell(lambda: command(*_with_outputs(bench, words))) if words else "",
        _cell(lambda: python("-c", start + code, dataset)) if code else "",
        # The engine's own process says nothing of the container's memory or CPU time.
        _cell(lambda: _in_container(bench, words), only_seconds=True)
        if words and bench.image
        else "",
    )


def features(bench: Bench) -> None:
    header("feature", "authors", "command", "Python", "container")
    for count in sorted({_FEW, 2 * bench.count}):
        for feature in _features(bench, count):
            _time(bench, feature)
    _time(bench, _default_training(bench))
