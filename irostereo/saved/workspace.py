"""Where an unfinished model lives, so that training can resume and never harms a finished one."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from irostereo.errors import OutputError
from irostereo.saved.contents import model_files
from irostereo.saved.manifest import MANIFEST, Manifest, read_manifest
from irostereo.store import file_digest, replacing, write_text

_UNFINISHED = ".training"
_WRITTEN_BESIDE = ("README.md", "report.html")


def check_destination(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder}: is a file, not a folder")
    if (folder / MANIFEST).exists():
        if not overwrite:
            raise OutputError(
                f"{folder}: holds a finished model; choose another folder or use --overwrite"
            )
        read_manifest(folder)
    elif folder.is_dir() and not (folder / _UNFINISHED / "model" / MANIFEST).exists():
        for other in sorted(folder.glob("[!.]*")):
            raise OutputError(
                f"{folder}: holds {other.name} and is not a model; choose a new or empty folder"
            )


class Workspace:
    """The model in the making, and a record of each finished step."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._root = folder / _UNFINISHED
        self.model = self._root / "model"
        self.cache = self._root / "cache"

    def begin(self, run: str, overwrite: bool) -> None:
        """`run` identifies the data and the recipe: only the same run may be resumed."""
        if self.recall("run") not in (None, run):
            if self.has_members() and not overwrite:
                raise OutputError(
                    f"{self._folder}: holds an unfinished run with other data or settings; repeat "
                    "that run's command to resume it, or use --overwrite to discard it"
                )
            for stale in (self.model, self._root / "steps"):
                shutil.rmtree(stale, ignore_errors=True)
        self.record("run", run)

    def record(self, step: str, result: object) -> None:
        write_text(self._root / "steps" / f"{step}.json", json.dumps(result))

    def recall(self, step: str) -> Any:
        """What `record` was given, or None for a step that has not finished."""
        path = self._root / "steps" / f"{step}.json"
        return json.loads(path.read_text("utf-8")) if path.exists() else None

    def has_members(self) -> bool:
        return any(self.model.rglob("*.safetensors"))

    def is_complete(self) -> bool:
        return (self.model / MANIFEST).exists()

    def publish(self) -> None:
        """Move the finished model into place. Can be repeated if it is cut short."""
        # The records go before their files do, or a later run would take the work as done.
        for record in (self._root / "steps").glob("*.json"):
            if record.stem != "run":
                record.unlink()
        if (self._folder / MANIFEST).exists():
            old = read_manifest(self._folder)
            (self._folder / MANIFEST).unlink()
            for name in _beside_manifest(old):
                (self._folder / name).unlink(missing_ok=True)
                with suppress(OSError):  # stops at the first folder that still holds something
                    os.removedirs((self._folder / name).parent)
        files = [path for path in self.model.rglob("[!.]*") if path.is_file()]
        for path in sorted(files, key=lambda path: path == self.model / MANIFEST):
            target = self._folder / path.relative_to(self.model)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
        for leftover in filter(Path.is_dir, self._root.iterdir()):
            shutil.rmtree(leftover)


def copy_model(source: Path, folder: Path, overwrite: bool) -> None:
    """Under the same rules as training into `folder`."""
    check_destination(folder, overwrite)
    manifest = read_manifest(source)
    with open_workspace(folder) as workspace:
        workspace.begin(file_digest(source / MANIFEST), overwrite)
        for name in (*_beside_manifest(manifest), MANIFEST):
            if name in manifest.files or (source / name).exists():
                with replacing(workspace.model / name) as temporary:
                    shutil.copyfile(source / name, temporary)
        workspace.publish()


def _beside_manifest(manifest: Manifest) -> list[str]:
    return [*model_files(manifest), *_WRITTEN_BESIDE]


@contextmanager
def open_workspace(folder: Path) -> Iterator[Workspace]:
    """Holds a lock, since two runs in one folder would mix their members."""
    try:
        (folder / _UNFINISHED).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _UNFINISHED / "lock", timeout=0):
            yield Workspace(folder)
        # Only once the lock is closed: NFS and Windows cannot remove a folder with an open file.
        if not (folder / _UNFINISHED / "steps").exists():
            shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
    except Timeout as error:
        raise OutputError(f"{folder}: another run is training in this folder") from error
    except OSError as error:
        raise OutputError(f"{error.filename or folder}: {error.strerror or error}") from error
