from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from irostereo.cli import common
from irostereo.data.options import TableKeywords, TableOptions

if TYPE_CHECKING:
    from irostereo.evaluation.formats import Format

format_option = click.option(
    "--format",
    type=click.Choice(["markdown", "csv", "latex"]),
    default="markdown",
    show_default=True,
    help="How the table is printed.",
)


@click.command(cls=common.Command)
@click.argument("runs", nargs=-1, type=common.PATH, metavar="SCORES.csv...")
@click.option(
    "-t",
    "--truth",
    type=common.PATH,
    metavar="DATASET",
    required=True,
    help="A labelled dataset or a truth file.",
)
@format_option
@common.columns_option
@common.table_options
def compare(
    runs: tuple[Path, ...],
    truth: Path,
    format: "Format",
    columns: list[str] | None,
    **table: Unpack[TableKeywords],
) -> None:
    """Score runs side by side, and test their differences.

    A run is a file from the --scores of predict or train, or a folder of answers.
    """
    if not runs:
        raise click.UsageError("give the scores files or folders of answers to compare")
    from irostereo.evaluation import comparing
    from irostereo.evaluation.formats import render
    from irostereo.evaluation.scoring import read_truths

    rows = comparing.compare(runs, read_truths(truth, TableOptions(**table)), columns or "auto")
    click.echo(render(rows, format, comparing.NOTE))
