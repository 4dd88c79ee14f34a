"""The two self-contained HTML reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np

from irostereo.data.measures import reliability
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.prediction import FULL_VOTE, Failure, Prediction
from irostereo.ensemble.voting import choose_members, member_weights
from irostereo.report import card
from irostereo.saved.manifest import Language, Manifest
from irostereo.store import write_text

_CHARACTERS_SHOWN = 600


def _write_page(path: Path, template: str, **values: object) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    write_text(path, environment.get_template(template).render(**values))


@dataclass(frozen=True)
class ReportedRun:
    """What a prediction report says of its run, beside the authors."""

    model: str
    manifest: Manifest
    dataset: str
    is_calibrated: bool


def write_prediction_report(
    path: Path,
    predictions: Sequence[Prediction],
    failures: Sequence[Failure],
    run: ReportedRun,
) -> None:
    def shown(tweets: Sequence[str]) -> list[str]:
        return [
            one if len(one) <= _CHARACTERS_SHOWN else f"{one[:_CHARACTERS_SHOWN]} […]"
            for one in tweets
        ]

    authors = [
        {
            "id": one.id,
            "lang": one.lang,
            "label": one.label,
            "probability": round(one.probabilities[one.label], 4),
            "agreement": round(one.agreement, 4),
            "tweets": one.tweets,
            "short": one.too_short,
            "early": one.decided_by if one.decided_by != FULL_VOTE else None,
            "for": shown(one.tweets_for),
            "against": shown(one.tweets_against),
        }
        for one in predictions
    ]
    _write_page(
        path,
        "predictions.html",
        authors=authors,
        failures=failures,
        model=run.model,
        is_calibrated=run.is_calibrated,
    )


def write_training_report(folder: Path, manifest: Manifest) -> None:
    languages = [
        _language_section(lang, part, HeldOut.read(folder / lang))
        for lang, part in manifest.languages.items()
    ]
    _write_page(folder / "report.html", "training.html", manifest=manifest, languages=languages)


def _language_section(lang: str, part: Language, held_out: HeldOut) -> dict[str, object]:
    shares = held_out.shares(choose_members(member_weights(part.recipe), None))
    names = part.task.class_names
    confusion = np.zeros((len(names), len(names)), dtype=int)
    np.add.at(confusion, (held_out.truth, held_out.answers(part.task, shares)), 1)
    curves = {}
    for member, folds in part.curves.items():
        for measure, at in (("training loss", 0), ("validation score", 1)):
            lines = [[epoch[at] for epoch in epochs if epoch[at] is not None] for epochs in folds]
            if any(lines):
                curves[f"{member}: {measure}"] = lines
    return {
        "title": card.score_title(lang, part),
        "notes": card.score_notes(part),
        "scores": card.score_rows(part),
        "lengths": card.length_rows(part),
        "confusion": (
            ["truth", *(f"answered {name}" for name in names)],
            [[name, *row] for name, row in zip(names, confusion.tolist(), strict=True)],
        ),
        "reliability": reliability(*held_out.confidence(part.task, shares)),
        "curves": curves,
    }
