"""Reproduces a model's out-of-fold accuracy with `predict.py --fold K` on each fold's authors.

Usage: python benchmarks/folds.py MODEL LANGUAGE_FOLDER FOLDS_FILE [PREDICT_OPTION]...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from irostereo.data.truth import read_truth

ROOT = Path(__file__).parent.parent


def main(model: str, authors: Path, folds_file: Path, *more: str) -> None:
    folds = read_truth(folds_file)
    with tempfile.TemporaryDirectory() as scratch:
        answers = Path(scratch, "answers")
        for (fold,) in sorted(set(folds.values())):
            dataset = Path(scratch, f"fold{fold}")
            dataset.mkdir()
            for name in (f"{author}.xml" for author in folds if folds[author] == (fold,)):
                (dataset / name).symlink_to((authors / name).resolve())
            options = ["-i", str(dataset), "-o", str(answers), "-m", model, "--fold", fold]
            subprocess.run([sys.executable, ROOT / "predict.py", *options, *more], check=True)
        evaluate = ["evaluate", "-p", str(answers), "-t", str(authors)]
        subprocess.run([sys.executable, "-m", "irostereo", *evaluate], check=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), *sys.argv[4:])
