import sys
import time
from pathlib import Path
from typing import Literal, Unpack

import click

from irostereo.cli import common
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.progress import duration, log


@click.command(cls=common.Command)
@common.dataset_option(
    "A PAN folder, a table or export, or a folder or zip of those.",
    envvar="inputDataset",
    show_envvar=True,
)
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    metavar="OUTPUT",
    envvar="outputDir",
    show_envvar=True,
    help="The folder for the answers. Optional beside --scores, --tweet-scores or --report.",
)
@click.option(
    "-m",
    "--model",
    "model_name",
    metavar="MODEL",
    help="irony, compact, ngram, a folder, a zip or hf://OWNER/NAME. "
    "Default: compact for PAN-masked text, else irony.",
)
@click.option("--fold", type=click.IntRange(min=0), metavar="K", help="Only fold K's members vote.")
@common.vote_option
@common.members_option
@click.option(
    "--scores", type=common.PATH, metavar="FILE.csv", help="Also write each author's probabilities."
)
@click.option(
    "--tweet-scores",
    type=common.PATH,
    metavar="FILE.csv",
    help="Also write each tweet's probabilities.",
)
@click.option(
    "--report",
    type=common.PATH,
    metavar="FILE.html",
    help="Also write a page with each author's most telling tweets.",
)
@click.option(
    "--lang",
    metavar="CODE",
    help="The language of authors that state none. It overrules a folder's name.",
)
@click.option(
    "--early-exit",
    is_flag=True,
    help="Ask cheap evidence first, and all members only if it is close.",
)
@common.device_option
@common.ray_option
@common.table_options
def predict(
    dataset: Path,
    output: Path | None,
    model_name: str | None,
    fold: int | None,
    vote: Literal["soft", "hard"],
    members: list[str] | None,
    scores: Path | None,
    tweet_scores: Path | None,
    report: Path | None,
    lang: str | None,
    early_exit: bool,
    device: str,
    ray: str | None,
    **table: Unpack[TableKeywords],
) -> None:
    """Label each author, as OUTPUT/<lang>/<id>.xml.

    Exit status: 0 if all were answered, 1 if an author or a row was lost, 2 if none was.
    """
    written = [path for path in (output, scores, tweet_scores, report) if path]
    if not written:
        raise click.UsageError("give -o / --output, or --scores, --tweet-scores or --report")
    started = time.monotonic()
    from irostereo.api import load
    from irostereo.data.datasets import open_dataset
    from irostereo.ensemble.prediction import Options
    from irostereo.inference.destinations import Destinations
    from irostereo.inference.run import label_dataset

    groups = open_dataset(dataset, TableOptions(**table), lang)
    options = Options(vote, fold, members, report is not None, early_exit, tweet_scores is not None)
    summary = label_dataset(
        load(model_name, device=device),
        groups,
        Destinations(output, scores, report, tweet_scores),
        options,
        lang,
        ray,
    )

    answered = summary.labels.total()
    counts = ", ".join(f"{label} {count}" for label, count in sorted(summary.labels.items()))
    counts += f"; {summary.decided_early} decided early" if summary.decided_early else ""
    log.info(
        "answered %d of %d authors%s in %s%s",
        answered,
        summary.authors,
        f" ({counts})" if counts else "",
        duration(time.monotonic() - started),
        f"; the answers are in {written[0]}" if answered and (output or summary.is_written) else "",
    )
    # Answers that were to go only into a side file are lost with it.
    if not answered or not (output or summary.is_written):
        sys.exit(common.NOTHING_DONE)
