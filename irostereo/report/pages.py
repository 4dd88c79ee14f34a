"""Writes the two self-contained HTML reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.prediction import Failure, Prediction
from irostereo.report.prediction_page import contents
from irostereo.report.training_page import language_section
from irostereo.saved.manifest import Manifest
from irostereo.store import write_text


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
    values = contents(predictions, failures, run.manifest)
    _write_page(path, "predictions.html", run=run, about=run.manifest.about, **values)


def write_training_report(folder: Path, manifest: Manifest) -> None:
    languages = {
        lang: language_section(part, HeldOut.read(folder / lang))
        for lang, part in manifest.languages.items()
    }
    _write_page(folder / "report.html", "training.html", manifest=manifest, languages=languages)


def _write_page(path: Path, template: str, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(
        number="{:,}".format, percent="{:.0%}".format, score="{:.3f}".format, counted=_counted
    )
    write_text(path, environment.get_template(template).render(**values))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
