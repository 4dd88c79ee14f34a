"""Models from a zip and from the hub. The hub is a server on loopback, with a cache of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial

import huggingface_hub
import pytest
from huggingface_hub.utils import filter_repo_objects

import irostereo
from irostereo.errors import ModelError
from irostereo.report.card import describe
from irostereo.saved import archive, published
from irostereo.saved.locate import find_model
from irostereo.saved.manifest import read_manifest
from tests import loopback_hub, planted

ADDRESS = f"hf://{loopback_hub.NAME}"
OLD = planted.ROOT / "tests" / "models" / "format-1"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with loopback_hub.serving() as server:
        constants = huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        assert huggingface_hub.hf_hub_url("a/b", "c").startswith(server.address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        download = partial(
            huggingface_hub.snapshot_download,
            endpoint=server.address,
            cache_dir=tmp_path / "cache",
            token=False,
        )
        monkeypatch.setattr(published, "snapshot_download", download)
        yield server


@pytest.fixture
def files(trained):
    return planted.files_of(trained("ngram"))


def zipped(path, files, root="", separator="/"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(f"{root}{name}".replace("/", separator), content)
    return path


def answers(model):
    return irostereo.load(model).predict(planted.SAMPLE)


def test_a_model_is_downloaded_once_and_without_what_it_does_not_need(hub, files, trained):
    hub.push({**files, "unrelated.bin": b"large"})
    assert answers(ADDRESS) == answers(trained("ngram"))
    assert not [path for path in hub.requests if "unrelated" in path]
    hub.requests.clear()
    assert answers(ADDRESS) == answers(trained("ngram"))
    assert hub.requests == []


def test_a_model_of_every_kind_of_system_comes_whole(hub, tmp_path):
    hub.push(planted.files_of(OLD))
    assert answers(ADDRESS) == answers(zipped(tmp_path / "old.zip", planted.files_of(OLD)))
    assert answers(ADDRESS) == answers(OLD)


def test_a_revision_is_kept_and_fetch_updates_a_branch(hub, files, trained, run):
    first = hub.push(files)
    hub.push(planted.files_of(trained("lr")), "other")
    addresses = ADDRESS, f"{ADDRESS}@{first}", f"{ADDRESS}@other"

    def recipes():
        return [read_manifest(find_model(address)).recipe for address in addresses]

    assert recipes() == ["ngram", "ngram", "lr"]
    hub.push(planted.files_of(trained("svm")))
    assert recipes() == ["ngram", "ngram", "lr"]
    assert run("fetch", ADDRESS).exit_code == 0
    assert recipes() == ["svm", "ngram", "lr"]


def test_a_partly_cached_model_is_completed(hub, files):
    hub.push(files)
    lost = find_model(ADDRESS) / "en" / "ngram" / "fold0-model.safetensors"
    lost.unlink()
    assert answers(ADDRESS) and lost.is_file()


def test_what_the_hub_lacks_is_named(hub, files):
    hub.push({"model.safetensors": b"an encoder"})
    hub.push({name: files[name] for name in files if "fold1" not in name}, "part")
    for address, cause in {
        ADDRESS: "not an irostereo model",
        f"{ADDRESS}@part": "fold1-model.safetensors could not be downloaded",
        f"{ADDRESS}@gone": "Revision Not Found",
        "hf://owner/gone": "Repository Not Found",
    }.items():
        with pytest.raises(ModelError, match=f"^{address}: .*{cause}"):
            irostereo.load(address)
    assert not [path for path in hub.requests if path.endswith("/model.safetensors")]


@pytest.mark.parametrize(
    "name", ["owner/toy", "hf:/owner/toy", "toy.zip", "hf://toy", "hf://../toy", f"{ADDRESS}@../a"]
)
def test_a_mistyped_model_never_goes_to_the_network(name, hub, files):
    hub.push(files)
    with pytest.raises(ModelError, match="hf://OWNER/NAME"):
        irostereo.load(name)
    assert hub.requests == []


def test_the_documented_upload_leaves_out_just_the_held_out_votes(hub, files, run, tmp_path):
    page = (planted.ROOT / "docs" / "sharing.md").read_text("utf-8")
    (pattern,) = re.findall(r"^hf upload .* --exclude '(.*)'$", page, re.M)
    kept = list(filter_repo_objects(files, ignore_patterns=pattern))
    assert files.keys() - kept == {"en/held_out.safetensors"}
    hub.push({name: files[name] for name in kept})
    assert run("predict", "-m", ADDRESS, "-i", planted.SAMPLE, "-o", tmp_path / "a").exit_code == 0


@pytest.mark.parametrize(("root", "separator"), [("", "/"), ("out/m/", "/"), ("m/", "\\")])
def test_a_zip_answers_as_its_folder_does(root, separator, files, trained, run, tmp_path):
    path = zipped(tmp_path / "m.zip", files, root, separator)
    assert answers(path) == answers(trained("ngram"))
    assert run("evaluate", "-m", path).stdout == run("evaluate", "-m", trained("ngram")).stdout


def test_a_zip_that_has_changed_is_read_again(files, trained, tmp_path):
    assert irostereo.load(zipped(tmp_path / "m.zip", files)).manifest.recipe == "ngram"
    path = zipped(tmp_path / "m.zip", planted.files_of(trained("lr")))
    assert irostereo.load(path).manifest.recipe == "lr"


def test_only_the_models_files_leave_a_zip_and_none_outlasts_the_run(files, tmp_path):
    path = zipped(tmp_path / "m.zip", {**files, "../../stray": b"", "en/stray": b""})
    assert not list(find_model(path).parent.rglob("stray"))
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "irostereo", "info", path]
    subprocess.run(command, env={**os.environ, "TMPDIR": str(scratch)}, check=True)
    assert list(scratch.iterdir()) == []


def test_an_unusable_zip_is_named_with_the_cause(files, tmp_path, monkeypatch):
    leading_out = {**json.loads(files["manifest.json"]), "files": {"../stray": ""}}
    for at, (content, cause) in enumerate(
        [
            ({"a.txt": b""}, "not a zip of a model"),
            ({**files, "b/manifest.json": b""}, "holds several models"),
            ({"manifest.json": files["manifest.json"]}, "lacks en/ngram/fold0"),
            ({"manifest.json": json.dumps(leading_out), "../stray": b""}, "manifest.json: damaged"),
        ]
    ):
        with pytest.raises(ModelError, match=f"{at}.zip: {cause}"):
            irostereo.load(zipped(tmp_path / f"{at}.zip", content))
    path = zipped(tmp_path / "m.zip", files)
    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ModelError, match=r"cut\.zip: cannot be unpacked"):
        irostereo.load(tmp_path / "cut.zip")
    full = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(archive.shutil, "disk_usage", lambda folder: full)
    with pytest.raises(ModelError, match="has room for"):
        irostereo.load(path)


def test_the_hub_reads_the_cards_metadata_and_info_leaves_it_out(run):
    manifest = read_manifest(find_model("compact"))
    name = 'a: "b"} #c 😀\n---\n'
    changes = {"dataset": name, "languages": {"no": manifest.languages["en"]}}
    card = huggingface_hub.ModelCard(describe(manifest.model_copy(update=changes)))
    assert (card.data.library_name, card.data.language) == ("irostereo", ["no"])
    assert card.data.base_model == ["distilbert/distilroberta-base"]
    (result,) = card.data.eval_results
    assert (result.metric_type, result.dataset_name) == ("accuracy", name.replace("\n", "\\n"))
    assert result.metric_value == round(manifest.languages["en"].scores.ensemble.accuracy, 4)
    assert run("info", "compact").stdout.startswith("# compact\n")
