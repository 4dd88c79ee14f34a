"""Finds a model by its folder or by the name of a shipped one."""

import os
from pathlib import Path

from irostereo.errors import ModelError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the models inside the package; a checkout keeps them beside it.
_SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def find_model(model: str | os.PathLike[str] | None) -> Path:
    name = os.fspath(model or os.environ.get("IROSTEREO_MODEL") or "compact")
    shipped = {path.parent.name: path.parent for path in _SHIPPED.glob("*/manifest.json")}
    folder = Path(name).expanduser()
    if name in shipped and not (folder / "manifest.json").exists():
        return shipped[name]
    if folder.is_dir():
        return folder
    names = ", ".join(sorted(shipped))
    raise ModelError(f"{name}: neither a model folder nor one of the shipped models ({names})")
