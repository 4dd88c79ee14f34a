import sys
import time
from collections import Counter
from pathlib import Path
from typing import Literal

import click

from irostereo.cli import common
from irostereo.errors import OutputError
from irostereo.progress import Progress, duration, log


@click.command(cls=common.Command)
@click.option(
    "-i",
    "--input",
    "dataset",
    type=common.PATH,
    metavar="DATASET",
    required=True,
    envvar="inputDataset",
    show_envvar=True,
    help="A PAN dataset or language folder, its zip archive, or a CSV or JSON Lines file.",
)
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    metavar="OUTPUT",
    required=True,
    envvar="outputDir",
    show_envvar=True,
    help="The folder for the answers.",
)
@click.option(
    "-m",
    "--model",
    "model_name",
    metavar="MODEL",
    help="A model folder, or compact (the default) or ngram.",
)
@click.option("--fold", type=click.IntRange(min=0), metavar="K", help="Only fold K's members vote.")
@common.vote_option
@common.members_option
@click.option("--lang", metavar="CODE", help="The language of authors that state none.")
@common.device_option
def predict(
    dataset: Path,
    output: Path,
    model_name: str | None,
    fold: int | None,
    vote: Literal["soft", "hard"],
    members: list[str] | None,
    lang: str | None,
    device: str,
) -> None:
    """Label each author, as OUTPUT/<lang>/<id>.xml.

    Exit status: 0 if all were answered, 1 if only some were, 2 if none was.
    """
    started = time.monotonic()
    from irostereo.api import load
    from irostereo.model import Failure, Voters
    from irostereo.pan.answers import AnswerFolder
    from irostereo.pan.datasets import open_dataset

    groups = open_dataset(dataset)
    entries = [entry for group in groups for entry in group.entries]
    model = load(model_name, device=device)
    voters = Voters(vote, fold, members)
    model.check(voters)
    answers = AnswerFolder(
        output, model.manifest.languages, [Path(group.origin) for group in groups]
    )
    log.info(
        "model %s on %s; %d authors", model.folder.resolve().name, model.hardware, len(entries)
    )

    labels: Counter[str] = Counter()
    for result in model.stream(entries, voters, Progress("predicting"), lang):
        if isinstance(result, Failure):
            log.error("%s", result.message)
            continue
        try:
            answers.write(result.id, result.lang, result.labels)
        except OutputError as error:
            # A full disk would fail every remaining author too.
            log.error("%s", error)
            break
        labels[result.label] += 1

    if leftovers := answers.leftovers():
        log.warning(
            "%d files that this run did not write, such as %s, would be read by the evaluator",
            len(leftovers),
            leftovers[0],
        )
    answered = labels.total()
    counts = ", ".join(f"{label} {count}" for label, count in sorted(labels.items()))
    log.info(
        "answered %d of %d authors%s in %s%s",
        answered,
        len(entries),
        f" ({counts})" if counts else "",
        duration(time.monotonic() - started),
        f"; the answers are in {output}" if answered else "",
    )
    if answered < len(entries):
        sys.exit(common.SOME_UNANSWERED if answered else common.NOTHING_DONE)
