"""Gathers the shipped irony model's training files, and the tweets that only score it.

Usage: python -m benchmarks.irony_data CORPORA OUTPUT

CORPORA holds irony-texts/, irony-tweets/, everyday-timelines/ and pan19-bots-gender/, as
docs/results.md describes them.
"""

import csv
import random
import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from irostereo.data.datasets import open_dataset
from irostereo.data.external import read_external
from irostereo.text.neutral import neutral

# More of these two, or of the forum corpora, blurs what the tweets labelled by people teach.
_SAMPLED = {"ghosh.csv": 1200, "onion-or-not.csv": 2400}
_MODEL_WRITTEN = Path(__file__).with_name("model-written.csv")
_SEMEVAL_TRAIN = "SemEval2018-T3-train-taskA_emoji.txt"
_SEMEVAL_TEST = (
    "SemEval2018-T3_gold_test_taskA_emoji.txt",
    "SemEval2018-T3_input_test_taskA_emoji.txt",
)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, header: Sequence[str], content: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *content])


def humans(folder: Path) -> dict[str, Sequence[str]]:
    (group,) = open_dataset(folder)
    truth = group.truth().labels
    return {
        entry.id: entry.read().tweets for entry in group.entries if truth[entry.id][0] == "human"
    }


def texts(path: Path) -> list[tuple[str, int]]:
    return [(row["text"], int(row["label"])) for row in rows(path)]


def main(corpora: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    semeval = read_external(
        [corpora / "irony-tweets" / name for name in (_SEMEVAL_TRAIN, *_SEMEVAL_TEST)]
    )
    isarcasm = texts(corpora / "irony-texts" / "isarcasmeval.csv")
    tests = {
        "semeval-test.csv": semeval.test,
        "isarcasmeval-test.csv": [
            row for row in isarcasm if zlib.crc32(row[0].encode()) % 100 >= 80
        ],
    }
    for name, labelled in tests.items():
        write(output / name, ("text", "label"), labelled)

    # The corpora overlap, so a test tweet is removed wherever else it stands.
    tested = {neutral(text) for labelled in tests.values() for text, _ in labelled}
    sources = {"semeval.csv": semeval.train, "isarcasmeval.csv": isarcasm}
    sources |= {
        name: random.Random(0).sample(texts(corpora / "irony-texts" / name), count)
        for name, count in _SAMPLED.items()
    }
    sources[_MODEL_WRITTEN.name] = texts(_MODEL_WRITTEN)
    for name, labelled in sources.items():
        write(
            output / name,
            ("text", "label"),
            (row for row in labelled if neutral(row[0]) not in tested),
        )

    people = humans(corpora / "pan19-bots-gender" / "train" / "en")
    everyday = [(author, tweet) for author, tweets in people.items() for tweet in tweets]
    for path in sorted((corpora / "everyday-timelines").glob("*.csv")):
        everyday += [(row["author"], row["text"]) for row in rows(path)]
    # Some politicians and athletes write in other scripts.
    latin = (
        row
        for row in everyday
        if sum(map(str.isascii, row[1])) > 0.8 * len(row[1]) and neutral(row[1]) not in tested
    )
    write(output / "everyday.csv", ("author", "text", "lang"), ((*row, "en") for row in latin))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
