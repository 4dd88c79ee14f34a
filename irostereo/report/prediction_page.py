"""What the prediction report shows."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from irostereo.data.task import Task
from irostereo.data.truth import SEPARATOR
from irostereo.ensemble.prediction import EVIDENCE_TWEETS, FULL_VOTE, Failure, Prediction
from irostereo.report.labels import choices, in_words
from irostereo.report.plots import Axis, Plot, Series
from irostereo.saved.manifest import Manifest

_CHARACTERS_SHOWN = 600
_CLOSE_CALL = 0.8
_BINS = 20
# Twitter and web pages escape these. `html.unescape` alone would also change a link's `&copy=1`.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")

Record = dict[str, Any]


def contents(
    predictions: Sequence[Prediction], failures: Sequence[Failure], manifest: Manifest
) -> Record:
    """The template's values. `data` is for its script."""
    languages = Counter(prediction.lang for prediction in predictions)
    tasks = {lang: part.task for lang, part in manifest.languages.items() if lang in languages}
    meanings = manifest.about.labels
    authors = [_author(prediction, tasks[prediction.lang]) for prediction in predictions]
    columns = _columns(authors, list(tasks.values()))
    values = list(dict.fromkeys(value for counts in columns.values() for value in counts))
    classes = {
        in_words(task, label): meanings.get(SEPARATOR.join(label))
        for task in tasks.values()
        for label in task.classes
    }
    return {
        "answered": len(authors),
        "languages": languages,
        "columns": columns,
        "flags": Counter(flag for author in authors for flag in author["flags"]),
        "spread": _spread(authors, columns, values),
        "picks_combinations": any(not task.by_column for task in tasks.values()),
        "scores_tweets": any(prediction.evidence_scores for prediction in predictions),
        "close_call": _CLOSE_CALL,
        "evidence_tweets": EVIDENCE_TWEETS,
        "data": {
            "authors": authors,
            "failures": [{"id": failure.id, "message": failure.message} for failure in failures],
            "columns": list(columns),
            "values": values,
            "meanings": [
                *meanings.items(),
                *((name, text) for name, text in classes.items() if text and name not in meanings),
            ],
            "statistics": list(map(_statistic, manifest.statistics)),
        },
    }


def readable(tweet: str) -> str:
    """As its author typed it, up to a length that fits the page."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), tweet)
    return text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]} […]"


def _author(prediction: Prediction, task: Task) -> Record:
    label = tuple(prediction.labels.values())
    taken = choices(task, label, prediction.probabilities)
    is_known = prediction.distinct_tweets > 0
    flags = {
        "no text": not is_known,
        "close call": is_known and any(step.probabilities[0][1] < _CLOSE_CALL for step in taken),
        "few tweets": is_known and prediction.too_short,
        "decided early": prediction.decided_by != FULL_VOTE,
    }
    return {
        "id": prediction.id,
        "lang": prediction.lang,
        "label": prediction.label,
        "words": in_words(task, label),
        "choices": [step._asdict() for step in taken],
        "classes": [
            (in_words(task, other), round(prediction.probabilities[SEPARATOR.join(other)], 6))
            for other in (task.classes if len(task.columns) > 1 else ())
        ],
        "flags": [flag for flag, is_raised in flags.items() if is_raised],
        "agreement": round(prediction.agreement, 4),
        "tweets": prediction.tweets,
        "distinct": prediction.distinct_tweets,
        "retweets": prediction.retweets_left_out,
        "decidedBy": prediction.decided_by,
        "statistics": {name: round(value, 4) for name, value in prediction.statistics.items()},
        # Attributions compare an author's tweets, so those of a single text are rounding noise.
        "evidence": _evidence(prediction, task) if prediction.distinct_tweets > 1 else [],
    }


def _evidence(prediction: Prediction, task: Task) -> list[Record]:
    answer = tuple(prediction.labels.values())
    others = [label for label in task.classes if label != answer]
    # With two classes, to speak against one is to speak for the other.
    opposite = ("for", others[0]) if len(others) == 1 else ("against", answer)
    sides = ((prediction.tweets_for, ("for", answer)), (prediction.tweets_against, opposite))

    def score(tweet: str, name: str) -> float | None:
        scores = prediction.evidence_scores.get(tweet)
        return round(scores[name], 4) if scores else None

    return [
        {
            "stance": stance,
            "words": in_words(task, label),
            "colouredAs": label[0] if stance == "for" else None,
            "tweets": [(readable(tweet), score(tweet, SEPARATOR.join(label))) for tweet in tweets],
        }
        for tweets, (stance, label) in sides
        if tweets
    ]


def _columns(authors: Sequence[Record], tasks: Sequence[Task]) -> dict[str, Counter[str]]:
    """How many authors got each value of each column, with the values that none got."""
    columns: dict[str, Counter[str]] = {}
    for task in tasks:
        for label in task.classes:
            for step in choices(task, label, dict.fromkeys(task.class_names, 1)):
                columns.setdefault(step.column, Counter())[step.probabilities[0][0]] = 0
    for author in authors:
        for taken in author["choices"]:
            columns[taken["column"]][taken["probabilities"][0][0]] += 1
    return columns


def _spread(
    authors: Sequence[Record], columns: Mapping[str, Counter[str]], values: list[str]
) -> Plot | None:
    """A stacked histogram of the first column. A bar is its left, bottom, right and top."""
    column = next(iter(columns), "")
    answers = [
        step["probabilities"][0]
        for author in authors
        for step in author["choices"]
        if author["distinct"] and step["column"] == column
    ]
    if not answers:
        return None
    edges, tops, series = np.arange(_BINS + 1) / _BINS, np.zeros(_BINS), []
    for value in columns[column]:
        counts, _ = np.histogram([share for given, share in answers if given == value], edges)
        bars = zip(edges, tops, edges[1:], tops := tops + counts, strict=False)
        series.append(Series(value, values.index(value), [bar for bar in bars if bar[3] > bar[1]]))
    lowest = min(0.5, *(share for _, share in answers))
    subject = column if len(columns) > 1 else "label"
    return Plot(
        "How sure the model is",
        Axis.covering(f"probability of the {subject} given", lowest, 1, is_percent=True),
        Axis.covering("authors", 0, tops.max(), least_step=max(1, tops.max() / 3)),
        series,
    )


def _statistic(name: str) -> Record:
    """`ironic_share` is the share of tweets that are ironic. Any other name is a plain number."""
    words = name.removesuffix("_share").replace("_", " ")
    is_share = name.endswith("_share")
    title = f"{words} tweets" if is_share else words
    return {"name": name, "title": title.capitalize(), "shareOf": words if is_share else None}
