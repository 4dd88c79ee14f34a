import json
from pathlib import Path
from typing import Any, Literal

import click

from irostereo.cli import common
from irostereo.progress import log


@click.command(cls=common.Command)
@click.option(
    "-p", "--predictions", type=common.PATH, metavar="OUTPUT", help="A folder of answers."
)
@click.option(
    "-t", "--truth", type=common.PATH, metavar="DATASET", help="A labelled dataset or a truth file."
)
@click.option(
    "--against", type=common.PATH, metavar="OUTPUT", help="Test the difference to these answers."
)
@click.option(
    "--columns", default="type,gender", metavar="A,B", show_default=True, help="The label columns."
)
@click.option(
    "-m", "--model", metavar="MODEL", help="In place of -p and -t: score its saved held-out votes."
)
@common.members_option
@common.vote_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--prototext",
    type=common.PATH,
    metavar="DIR",
    help="Write TIRA's evaluation.prototext into DIR.",
)
def evaluate(
    predictions: Path | None,
    truth: Path | None,
    against: Path | None,
    columns: str,
    model: str | None,
    members: list[str] | None,
    vote: Literal["soft", "hard"],
    as_json: bool,
    prototext: Path | None,
) -> None:
    """Score answers against the truth, or any of a model's members without retraining."""
    scores_answers = predictions and truth and not (model or members or vote == "hard")
    if not scores_answers and not (model and not (predictions or truth or against)):
        raise click.UsageError("give -p and -t (and --against), or -m (and --members, --vote)")
    from irostereo.evaluation import scoring
    from irostereo.saved.locate import find_model
    from irostereo.saved.manifest import VALIDATIONS, read_manifest
    from irostereo.store import write_text

    if predictions and truth:
        run = scoring.run_from_answers(predictions, truth, columns.split(","))
        other = scoring.run_from_answers(against, truth, columns.split(",")) if against else None
        result = scoring.figures(run, other)
    else:
        folder = find_model(str(model))
        result = scoring.figures(scoring.run_from_model(folder, members, vote))
        for lang, part in read_manifest(folder).languages.items():
            result["languages"][lang]["validation"] = part.scores.validation
            log.info("%s: %s", lang, VALIDATIONS[part.scores.validation])
    if prototext:
        write_text(prototext / "evaluation.prototext", scoring.prototext(result))
    click.echo(json.dumps(result, indent=2) if as_json else _as_text(result))


def _as_text(result: dict[str, Any]) -> str:
    from irostereo.data.truth import some
    from irostereo.report.card import table, with_interval

    blocks = []
    for lang, part in result["languages"].items():
        for name, column in part["columns"].items():
            accuracy = with_interval(column["accuracy"], part["authors"])
            blocks.append(
                f"{lang} {name}, {part['authors']} authors: accuracy {accuracy}, "
                f"macro-F1 {column['macro_f1']:.4f}"
            )
            given = next(iter(column["confusion"].values()))
            rows = [
                [
                    label,
                    *(f"{one[key]:.4f}" for key in ("precision", "recall", "f1")),
                    *map(str, column["confusion"][label].values()),
                ]
                for label, one in column["classes"].items()
            ]
            blocks.append(
                table(
                    ["truth", "precision", "recall", "F1", *(f"answered {one}" for one in given)],
                    rows,
                )
            )
            if other := column.get("against"):
                blocks.append(
                    f"The other run has accuracy {other['accuracy']:.4f}. "
                    f"Only this run is right on {other['only_this_right']} authors, "
                    f"only the other on {other['only_other_right']}: "
                    f"p = {other['p_value']:.3g} (exact McNemar test)."
                )
        for key, meaning in (
            ("missing", "counted as wrong"),
            ("unknown", "not in the truth, so ignored"),
        ):
            if part[key]:
                blocks.append(
                    f"{len(part[key])} {key} {lang} authors, {meaning}: {some(set(part[key]))}"
                )
    if sum(len(part["columns"]) for part in result["languages"].values()) > 1:
        blocks.append(
            f"mean accuracy {result['accuracy']:.4f}, mean macro-F1 {result['macro_f1']:.4f}"
        )
    return "\n\n".join(blocks)
