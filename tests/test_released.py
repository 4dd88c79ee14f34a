"""Saved models keep their answers, and the package installs whole."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
import torch
import transformers

import irostereo
from irostereo.nn.encoder import Encoder
from irostereo.recipes.loader import load_recipe
from irostereo.report.card import describe
from irostereo.saved.locate import shipped_models
from irostereo.saved.manifest import read_manifest
from tests import planted

RECORDED = json.loads((planted.ROOT / "tests" / "models" / "probabilities.json").read_text())
COMPACT = planted.ROOT / "models" / "compact"


@pytest.mark.parametrize("folder", RECORDED)
def test_a_saved_model_gives_its_recorded_probabilities(folder, request):
    if folder in ("models/compact", "models/irony"):
        request.getfixturevalue("real_encoder")
    model = irostereo.load(planted.ROOT / folder)
    for member, expected in RECORDED[folder].items():
        answers = model.predict(planted.SAMPLE, members=None if member == "all" else [member])
        # A network's answer differs between bf16 and fp32; the records have three decimals.
        recipe = model.manifest.languages["en"].recipe
        asked = recipe if member == "all" else recipe.systems.get(member)
        tolerance = 5.1e-4 if asked and asked.is_cheap else 0.02
        assert [answer.probabilities["I"] for answer in answers] == pytest.approx(
            expected, abs=tolerance
        ), member


def test_the_shipped_model_labels_the_sample(real_encoder):
    answers = irostereo.load().predict(planted.SAMPLE)
    truth = planted.truth_of(planted.SAMPLE)
    assert sum(one.label == truth[one.id] for one in answers) >= 6
    ranked = sorted(answers, key=lambda one: one.probabilities["I"])
    assert [truth[one.id] for one in ranked] == ["NI"] * 4 + ["I"] * 4


@pytest.mark.parametrize("lengths", [(498, 498), (498, 300, 100)])
def test_long_segments_in_bf16_stay_close_to_plain_fp32(real_encoder, lengths):
    settings = load_recipe("paper", {"layers": 3}).systems["transformer"]
    encoder = Encoder(real_encoder, settings)
    (ids,) = encoder.tokenize([(planted.SAMPLE / "en" / "sample-1.xml").read_text("utf-8") * 2])
    passages = encoder.marked([ids[at : at + length] for at, length in enumerate(lengths)])
    plain = transformers.AutoModel.from_pretrained(real_encoder, num_hidden_layers=3)
    with torch.no_grad():
        ours = encoder.top().eval().bfloat16()(passages).values.float()
        expected = torch.cat([plain(one[None].long())[0][0] for one in passages.passages()])
    assert (ours - expected).norm() / expected.norm() < 0.03


def test_known_token_ids(real_encoder):
    encoder = Encoder(real_encoder, load_recipe("compact").systems["transformer"])
    assert encoder.marked(encoder.tokenize(["Hello world"])).values.tolist() == [0, 31414, 232, 2]


def test_offline_without_the_encoder_says_what_to_fetch(tmp_path):
    command = [
        sys.executable,
        planted.ROOT / "predict.py",
        "-i",
        planted.SAMPLE,
        "-o",
        tmp_path / "out",
    ]
    variables = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert result.returncode == 2
    assert "hf download distilbert/distilroberta-base --revision" in result.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_wheel_runs_its_shipped_model_from_any_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=planted.ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        named = [name for name in wheel.namelist() if "held_out" in name]
        assert named == ["irostereo/ensemble/held_out.py"]
    assert read_manifest(tmp_path / "site" / "irostereo" / "models" / "compact") == read_manifest(
        COMPACT
    )
    code = (
        "import irostereo; m = irostereo.load('ngram'); print(m.folder, m.predict({'a': ['hi']}))"
    )
    variables = {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=variables, text=True
    )
    assert printed.startswith(str(tmp_path / "site"))


@pytest.mark.parametrize("name", ["compact", "irony", "ngram"])
def test_a_shipped_card_is_what_training_its_recipe_writes(name):
    folder = shipped_models()[name]
    manifest = read_manifest(folder)
    assert (folder / "README.md").read_text("utf-8") == describe(manifest)
    recipe, saved = load_recipe(folder.with_suffix(".toml")), manifest.languages["en"].recipe
    assert saved.model_dump(exclude={"systems"}) == recipe.model_dump(exclude={"systems"})
    assert f"--recipe {name}.toml" in manifest.command


def test_the_shipped_models_fit_their_budget():
    folders = (folder for name, folder in shipped_models().items() if name != "submission")
    assert (
        sum(len(content) for folder in folders for content in planted.files_of(folder).values())
        < 40e6
    )
