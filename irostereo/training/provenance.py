"""How a model was asked for, without the local paths that would be shared with it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irostereo.data.memory import IN_MEMORY
from irostereo.data.options import NO_OPTIONS, TableOptions
from irostereo.recipes.loader import toml_value


@dataclass(frozen=True)
class Provenance:
    """The command that trains a model again."""

    dataset: Path | None
    """None for data in memory."""
    recipe: str | Path
    overrides: Mapping[str, Any] = field(default_factory=dict)
    files: Sequence[tuple[str, Path | None]] = ()
    """Options, each with the file that it was given."""
    table: TableOptions = NO_OPTIONS

    def command(self) -> str:
        words = [
            "irostereo",
            "train",
            "-i",
            self.dataset_name() if self.dataset else "DATASET",
            "-o",
            "MODEL",
            "--recipe",
            Path(self.recipe).name,
        ]
        for key, value in self.overrides.items():
            words += ["--set", f"{key}={toml_value(without_local_paths(value))}"]
        for option, path in self.files:
            words += [option, path.resolve().name if path else "DATASET"]
        return shlex.join([*words, *self.table.as_arguments()])

    def dataset_name(self) -> str:
        if self.dataset is None:
            return IN_MEMORY
        path = self.dataset.resolve()
        return f"{path.parent.name}/{path.name}" if len(path.name) == 2 else path.name


def without_local_paths(value: Any) -> Any:
    """Settings with each file or folder cut to its name."""
    if isinstance(value, Mapping):
        return {key: without_local_paths(inner) for key, inner in value.items()}
    if isinstance(value, str | Path) and os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        return Path(value).name or str(value)
    return value
