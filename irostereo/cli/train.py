from pathlib import Path
from typing import Unpack

import click

from irostereo.cli import common
from irostereo.data.options import TableKeywords
from irostereo.progress import log


@click.command(cls=common.Command)
@common.training_data_option
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    metavar="MODEL_DIR",
    required=True,
    help="The folder for the model.",
)
@common.recipe_option
@common.set_option
@common.columns_option
@click.option(
    "--scores",
    type=common.PATH,
    metavar="FILE.csv",
    help="Also write each author's held-out probabilities, the most doubtful label first.",
)
@click.option(
    "--folds-file",
    type=common.PATH,
    metavar="FILE",
    help="Lines of id:::fold, in place of random folds.",
)
@common.dev_option
@click.option(
    "--adapt",
    type=common.PATH,
    metavar="DATASET",
    help="Unlabelled authors like those that you want answered.",
)
@common.external_option
@common.device_option
@common.ray_option
@click.option(
    "--cache",
    type=common.PATH,
    metavar="DIR",
    help="Keep the trunk's output here, for later runs too.",
)
@click.option(
    "--overwrite", is_flag=True, help="Replace the model in MODEL_DIR once the new one is finished."
)
@common.table_options
def train(
    dataset: Path,
    output: Path,
    recipe: str,
    assignments: tuple[str, ...],
    columns: list[str] | None,
    scores: Path | None,
    folds_file: Path | None,
    dev: Path | None,
    adapt: Path | None,
    external: tuple[Path, ...],
    device: str,
    ray: str | None,
    cache: Path | None,
    overwrite: bool,
    **reading: Unpack[TableKeywords],
) -> None:
    """Train a model. Repeat the command to resume a run that was stopped."""
    from irostereo import api
    from irostereo.recipes.loader import parse_assignment
    from irostereo.report.card import score_summary

    model = api.train(
        dataset,
        output,
        recipe=recipe,
        settings=dict(map(parse_assignment, assignments)),
        columns=columns,
        scores=scores or False,
        folds_file=folds_file,
        dev=dev,
        adapt=adapt,
        external=external,
        device=device,
        overwrite=overwrite,
        cache=cache,
        ray=ray,
        **reading,
    )
    log.info("the model is in %s", output)
    for lang, part in model.manifest.languages.items():
        click.echo(f"\n{score_summary(lang, part)}")
