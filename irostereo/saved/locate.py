"""Finds a model by its folder, its zip, its address on the hub, or the name of a shipped one."""

import os
from pathlib import Path

from irostereo.errors import ModelError
from irostereo.saved.archive import unpacked

DEFAULTS = FOR_ANY_TEXT, FOR_MASKED_TEXT = "irony", "compact"

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the models inside the package; a checkout keeps them beside it.
_SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def shipped_models() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(_SHIPPED.glob("*/manifest.json"))}


def named_model(model: str | os.PathLike[str] | None) -> str | None:
    """What the caller names, else the environment, else the model that `make submission` staged."""
    staged = shipped_models().get("submission", "") if os.environ.get("IROSTEREO_IMAGE") else ""
    return os.fspath(model or os.environ.get("IROSTEREO_MODEL") or staged) or None


def default_models(model: str | None, update: bool = False) -> list[Path]:
    """The named model, or both of those that a run without one chooses from."""
    name = named_model(model)
    return [find_model(name, update)] if name else [shipped_models()[name] for name in DEFAULTS]


def find_model(model: str | os.PathLike[str], update: bool = False) -> Path:
    """Only `hf://` can use the network. With `update`, it does so even for a cached model."""
    name, shipped = os.fspath(model), shipped_models()
    if name.startswith("hf://"):
        from irostereo.saved.published import published_model  # the hub client is slow to import

        return published_model(name, update)
    folder = Path(name).expanduser()
    if name in shipped and not (folder / "manifest.json").exists():
        return shipped[name]
    if folder.is_dir():
        return folder
    if folder.is_file():
        return unpacked(folder)
    names = ", ".join(sorted(shipped))
    raise ModelError(
        f"{name}: neither a model folder nor one of the shipped models ({names}); "
        "a zip of a model, or hf://OWNER/NAME, would do too"
    )
