import json
from pathlib import Path
from typing import Any, Literal, Unpack

import click

from irostereo.cli import common
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.data.problems import printable, some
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
@common.columns_option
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
@common.table_options
def evaluate(
    predictions: Path | None,
    truth: Path | None,
    against: Path | None,
    columns: list[str] | None,
    model: str | None,
    members: list[str] | None,
    vote: Literal["soft", "hard"],
    as_json: bool,
    prototext: Path | None,
    **table: Unpack[TableKeywords],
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
        truths, names = scoring.read_truths(truth, TableOptions(**table)), columns or "auto"
        run = scoring.run_from_answers(predictions, truths, names)
        other = scoring.run_from_answers(against, truths, names) if against else None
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
                    *(f"{figures[key]:.4f}" for key in ("precision", "recall", "f1")),
                    *map(str, column["confusion"][label].values()),
                ]
                for label, figures in column["classes"].items()
            ]
            blocks.append(
                table(
                    [
                        "truth",
                        "precision",
                        "recall",
                        "F1",
                        *(f"answered {label}" for label in given),
                    ],
                    rows,
                )
            )
            if other := column.get("against"):
                blocks.append(_comparison_text(other, part["authors"]))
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
    return "\n".join(map(printable, "\n\n".join(blocks).split("\n")))


def _comparison_text(other: dict[str, Any], authors: int) -> str:
    def test(figures: dict[str, Any]) -> str:
        return (
            f"this run is right on {figures['only_this_right']} authors, "
            f"only the other on {figures['only_other_right']}: "
            f"p = {figures['p_value']:.3g} (exact McNemar test)."
        )

    text = f"The other run has accuracy {other['accuracy']:.4f}. "
    if missing := other["missing"]:
        text += (
            f"It has no answer for {len(missing)} of the {authors} authors, "
            f"who count as wrong: {some(missing)}. "
        )
    text += f"Only {test(other)}"
    if (shared := other["answered_by_both"])["authors"] < authors:
        text += f"\nOf the {shared['authors']} authors that both runs answered, only {test(shared)}"
    return text
