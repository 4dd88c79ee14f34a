"""Finds a model in the Hugging Face cache, or downloads it from the hub."""

import re
from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download

from irostereo.data.problems import some
from irostereo.errors import ModelError
from irostereo.nn.hub import quiet_hub
from irostereo.progress import log
from irostereo.saved.contents import model_files
from irostereo.saved.manifest import MANIFEST, read_manifest

_REFERENCE = re.compile(
    r"hf://(?P<name>\w[\w.-]*/\w[\w.-]*)/?(@(?P<revision>\w[\w.-]*(/\w[\w.-]*)*))?"
)


def published_model(reference: str, update: bool = False) -> Path:
    """Uses the network only for a model that the cache does not hold whole, or to `update` it."""
    if not (parts := _REFERENCE.fullmatch(reference)):
        raise ModelError(f"{reference}: a model on the hub is hf://OWNER/NAME[@REVISION]")
    name, revision = parts["name"], parts["revision"]
    if not update:
        with suppress(ModelError):
            return _snapshot(name, revision, from_cache=True)
    log.info("downloading %s", reference)
    try:
        return _snapshot(name, revision, from_cache=False)
    except ModelError as error:
        raise ModelError(f"{reference}: {error}") from error


def _snapshot(name: str, revision: str | None, from_cache: bool) -> Path:
    """The manifest comes first, so that no other repository's gigabytes are downloaded."""
    folder = _download(name, revision, [MANIFEST], from_cache)
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"not an irostereo model, as it has no {MANIFEST}")
    manifest = read_manifest(folder)
    if not from_cache:
        # A snapshot is named after its commit, which stays the same if the branch moves meanwhile.
        _download(name, folder.name, model_files(manifest), from_cache)
    if missing := [file for file in manifest.files if not (folder / file).is_file()]:
        raise ModelError(f"{some(missing)} could not be downloaded, or never was uploaded")
    return folder


@quiet_hub()
def _download(name: str, revision: str | None, files: list[str], from_cache: bool) -> Path:
    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=files, local_files_only=from_cache
            )
        )
    # The hub client passes on its HTTP library's errors, which have no common base.
    except Exception as error:
        cause = " ".join(str(error).split()) or repr(error)
        raise ModelError(
            f"could not be downloaded ({cause}). For an offline machine, run `irostereo fetch "
            "MODEL` where there is a network, and copy ~/.cache/huggingface/hub to it."
        ) from error
