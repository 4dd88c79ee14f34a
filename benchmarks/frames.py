"""CPU seconds of `ngram`'s training and prediction from a frame, against the command's.

Usage: python -m benchmarks.frames LANGUAGE_FOLDER AUTHORS

The command reads the same authors from a CSV file and from PAN's XML files. Each time is that of a
new process, imports included; the frame's leaves out only loading pandas and the frame itself.
"""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from irostereo.data.datasets import open_dataset

FROM_A_FRAME = """
import sys, time, pandas
frame = pandas.read_csv("table.csv", dtype=str)
started = time.process_time()
import irostereo
if sys.argv[1] == "train":
    irostereo.train(frame, recipe="ngram")
else:
    irostereo.to_frame(irostereo.load("model").predict(frame))
print(time.process_time() - started)
"""


def command_seconds(folder: str, words: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "irostereo", *words.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(dataset: str, count: str) -> None:
    (group,) = open_dataset(dataset)
    labels = {key: label[0] for key, label in group.truth().labels.items()}
    authors = [entry.read() for entry in random.Random(0).sample(group.entries, int(count))]
    with tempfile.TemporaryDirectory() as scratch:
        (xml := Path(scratch, "xml", group.lang)).mkdir(parents=True)
        for author in authors:
            shutil.copy(Path(dataset, f"{author.id}.xml"), xml)
        lines = (f"{author.id}:::{labels[author.id]}\n" for author in authors)
        (xml / "truth.txt").write_text("".join(lines))
        rows = [
            (author.id, tweet, labels[author.id], author.lang)
            for author in authors
            for tweet in author.tweets
        ]
        frame = pd.DataFrame(rows, columns=["author", "text", "label", "lang"])
        frame.to_csv(Path(scratch, "table.csv"), index=False)
        for step, options in (
            ("train", "-o model --overwrite --recipe ngram"),
            ("predict", "-m model --scores scores.csv"),
        ):
            commands = {
                source: command_seconds(scratch, f"{step} -i {source} {options}")
                for source in ("table.csv", "xml")
            }
            python = [sys.executable, "-c", FROM_A_FRAME, step]
            seconds = float(subprocess.check_output(python, cwd=scratch, stderr=subprocess.DEVNULL))
            against = (
                f"{seconds / other:.2f} times the command's {other:.2f} s on {source}"
                for source, other in commands.items()
            )
            print(f"{step}, {count} authors: {seconds:.2f} s", *against, sep="; ")


if __name__ == "__main__":
    main(*sys.argv[1:])
