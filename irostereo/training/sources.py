"""All that a training run reads, whichever way its recipe gets its labels."""

from collections.abc import Sequence
from pathlib import Path

from irostereo.data.datasets import Source
from irostereo.data.external import ExternalData, read_external
from irostereo.errors import RecipeError
from irostereo.recipes.schema import Recipe
from irostereo.training.corpus import Corpus, load_corpora
from irostereo.training.planting import plant


def load_training_data(
    dataset: Source,
    recipe: Recipe,
    folds_file: Path | None = None,
    dev: Source | None = None,
    adapt: Source | None = None,
    external: Sequence[Path] = (),
) -> tuple[dict[str, Corpus], ExternalData | None]:
    """Each language's corpus, and the single texts that come before any fold."""
    texts = read_external(external) if external else None
    if recipe.planting is None:
        return load_corpora(dataset, recipe, folds_file, dev, adapt), texts
    if texts is None:
        raise RecipeError(
            f"{recipe.name} learns from single labelled texts; give them as --external"
        )
    if folds_file or dev or adapt:
        raise RecipeError(
            f"{recipe.name} makes its own labelled authors and folds, "
            "so it takes no --folds-file, --dev or --adapt"
        )
    return plant(dataset, texts, recipe, recipe.planting)
