"""What is taken from a model that someone else has packed or published."""

from irostereo.saved.manifest import HELD_OUT_FILE, Manifest


def model_files(manifest: Manifest) -> list[str]:
    """The files that prediction needs, and the held-out votes, which may have been left out."""
    return [*manifest.files, *(f"{lang}/{HELD_OUT_FILE}" for lang in manifest.languages)]
