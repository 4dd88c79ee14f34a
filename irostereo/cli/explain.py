from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from irostereo.cli import common
from irostereo.cli.compare import format_option
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.data.problems import Problems
from irostereo.errors import DataError
from irostereo.progress import Progress, log

if TYPE_CHECKING:
    from irostereo.data.authors import Author, Entry
    from irostereo.evaluation.formats import Format, Row
    from irostereo.inference.model import Model


@click.command(cls=common.Command)
@common.dataset_option(
    "The authors to take the words from. They need no labels.",
)
@click.option("-m", "--model", "model_name", metavar="MODEL", help="As for predict.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    default=10,
    show_default=True,
    help="How many to list for each class and kind.",
)
@click.option(
    "--min-authors",
    type=click.IntRange(min=1),
    metavar="N",
    default=2,
    show_default=True,
    help="List only what this many authors use.",
)
@click.option("--lang", metavar="CODE", help="The language of authors that state none.")
@format_option
@common.members_option
@common.device_option
@common.table_options
def explain(
    dataset: Path,
    model_name: str | None,
    top: int,
    min_authors: int,
    lang: str | None,
    format: "Format",
    members: list[str] | None,
    device: str,
    **table: Unpack[TableKeywords],
) -> None:
    """List the words, n-grams and habits that speak most for each class."""
    from irostereo.api import load
    from irostereo.data.authors import log_choices
    from irostereo.data.datasets import open_dataset
    from irostereo.data.languages import language_code
    from irostereo.evaluation import explaining
    from irostereo.evaluation.formats import render

    groups = open_dataset(dataset, TableOptions(**table), lang)
    entries = [entry for group in groups for entry in group.entries]
    model = load(model_name, device=device).for_dataset(entries)
    log.info("model %s; %d authors", model_name or model.folder.resolve().name, len(entries))
    log_choices(groups)
    by_language = _by_language(model, entries, language_code(lang, "lang"))
    rows: list[Row] = []
    for code, authors in by_language.items():
        found = explaining.explain(
            model.folder / code,
            model.manifest.languages[code],
            authors,
            members=members,
            top=top,
            min_authors=min_authors,
            device=device,
            advance=Progress(f"explaining {code}"),
        )
        rows += ({"lang": code, **row} if len(by_language) > 1 else row for row in found)
    if not rows:
        raise DataError(
            f"{dataset}: nothing that the model weighs varies among these authors and is used by "
            f"{min_authors} of them; give more authors, or lower --min-authors"
        )
    click.echo(render(rows, format))


def _by_language(
    model: "Model", entries: list["Entry"], lang: str | None
) -> dict[str, list["Author"]]:
    authors, problems = defaultdict(list), Problems()
    for entry in entries:
        try:
            author = model.admit(entry, lang)
            authors[str(author.lang)].append(author)
        except DataError as error:
            problems.add_message(entry.origin, str(error))
    for message in problems.messages():
        log.error("%s", message)
    return authors
