"""Several runs on the same authors: scores with intervals, and a paired test for every two."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from irostereo.data import measures
from irostereo.data.label_columns import Names
from irostereo.data.problems import some
from irostereo.errors import DataError
from irostereo.evaluation.formats import Number, Row
from irostereo.evaluation.scores_file import outcomes_from_scores
from irostereo.evaluation.scoring import NO_ANSWER, Outcome, Truths, run_from_answers
from irostereo.progress import log
from irostereo.store import Array

BASELINE = "majority class"
NOTE = """Low and high bound a 95% interval: Wilson's for accuracy, a bootstrap's for macro-F1.
Each p is an exact McNemar test of accuracy, Holm-corrected for all tests in the table."""

_RESAMPLES = 2000


def compare(paths: Sequence[Path], truths: Truths, names: Names = "auto") -> list[Row]:
    """A row for each scores file or folder of answers, and for the majority class; and that for
    each language and label column."""
    runs = {name: _read(path, truths, names) for name, path in _named(paths).items()}
    rows: list[dict[str, str | Number]] = []
    tests: list[tuple[int, str, float]] = []
    for place, (lang, _) in enumerate(truths):
        first = next(iter(runs.values()))[place]
        for at, column in enumerate(first.columns):
            truth = first.truth[:, at]
            majority = np.full(len(truth), Counter(truth.tolist()).most_common(1)[0][0])
            given = {name: run[place].answers[:, at] for name, run in runs.items()}
            earlier: dict[str, Array] = {}
            for name, answers in {BASELINE: majority, **given}.items():
                right = answers == truth
                for other, other_right in earlier.items():
                    only = int(np.sum(right & ~other_right)), int(np.sum(~right & other_right))
                    tests.append((len(rows), f"p vs {other}", measures.mcnemar_p(*only)))
                earlier[name] = right
                where = {"lang": lang or "", "column": column, "run": name}
                rows.append({**where, **_figures(truth, answers)})
    for (row, heading, _), p in zip(tests, holm([p for *_, p in tests]), strict=True):
        rows[row][heading] = Number(p, ".3g")
    idle = {key for key in ("lang", "column", "missing") if len({row[key] for row in rows}) == 1}
    return [{key: cell for key, cell in row.items() if key not in idle} for row in rows]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction (1979), which bounds the chance of any false finding among them."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(corrected.tolist())


def macro_f1_interval(truth: Array, answers: Array) -> tuple[float, float]:
    """The Bayesian bootstrap, which draws the confusion matrix anew.

    One imagined right answer and one wrong are spread over the classes, as in Jeffreys' interval.
    A perfect score on a few authors would otherwise look certain.
    """
    _, numbers = np.unique(np.concatenate([truth, answers]), return_inverse=True)
    seen, counts = np.unique(numbers.reshape(2, -1), axis=1, return_counts=True)
    classes = np.unique(seen[0])
    true, given = np.hstack([seen, [classes, classes], [classes, np.roll(classes, 1)]])
    weights = np.concatenate([counts, np.full(2 * len(classes), 1 / len(classes))])
    drawn = np.random.default_rng(0).dirichlet(weights, _RESAMPLES)
    is_true, is_given = true[:, None] == classes, given[:, None] == classes
    f1 = 2 * (drawn @ (is_true & is_given)) / (drawn @ is_true + drawn @ is_given)
    low, high = np.quantile(f1.mean(axis=1), [0.025, 0.975]).tolist()
    score = measures.macro_f1(truth, answers)
    return min(low, score), max(high, score)


def _figures(truth: Array, answers: Array) -> Mapping[str, Number]:
    accuracy = measures.accuracy(truth, answers)
    figures = {
        "authors": Number(len(truth), "d"),
        "missing": Number(int(np.sum(answers == NO_ANSWER)), "d"),
    }
    for name, score, (low, high) in (
        ("accuracy", accuracy, measures.wilson_interval(accuracy, len(truth))),
        ("macro-F1", measures.macro_f1(truth, answers), macro_f1_interval(truth, answers)),
    ):
        figures[name] = Number(score)
        figures |= {f"{name} low": Number(low, ".3f"), f"{name} high": Number(high, ".3f")}
    return figures


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """By their stems, or where those are alike, by their paths."""
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise DataError(f"{path}: is given twice")
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    if len({BASELINE, *stems}) <= len(paths):
        stems = [f"./{path}" if str(path) == BASELINE else str(path) for path in paths]
    return dict(zip(stems, paths, strict=True))


def _read(path: Path, truths: Truths, names: Names) -> list[Outcome]:
    if path.is_dir():
        outcomes = list(run_from_answers(path, truths, names).values())
    else:
        outcomes = outcomes_from_scores(path, truths, names)
    missing = list(chain.from_iterable(outcome.missing for outcome in outcomes))
    if len(missing) == sum(len(outcome.truth) for outcome in outcomes):
        raise DataError(f"{path}: answers none of the truth's authors, such as {some(missing)}")
    if missing:
        log.warning(
            "%s has no answer for %d authors, who count as wrong: %s",
            path,
            len(missing),
            some(missing),
        )
    for outcome in outcomes:
        if foreign := set(outcome.answers.flat) - {NO_ANSWER, *outcome.truth.flat}:
            log.warning(
                "%s has labels that the truth lacks, which are wrong: %s", path, some(foreign)
            )
    return outcomes
