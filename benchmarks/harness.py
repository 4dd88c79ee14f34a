"""Lays out inputs, and times whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from irostereo.data.truth import read_truth

ROOT = Path(__file__).parent.parent


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 1 else 1}f} s, {self.peak_mb:,.0f} MB"


def python(*words: object, variables: Mapping[str, str] | None = None) -> Run:
    """Runs Python in the project's folder. Its log is shown only if it fails."""
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryFile("w+") as printed:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=ROOT,
            env={**os.environ, **(variables or {})},
            stdout=printed,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed.seek(0)
        if process.returncode and "Usage:" not in log.readline():
            log.seek(0)
            sys.exit(f"{' '.join(map(str, words))} failed:\n{log.read()}")
        return Run(seconds, usage.ru_maxrss / 1000, printed.read())


def command(*words: object, variables: Mapping[str, str] | None = None) -> Run:
    return python("-m", "irostereo", *words, variables=variables)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


@dataclass(frozen=True)
class Bench:
    corpus: Path
    """A PAN language folder with its truth.txt."""
    work: Path

    def authors(self, count: int, tweets: int | None = None) -> Path:
        """The classes take turns. Past the corpus's size, authors return under new names."""
        folder = self.work / f"authors-{count}-{tweets or 'all'}" / "en"
        if (folder / "truth.txt").exists():
            return folder
        folder.mkdir(parents=True, exist_ok=True)
        truth = read_truth(self.corpus / "truth.txt")
        classes = [
            [name for name in truth if truth[name] == it] for it in sorted({*truth.values()})
        ]
        names = [name for turn in zip_longest(*classes) for name in turn if name]
        lines = []
        for number, name in enumerate(islice(cycle(names), count)):
            source, target = self.corpus / f"{name}.xml", folder / f"{number:032}.xml"
            target.unlink(missing_ok=True)
            if tweets:
                _write_shortened(source, target, tweets)
            else:
                target.symlink_to(source)
            lines.append(":::".join([target.stem, *truth[name]]) + "\n")
        (folder / "truth.txt").write_text("".join(lines))
        return folder

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def predict(
        self,
        authors: Path,
        model: object,
        options: Sequence[object] = (),
        variables: Mapping[str, str] | None = None,
    ) -> tuple[Run, list[str]]:
        """The run, and its answers."""
        output = self.fresh()
        run = command(
            "predict", "-i", authors, "-o", output, "-m", model, *options, variables=variables
        )
        return run, [path.read_text("utf-8") for path in sorted(output.glob("*/*.xml"))]


def _write_shortened(source: Path, target: Path, tweets: int) -> None:
    tree = etree.parse(source)
    for document in list(tree.iter("document"))[tweets:]:
        document.getparent().remove(document)
    tree.write(target, encoding="utf-8")
