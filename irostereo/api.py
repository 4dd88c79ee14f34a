"""`load` and `train`: what Python programs and the command line both call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from irostereo.data.datasets import Dataset, Source
from irostereo.data.label_columns import parse_names
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.data.problems import Problems
from irostereo.ensemble.prediction import Failure, Options
from irostereo.errors import OutputError, RecipeError
from irostereo.inference.default import DefaultModel
from irostereo.inference.destinations import Destinations
from irostereo.inference.model import Model
from irostereo.inference.unsaved import UNSAVED, UnsavedModel
from irostereo.progress import Progress, log
from irostereo.recipes.schema import Recipe
from irostereo.report.scores import AuthorSheet
from irostereo.saved.locate import find_model, named_model
from irostereo.saved.temporary import TemporaryFolder
from irostereo.saved.workspace import check_destination

if TYPE_CHECKING:
    from irostereo.training.corpus import Corpus

PathLike = str | os.PathLike[str]


def load(model: PathLike | None = None, *, device: str = "auto") -> Model:
    """Open a model folder, or a shipped model by its name.

    With neither, each `predict` takes `compact` for text masked as PAN masks it, else `irony`.
    """
    _require_paths([] if model is None else [("model", model)])
    name, device = named_model(model), checked_device(device)
    return Model(find_model(name), device) if name else DefaultModel(device)


def train(
    dataset: Source,
    output: PathLike | None = None,
    *,
    recipe: PathLike = "auto",
    settings: Mapping[str, Any] | None = None,
    labels: Mapping[Any, Any] | None = None,
    columns: str | Sequence[str] | None = None,
    scores: PathLike | bool = False,
    folds_file: PathLike | None = None,
    dev: Source | None = None,
    adapt: Source | None = None,
    external: PathLike | Sequence[PathLike] = (),
    device: str = "auto",
    overwrite: bool = False,
    cache: PathLike | None = None,
    ray: str | None = None,
    **table: Unpack[TableKeywords],
) -> Model:
    """Train `recipe` on `dataset`: a path, a data frame, records, or a mapping of id to tweets.

    An unfinished run in the folder `output` is resumed. Without one, the model is temporary until
    its `save`. `settings` overrides the recipe's keys, as `--set` does. `labels` maps ids to
    labels, in place of the dataset's own. `scores` fills the model's `author_scores` and, if it is
    a path, writes them there. `ray` is a cluster's address, or "local". `table` says how to read
    tables; see `TableOptions`.
    """
    # Imported here to keep them out of prediction's start-up.
    from irostereo.training.provenance import Provenance
    from irostereo.training.run import run_training
    from irostereo.training.sources import load_training_data

    device, reading = checked_device(device), TableOptions(**table)
    external = [external] if isinstance(external, str | os.PathLike) else list(external or ())
    sheet = None if isinstance(scores, bool) else scores
    paths = {"output": output, "scores": sheet, "folds_file": folds_file, "cache": cache}
    _require_paths(
        [
            *((name, value) for name, value in paths.items() if value is not None),
            *(("external", path) for path in external),
        ]
    )
    if labels is not None and not hasattr(labels, "items"):
        raise RecipeError(f"labels must map ids to labels, and not be a {type(labels).__name__}")
    if columns is not None and isinstance(settings, Mapping | None):
        names = parse_names(columns) if isinstance(columns, str) else columns
        settings = {**(settings or {}), "columns": names}
    loaded = checked_recipe(recipe, settings)

    data = Dataset(dataset, reading, labels)
    dev_set, adapt_set = (
        None if source is None else Dataset(source, reading, labels) for source in (dev, adapt)
    )
    sets = {"--dev": dev_set, "--adapt": adapt_set}
    files = [
        *([("--folds-file", Path(folds_file))] if folds_file else []),
        *((option, given.path) for option, given in sets.items() if given),
        *(("--external", Path(path)) for path in external),
    ]
    temporary = None if output is not None else TemporaryFolder()
    folder = temporary.path / UNSAVED if temporary else Path(output or "")
    check_destination(folder, overwrite)
    if sheet is not None:
        _check_scores_file(Path(sheet), folder, [data.path, *(path for _, path in files)])
    corpora, texts = load_training_data(
        data,
        loaded,
        Path(folds_file) if folds_file else None,
        dev_set,
        adapt_set,
        list(map(Path, external)),
    )
    run_training(
        corpora,
        loaded,
        folder,
        Provenance(data.path, Path(recipe), settings or {}, files, reading),
        device=device,
        overwrite=overwrite,
        cache=Path(cache) if cache else None,
        external=texts,
        ray=ray,
    )
    model = UnsavedModel(temporary, device) if temporary else Model(folder, device)
    if scores:
        _score_authors(model, data, corpora, Path(sheet) if sheet else None)
    return model


def checked_recipe(recipe: PathLike, settings: Mapping[str, Any] | None) -> Recipe:
    from irostereo.recipes.loader import load_recipe

    _require_paths([("recipe", recipe)])
    if not isinstance(settings, Mapping | None):
        raise RecipeError(f"settings must be a mapping such as {{'folds': 2}}, not {settings!r}")
    # A search's grid is often made of NumPy's numbers.
    plain = {
        key: value.tolist() if hasattr(value, "tolist") else value
        for key, value in (settings or {}).items()
    }
    return load_recipe(os.fspath(recipe), plain)


def _check_scores_file(path: Path, model: Path, inputs: Sequence[Path | None]) -> None:
    if path.resolve().is_relative_to(model.resolve()):
        raise OutputError(f"{path}: holds ids, so it must be outside the model's folder")
    Destinations(scores=path).check([], [given for given in inputs if given])


def _score_authors(
    model: Model, dataset: Dataset, corpora: Mapping[str, "Corpus"], path: Path | None
) -> None:
    from irostereo.training.corpus import without_label
    from irostereo.training.review import held_out_answers, in_review_order

    labelled = [
        author
        for lang, part in model.manifest.languages.items()
        for author in held_out_answers(model.folder, lang, part, corpora[lang])
    ]
    entries, answered, problems = without_label(dataset), [], Problems()
    only_language = min(corpora) if len(corpora) == 1 else None
    results = model.stream(entries, Options(), Progress("unlabelled authors"), only_language)
    for entry, result in zip(entries, results, strict=True):
        if isinstance(result, Failure):
            problems.add_message(entry.origin, result.message)
        else:
            answered.append(result)
    for message in problems.messages():
        log.warning("not scored: %s", message)
    model.author_scores = in_review_order(labelled, answered)
    if path:
        sheet = AuthorSheet(model.manifest, of_training=True)
        for author in model.author_scores:
            sheet.add(author)
        sheet.write(path)


def _require_paths(arguments: Sequence[tuple[str, object]]) -> None:
    for name, value in arguments:
        if not isinstance(value, str | os.PathLike):
            raise RecipeError(f"{name} must be a path or a name, not {type(value).__name__}")


def checked_device(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise RecipeError(f"device must be auto, cpu or cuda, not {device!r}")
    return device
