"""What is taken from a model that someone else has packed or published."""

from irostereo.saved.manifest import Manifest


def model_files(manifest: Manifest) -> list[str]:
    """The files that prediction needs, and the held-out votes, which may have been left out."""
    return [*manifest.files, *(f"{lang}/held_out.safetensors" for lang in manifest.languages)]
