"""Times each recipe's training and prediction."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Run, command, header, python, row

_RECIPES = ("ngram", "svm", "lr", "rf", "cnn", "invariant", "blend", "compact", "auto")
# These would take a quarter of an hour for 1,800 authors; the `scale` part pays that for one.
_WITH_ENCODER = ("blend", "compact", "auto")
_COLUMNS = (
    *("train 180", "Python"),
    *("predict 1", "Python"),
    *("180", "Python", "`--report`"),
    *("1,800", "Python"),
)
_TRAIN = "import irostereo, sys; irostereo.train(*sys.argv[1:3], recipe=sys.argv[3])"
_PREDICT = "import irostereo, sys; irostereo.load(sys.argv[1]).predict(sys.argv[2])"


def _runs(bench: Bench, recipe: str) -> Iterator[Run]:
    single, some, model = bench.authors(1), bench.authors(180), bench.fresh()
    yield command("train", "-i", some, "-o", model, "--recipe", recipe)
    yield python("-c", _TRAIN, some, bench.fresh(), recipe)
    yield from _both_ways(bench, single, model)
    yield from _both_ways(bench, some, model)
    yield bench.predict(some, model, ["--report", bench.fresh() / "report.html"])[0]
    if recipe not in _WITH_ENCODER:
        yield from _both_ways(bench, bench.authors(1800), model)


def _both_ways(bench: Bench, authors: Path, model: Path) -> Iterator[Run]:
    yield bench.predict(authors, model)[0]
    yield python("-c", _PREDICT, model, authors)


def every_recipe(bench: Bench) -> None:
    header("recipe", *_COLUMNS)
    for recipe in _RECIPES:
        cells = [f"{run.seconds:.1f}" for run in _runs(bench, recipe)]
        row(f"`{recipe}`", *cells, *[""] * (len(_COLUMNS) - len(cells)))
