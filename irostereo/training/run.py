"""A whole training run: check everything, train each language, publish the model."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from irostereo.data.external import ExternalData
from irostereo.data.measures import FEW_AUTHORS, wilson_interval
from irostereo.progress import log
from irostereo.recipes.schema import Recipe
from irostereo.report.card import describe
from irostereo.report.pages import write_training_report
from irostereo.saved.manifest import HELD_OUT_FILE, MANIFEST, HeldOutScores, Manifest, read_manifest
from irostereo.saved.workspace import check_destination, open_workspace
from irostereo.store import file_digest, fingerprint, write_text
from irostereo.training.corpus import Corpus
from irostereo.training.cross_validation import CrossValidation
from irostereo.training.provenance import Provenance

_LIBRARIES = ("torch", "transformers", "tokenizers", "nltk", "emoji", "scikit-learn", "numpy")


def run_fingerprint(
    corpora: Mapping[str, Corpus], recipe: Recipe, external: ExternalData | None
) -> str:
    """The same for two runs exactly when they would train the same model."""
    data = {lang: corpus.fingerprint() for lang, corpus in corpora.items()}
    return fingerprint(recipe.model_dump(), data, external and vars(external))


def run_training(
    corpora: Mapping[str, Corpus],
    recipe: Recipe,
    output: Path,
    provenance: Provenance,
    *,
    device: str = "auto",
    overwrite: bool = False,
    cache: Path | None = None,
    external: ExternalData | None = None,
    ray: str | None = None,
) -> Manifest:
    check_destination(output, overwrite)
    with open_workspace(output) as workspace:
        workspace.begin(run_fingerprint(corpora, recipe, external), overwrite)
        if not workspace.is_complete():
            runs = {
                lang: CrossValidation(
                    lang,
                    corpus,
                    recipe,
                    workspace,
                    device=device,
                    cache=cache,
                    external=external,
                    ray=ray,
                )
                for lang, corpus in corpora.items()
            }
            # Popped, so that one language's encoder and cache are freed before the next trains.
            languages = {lang: runs.pop(lang).run() for lang in corpora}
            manifest = Manifest(
                recipe=recipe.name,
                dataset=provenance.dataset_name(),
                command=provenance.command(),
                libraries={name: metadata.version(name) for name in _LIBRARIES},
                languages=languages,
                files={
                    path.relative_to(workspace.model).as_posix(): file_digest(path)
                    for path in sorted(workspace.model.glob("*/**/[!.]*"))
                    if path.is_file() and path.name != HELD_OUT_FILE
                },
            )
            write_text(workspace.model / "README.md", describe(manifest))
            write_training_report(workspace.model, manifest)
            write_text(workspace.model / MANIFEST, manifest.model_dump_json(indent=1) + "\n")
        workspace.publish()
    manifest = read_manifest(output)
    for lang, part in manifest.languages.items():
        _warn_of_few_authors(lang, part.scores)
    return manifest


def _warn_of_few_authors(lang: str, scores: HeldOutScores) -> None:
    for column, share in scores.column_accuracy.items() if scores.authors < FEW_AUTHORS else ():
        log.warning(
            "only %d %s authors were scored, so the accuracy of %.2f for %s stands for anything "
            "from %.2f to %.2f (95%% interval)",
            scores.authors,
            lang,
            share,
            column,
            *wilson_interval(share, scores.authors),
        )
