"""`load` and `train`: what Python programs and the command line both call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from irostereo.errors import RecipeError
from irostereo.inference.default import DefaultModel
from irostereo.inference.model import Model
from irostereo.saved.locate import find_model, named_model

PathLike = str | os.PathLike[str]


def load(model: PathLike | None = None, *, device: str = "auto") -> Model:
    """Open a model folder, or a shipped model by its name.

    With neither, each `predict` takes `compact` for text masked as PAN masks it, else `irony`.
    """
    name, device = named_model(model), _checked(device)
    return Model(find_model(name), device) if name else DefaultModel(device)


def train(
    dataset: PathLike,
    output: PathLike,
    *,
    recipe: PathLike = "compact",
    settings: Mapping[str, Any] | None = None,
    folds_file: PathLike | None = None,
    dev: PathLike | None = None,
    adapt: PathLike | None = None,
    external: Sequence[PathLike] = (),
    device: str = "auto",
    overwrite: bool = False,
    cache: PathLike | None = None,
    ray: str | None = None,
) -> Model:
    """Train `recipe` on `dataset` into the folder `output`, resuming an unfinished run there.

    `settings` overrides the recipe's keys, as `--set` does. `ray` is a cluster's address, or
    "local".
    """
    # Imported here to keep them out of prediction's start-up.
    from irostereo.recipes.loader import load_recipe
    from irostereo.training.provenance import Provenance
    from irostereo.training.run import run_training
    from irostereo.training.sources import load_training_data
    from irostereo.training.workspace import check_destination

    device = _checked(device)
    loaded = load_recipe(os.fspath(recipe), settings)
    check_destination(Path(output), overwrite)
    options = [
        ("--folds-file", folds_file),
        ("--dev", dev),
        ("--adapt", adapt),
        *(("--external", path) for path in external),
    ]
    files = [(option, Path(path)) for option, path in options if path]
    corpora, texts = load_training_data(
        dataset,
        loaded,
        Path(folds_file) if folds_file else None,
        dev,
        adapt,
        list(map(Path, external)),
    )
    run_training(
        corpora,
        loaded,
        Path(output),
        Provenance(Path(dataset), Path(recipe), settings or {}, files),
        device=device,
        overwrite=overwrite,
        cache=Path(cache) if cache else None,
        external=texts,
        ray=ray,
    )
    return Model(Path(output), device)


def _checked(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise RecipeError(f"device must be auto, cpu or cuda, not {device!r}")
    return device
