"""A whole prediction run: a dataset in; answers, scores and a report out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from irostereo.data.answers import AnswerFolder
from irostereo.data.datasets import Group
from irostereo.data.truth import some
from irostereo.ensemble.prediction import FULL_VOTE, Failure, Options, Prediction
from irostereo.errors import IrostereoError, OutputError
from irostereo.inference.model import Model
from irostereo.progress import Progress, log
from irostereo.report.scores import AuthorSheet, TweetSheet
from irostereo.store import require_writable


@dataclass(frozen=True)
class Destinations:
    """Where a run writes."""

    answers: Path
    scores: Path | None = None
    report: Path | None = None
    tweet_scores: Path | None = None


@dataclass
class Summary:
    """What a run did."""

    authors: int
    labels: Counter[str] = field(default_factory=Counter)
    decided_early: int = 0
    is_complete: bool = False
    """Whether every author was answered and every file written."""


def label_dataset(
    model: Model,
    groups: Sequence[Group],
    to: Destinations,
    options: Options,
    lang: str | None = None,
    ray: str | None = None,
) -> Summary:
    """Checks all that it can before the first author, and answers past unusable files."""
    entries = [entry for group in groups for entry in group.entries]
    model = model.for_dataset(entries)
    model.check(options)
    inputs = [Path(group.origin) for group in groups]
    answers = AnswerFolder(to.answers, model.manifest.languages, inputs)
    tables = ((path, (".csv",)) for path in (to.scores, to.tweet_scores))
    for path, suffixes in (*tables, (to.report, (".html", ".htm"))):
        if path:
            _check_side_file(path, suffixes, answers, inputs)
    if to.scores and to.tweet_scores and to.scores.resolve() == to.tweet_scores.resolve():
        raise OutputError(f"{to.scores}: given for both --scores and --tweet-scores")
    name = model.folder.resolve().name
    log.info(
        "model %s (%s) on %s; %d authors",
        name,
        model.manifest.about.question,
        "Ray" if ray else model.hardware,
        len(entries),
    )

    summary = Summary(len(entries))
    predictions: list[Prediction] = []
    failures: list[Failure] = []
    too_short: list[str] = []
    retweets = 0
    wanted = ((to.scores, AuthorSheet), (to.tweet_scores, TweetSheet))
    sheets = {path: kind(model.manifest) for path, kind in wanted if path}
    results = model.stream(entries, options, Progress("predicting"), lang, ray)
    try:
        for result in results:
            if isinstance(result, Failure):
                log.error("%s", result.message)
                failures.append(result)
                continue
            answers.write(result.id, result.lang, result.labels)
            summary.labels[result.label] += 1
            too_short += [result.id] if result.too_short else []
            summary.decided_early += result.decided_by != FULL_VOTE
            retweets += result.retweets_left_out
            predictions += [replace(result, tweet_scores=())] if to.report else []
            for sheet in sheets.values():
                sheet.add(result)
        for path, sheet in sheets.items() if summary.labels else ():
            sheet.write(path)
        if to.report and predictions:
            from irostereo.report.pages import ReportedRun, write_prediction_report  # imports Jinja

            dataset = Path(os.path.commonpath([path.absolute() for path in inputs])).name
            run = ReportedRun(name, model.manifest, dataset, options.is_calibrated)
            write_prediction_report(to.report, predictions, failures, run)
        summary.is_complete = not failures
    except IrostereoError as error:
        if not summary.labels:
            raise
        # Such as a full disk, which would fail every remaining author too.
        log.error("%s", error)
    finally:
        results.close()

    if retweets:
        log.info("%d retweets were left out, as the model was trained without them", retweets)
    if too_short:
        log.warning(
            "%d authors have too few tweets for the model's usual accuracy: %s",
            len(too_short),
            some(set(too_short)),
        )
    if leftovers := list(answers.leftovers()):
        log.warning(
            "%d files that this run did not write, such as %s, would be read by the evaluator",
            len(leftovers),
            leftovers[0],
        )
    return summary


def _check_side_file(
    path: Path, suffixes: Sequence[str], answers: AnswerFolder, inputs: Sequence[Path]
) -> None:
    # The suffix keeps a slip of the hand from replacing a truth file, an author or a model.
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise OutputError(f"{path}: expected the name of a {suffixes[0]} file")
    if answers.holds(path):
        raise OutputError(
            f"{path}: only answers may be in a language folder, or the evaluator crashes"
        )
    if path.exists() and any(one.exists() and path.samefile(one) for one in inputs):
        raise OutputError(f"{path}: would overwrite the input")
    require_writable(path.parent)
