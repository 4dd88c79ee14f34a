"""`load` and `train`: what Python programs and the command line both call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from irostereo.data.datasets import Dataset
from irostereo.data.label_columns import parse_names
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.errors import RecipeError
from irostereo.inference.default import DefaultModel
from irostereo.inference.model import Model
from irostereo.saved.locate import find_model, named_model

PathLike = str | os.PathLike[str]


def load(model: PathLike | None = None, *, device: str = "auto") -> Model:
    """Open a model folder, or a shipped model by its name.

    With neither, each `predict` takes `compact` for text masked as PAN masks it, else `irony`.
    """
    _require_paths([] if model is None else [("model", model)])
    name, device = named_model(model), _checked(device)
    return Model(find_model(name), device) if name else DefaultModel(device)


def train(
    dataset: PathLike,
    output: PathLike,
    *,
    recipe: PathLike = "compact",
    settings: Mapping[str, Any] | None = None,
    columns: str | Sequence[str] | None = None,
    folds_file: PathLike | None = None,
    dev: PathLike | None = None,
    adapt: PathLike | None = None,
    external: PathLike | Sequence[PathLike] = (),
    device: str = "auto",
    overwrite: bool = False,
    cache: PathLike | None = None,
    ray: str | None = None,
    **table: Unpack[TableKeywords],
) -> Model:
    """Train `recipe` on `dataset` into the folder `output`, resuming an unfinished run there.

    `settings` overrides the recipe's keys, as `--set` does. `ray` is a cluster's address, or
    "local". `table` says how to read tables; see `TableOptions`.
    """
    # Imported here to keep them out of prediction's start-up.
    from irostereo.recipes.loader import load_recipe
    from irostereo.training.provenance import Provenance
    from irostereo.training.run import run_training
    from irostereo.training.sources import load_training_data
    from irostereo.training.workspace import check_destination

    device, reading = _checked(device), TableOptions(**table)
    external = [external] if isinstance(external, str | os.PathLike) else list(external or ())
    optional = {"folds_file": folds_file, "dev": dev, "adapt": adapt, "cache": cache}
    _require_paths(
        [
            *{"dataset": dataset, "output": output, "recipe": recipe}.items(),
            *((name, value) for name, value in optional.items() if value is not None),
            *(("external", path) for path in external),
        ]
    )
    if not isinstance(settings, Mapping | None):
        raise RecipeError(f"settings must be a mapping such as {{'folds': 2}}, not {settings!r}")
    if columns is not None:
        names = parse_names(columns) if isinstance(columns, str) else columns
        settings = {**(settings or {}), "columns": names}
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
        Dataset(dataset, reading),
        loaded,
        Path(folds_file) if folds_file else None,
        Dataset(dev, reading) if dev else None,
        Dataset(adapt, reading) if adapt else None,
        list(map(Path, external)),
    )
    run_training(
        corpora,
        loaded,
        Path(output),
        Provenance(Path(dataset), Path(recipe), settings or {}, files, reading),
        device=device,
        overwrite=overwrite,
        cache=Path(cache) if cache else None,
        external=texts,
        ray=ray,
    )
    return Model(Path(output), device)


def _require_paths(arguments: Sequence[tuple[str, object]]) -> None:
    for name, value in arguments:
        if not isinstance(value, str | os.PathLike):
            raise RecipeError(f"{name} must be a path or a name, not {type(value).__name__}")


def _checked(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise RecipeError(f"device must be auto, cpu or cuda, not {device!r}")
    return device
