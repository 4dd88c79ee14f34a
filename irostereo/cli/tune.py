from pathlib import Path
from typing import Unpack

import click

from irostereo.cli import common
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.progress import log


@click.command(cls=common.Command)
@common.training_data_option
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    metavar="DIR",
    required=True,
    help="The folder for recipe.toml and the trials.",
)
@common.recipe_option
@common.set_option
@common.columns_option
@click.option(
    "--search",
    metavar="KEY=VALUES",
    multiple=True,
    help="What to vary: [A, B], LOW:HIGH or log:LOW:HIGH. Repeatable. Each recipe has a default.",
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=12,
    show_default=True,
    metavar="N",
    help="How many settings to try.",
)
@common.dev_option
@common.external_option
@common.device_option
@common.table_options
def tune(
    dataset: Path,
    output: Path,
    recipe: str,
    assignments: tuple[str, ...],
    columns: list[str] | None,
    search: tuple[str, ...],
    trials: int,
    dev: Path | None,
    external: tuple[Path, ...],
    device: str,
    **reading: Unpack[TableKeywords],
) -> None:
    """Search for better settings with Ray Tune. Repeat the command to resume or extend it."""
    from irostereo.data.datasets import Dataset
    from irostereo.data.measures import FEW_AUTHORS, wilson_interval
    from irostereo.parallel.cluster import require_ray
    from irostereo.recipes.loader import load_recipe, parse_assignment
    from irostereo.report.card import table
    from irostereo.training import search as tuning
    from irostereo.training.sources import load_training_data

    require_ray()
    fixed = dict(map(parse_assignment, assignments)) | ({"columns": columns} if columns else {})
    loaded = load_recipe(recipe, fixed)
    space = dict(map(tuning.parse_dimension, search)) or tuning.default_space(loaded, fixed)
    options = TableOptions(**reading)
    whole, texts = load_training_data(
        Dataset(dataset, options),
        loaded,
        dev=Dataset(dev, options) if dev else None,
        external=external,
    )
    corpora = {lang: tuning.tuning_split(corpus, loaded) for lang, corpus in whole.items()}
    for lang, corpus in corpora.items():
        split = corpus.split(0)
        log.info(
            "%s: %d authors train, %d judge",
            lang,
            len(split.train.authors),
            len(split.held_out.authors),
        )
    found = tuning.Search(corpora, loaded, output.resolve(), device, texts).run(space, trials)
    rows = [
        [f"{trial.score:.4f}", f"{trial.auc:.4f}", tuning.describe_settings(trial.settings)]
        for trial in found
    ]
    click.echo(table(["selection score", "ROC-AUC", "settings"], rows))
    judges = sum(len(corpus.split(0).held_out.authors) for corpus in corpora.values())
    if judges < FEW_AUTHORS:
        log.warning(
            "only %d authors judged, so chance alone can order trials that score from %.2f to %.2f",
            judges,
            *wilson_interval(found[0].score, judges),
        )
    log.info("train the best with --recipe %s", output / "recipe.toml")
