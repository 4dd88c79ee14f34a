"""A whole prediction run: a dataset in; answers, scores and a report out."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from irostereo.data.answers import AnswerFolder
from irostereo.data.authors import Group, log_choices
from irostereo.data.datasets import dataset_name
from irostereo.data.problems import Problems, some
from irostereo.ensemble.overlap import Overlap
from irostereo.ensemble.prediction import FULL_VOTE, Failure, Options, Prediction
from irostereo.errors import IrostereoError
from irostereo.inference.destinations import Destinations
from irostereo.inference.model import Model
from irostereo.progress import Progress, log
from irostereo.report.scores import AuthorSheet, TweetSheet


@dataclass
class Summary:
    """What a run did."""

    authors: int
    labels: Counter[str] = field(default_factory=Counter)
    decided_early: int = 0
    retweets: int = 0
    too_short: list[str] = field(default_factory=list)
    is_written: bool = False
    """Whether the run got to its end and wrote every file."""

    def add(self, prediction: Prediction) -> None:
        self.labels[prediction.label] += 1
        self.too_short += [prediction.id] if prediction.too_short else []
        self.decided_early += prediction.decided_by != FULL_VOTE
        self.retweets += prediction.retweets_left_out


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
    answers = to.check(list(model.manifest.languages), inputs)
    name = model.folder.resolve().name
    log.info(
        "model %s (%s) on %s; %d authors",
        name,
        model.manifest.about.question,
        "Ray" if ray else model.hardware,
        len(entries),
    )
    log_choices(groups)

    summary, problems = Summary(len(entries)), Problems()
    predictions: list[Prediction] = []
    failures: list[Failure] = []
    wanted = ((to.scores, AuthorSheet), (to.tweet_scores, TweetSheet))
    sheets = {path: kind(model.manifest) for path, kind in wanted if path}
    overlap = Overlap(model.folder, model.manifest, options.fold)
    results = model.stream(entries, options, Progress("predicting"), lang, ray, overlap)
    with answers.reserved() if answers else nullcontext(), closing(results):
        try:
            for entry, result in zip(entries, results, strict=True):
                if isinstance(result, Failure):
                    problems.add_message(entry.origin, result.message)
                    failures.append(result)
                    continue
                if answers:
                    answers.write(result.id, result.lang, result.labels)
                summary.add(result)
                predictions += [replace(result, tweet_scores=())] if to.report else []
                for sheet in sheets.values():
                    sheet.add(result)
            for path, sheet in sheets.items() if summary.labels else ():
                sheet.write(path)
            if to.report and predictions:
                # Imported here because it loads Jinja.
                from irostereo.report.pages import ReportedRun, write_prediction_report

                common = Path(os.path.commonpath([path.absolute() for path in inputs]))
                run = ReportedRun(name, model.manifest, dataset_name(common), options.is_calibrated)
                # A report gets passed on, so it does not say where the dataset lies.
                above = f"{common.parent}{os.sep}"
                shown = [
                    replace(lost, message=lost.message.replace(above, "")) for lost in failures
                ]
                write_prediction_report(to.report, predictions, shown, run)
            summary.is_written = True
        except IrostereoError as error:
            if not summary.labels:
                raise
            # Such as a full disk, which would fail every remaining author too.
            log.error("%s", error)
        finally:
            for message in problems.messages():
                log.error("%s", message)
            if answers and (summary.labels or failures):
                _withdraw_earlier_answers(answers, groups)
                answers.leave_caveats(overlap.warnings())
    _log_caveats(summary, answers)
    for message in overlap.warnings():
        log.warning("%s", message)
    return summary


def _withdraw_earlier_answers(answers: AnswerFolder, groups: Sequence[Group]) -> None:
    """An author that this run did not answer must not seem answered by it."""
    authors = ((entry.id, group.lang) for group in groups for entry in group.entries)
    if count := answers.withdraw(authors):
        log.warning("removed an earlier run's answers for %d authors that now have none", count)


def _log_caveats(summary: Summary, answers: AnswerFolder | None) -> None:
    if summary.retweets:
        log.info(
            "%d retweets were left out, as the model was trained without them", summary.retweets
        )
    if summary.too_short:
        log.warning(
            "%d authors have too few tweets for the model's usual accuracy: %s",
            len(summary.too_short),
            some(set(summary.too_short)),
        )
    if answers and (leftovers := list(answers.leftovers())):
        log.warning(
            "%d files that this run did not write, such as %s, would be read by the evaluator",
            len(leftovers),
            leftovers[0],
        )
