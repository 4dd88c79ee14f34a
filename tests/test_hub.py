"""Finding an encoder. The cache is a real one; the hub is a folder."""

import shutil

import huggingface_hub
import pytest
import transformers
from huggingface_hub.utils import filter_repo_objects

import irostereo
from irostereo.errors import ModelError, RecipeError
from irostereo.nn import hub

COMMIT = "0" * 40
NAME = f"owner/toy@{COMMIT}"


@pytest.fixture
def snapshot(tmp_path):
    return tmp_path / "models--owner--toy" / "snapshots" / COMMIT


@pytest.fixture
def online(monkeypatch, encoder, tmp_path, snapshot):
    """Holds the toy encoder. Empty the list to cut the network."""
    repositories = [encoder]

    def download(name, local_files_only, **options):
        if not local_files_only:
            if not repositories:
                raise ConnectionError("no network")
            snapshot.mkdir(parents=True, exist_ok=True)
            names = [path.name for path in repositories[0].iterdir()]
            for wanted in filter_repo_objects(names, allow_patterns=options["allow_patterns"]):
                shutil.copy(repositories[0] / wanted, snapshot)
        return huggingface_hub.snapshot_download(
            name, cache_dir=tmp_path, local_files_only=True, **options
        )

    monkeypatch.setattr(hub, "snapshot_download", download)
    return repositories


def test_a_cached_encoder_needs_no_network(online, snapshot):
    assert hub.fetch_encoder(NAME) == snapshot
    online.clear()
    assert hub.fetch_encoder(NAME) == snapshot


@pytest.mark.parametrize("lost", ["tokenizer.json", "config.json", "model.safetensors"])
def test_a_partly_cached_encoder_is_completed(lost, online):
    (hub.fetch_encoder(NAME) / lost).unlink()
    assert (hub.fetch_encoder(NAME) / lost).is_file()


@pytest.mark.parametrize("left", ["tokenizer_config.json", "vocab.json"])
def test_without_its_tokenizer_an_encoder_is_not_ready_for_offline_use(left, online, snapshot):
    (hub.fetch_encoder(NAME) / "tokenizer.json").replace(snapshot / left)
    online.clear()
    with pytest.raises(ModelError, match="no network"):
        hub.fetch_encoder(NAME)


@pytest.mark.parametrize("kind", ["gpt2", "t5", "vit"])
def test_what_is_no_text_encoder_is_refused_before_its_weights_are_fetched(
    kind, online, snapshot, encoder, dataset, tmp_path
):
    online[0] = shutil.copytree(encoder, tmp_path / "other")
    transformers.AutoConfig.for_model(kind).save_pretrained(online[0])
    with pytest.raises(RecipeError, match=f"is a {kind} model, not a text encoder"):
        irostereo.train(dataset, tmp_path / "model", recipe="compact", settings={"encoder": NAME})
    assert [path.name for path in snapshot.iterdir()] == ["config.json"]
