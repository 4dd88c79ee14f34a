"""Trains paper-small.toml with one fold as the dev set. The model's report has the curves.

Usage: python -m benchmarks.paper_fold LANGUAGE_FOLDER FOLDS_FILE FOLD MODEL [TRAIN_OPTION]...
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from irostereo.data.truth import read_truth
from irostereo.nn.hub import fetch_encoder

RECIPE = Path(__file__).with_name("paper-small.toml")


def copy_without_dropout(encoder: str, folder: Path) -> None:
    """On a CPU, dropout takes three quarters of a training step."""
    shutil.copytree(fetch_encoder(encoder), folder)
    config = json.loads((folder / "config.json").read_text())
    config |= {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    (folder / "config.json").write_text(json.dumps(config))


def write_split(authors: Path, folds_file: Path, fold: str, folder: Path) -> None:
    folds = read_truth(folds_file)
    for author, labels in read_truth(authors / "truth.txt").items():
        part = folder / ("dev" if folds[author] == (fold,) else "train") / authors.name
        part.mkdir(parents=True, exist_ok=True)
        shutil.copy(authors / f"{author}.xml", part)
        with (part / "truth.txt").open("a") as truth:
            print(author, *labels, sep=":::", file=truth)


def main(authors: Path, folds_file: Path, fold: str, model: Path, *more: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_split(authors, folds_file, fold, Path(scratch))
        settings = tomllib.loads(RECIPE.read_text())["systems"]["transformer"]
        copy_without_dropout(settings["encoder"], Path(scratch, "encoder"))
        train = ["train", "-i", f"{scratch}/train", "--dev", f"{scratch}/dev", "-o", str(model)]
        # A new encoder would be used with all its layers.
        changes = [f"--set=encoder={scratch}/encoder", f"--set=layers={settings['layers']}"]
        recipe = ["--recipe", str(RECIPE), *changes]
        subprocess.run([sys.executable, "-m", "irostereo", *train, *recipe, *more], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]), *sys.argv[5:])
