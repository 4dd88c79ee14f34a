"""Unpacks a zip of a model folder, for as long as the process runs."""

import atexit
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from irostereo.data.problems import some
from irostereo.errors import ModelError
from irostereo.saved.contents import model_files
from irostereo.saved.manifest import MANIFEST, read_manifest

_MAX_MANIFEST_BYTES = 50_000_000


def unpacked(path: Path) -> Path:
    """The model's folder. A file that has not changed is unpacked only once."""
    status = path.stat()
    return _unpacked(path.absolute(), (status.st_size, status.st_mtime_ns))


@cache
def _unpacked(path: Path, version: tuple[int, int]) -> Path:
    scratch = Path(tempfile.mkdtemp(prefix="irostereo-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    folder = scratch / path.name
    folder.mkdir()
    try:
        with zipfile.ZipFile(path) as archive:
            members = _model_members(archive)
            if members[MANIFEST].file_size > _MAX_MANIFEST_BYTES:
                raise ModelError(f"its {MANIFEST} is over {_MAX_MANIFEST_BYTES // 10**6} MB")
            _copy(archive, members, [MANIFEST], folder)
            manifest = read_manifest(folder)
            if missing := manifest.files.keys() - members.keys():
                raise ModelError(f"lacks {some(missing)}; zip the whole model folder")
            # The manifest's names cannot lead out of the folder, as the archive's own could.
            _copy(archive, members, members.keys() & model_files(manifest), folder)
    except ModelError as error:
        raise ModelError(f"{path}: {str(error).removeprefix(f'{folder}/')}") from error
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{path}: cannot be unpacked as a zip of a model: {error}") from error
    return folder


def _model_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their paths from the folder that holds the manifest."""
    # Windows PowerShell writes backslashes.
    members = {PurePosixPath(info.filename.replace("\\", "/")): info for info in archive.infolist()}
    roots = [path.parent for path in members if path.name == MANIFEST]
    if not roots:
        raise ModelError(f"not a zip of a model, as it has no {MANIFEST}")
    if len(roots) > 1:
        raise ModelError(f"holds several models ({some(map(str, roots))}); unpack it, and give one")
    return {
        str(path.relative_to(roots[0])): info
        for path, info in members.items()
        if path.is_relative_to(roots[0])
    }


def _copy(
    archive: zipfile.ZipFile,
    members: Mapping[str, zipfile.ZipInfo],
    names: Iterable[str],
    folder: Path,
) -> None:
    wanted = {folder / name: members[name] for name in names}
    size = sum(info.file_size for info in wanted.values())
    if size > shutil.disk_usage(folder).free:
        raise ModelError(
            f"unpacks to {size // 10**6:,} MB, more than {tempfile.gettempdir()} has room for; "
            "unpack it elsewhere, and give the folder"
        )
    for path, info in wanted.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(info.filename) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
