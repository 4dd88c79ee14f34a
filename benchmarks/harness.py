"""Lays out inputs, and times whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from irostereo.data.truth import read_truth

ROOT = Path(__file__).parent.parent
# Hides the CPU's bf16 instructions and leaves it the rest.
NO_BF16 = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"}

Variables = Mapping[str, str] | None


class Failed(SystemExit):
    """A timed program did not end well. Unless it is caught, that ends the benchmark."""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest process."""
    printed: str
    log: str

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 3 else 1}f} s, {self.peak_mb:,.0f} MB"


def timed(*words: object, variables: Variables = None) -> Run:
    """Runs a program in the project's folder. Its log is shown only if it fails."""
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryFile("w+") as printed:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=ROOT,
            # An installed package has its bytecode.
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(variables or {})},
            stdout=printed,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        run = Run(seconds, cpu_seconds, usage.ru_maxrss / 1000, printed.read(), log.read())
    if process.returncode and not run.log.startswith("Usage:"):
        raise Failed(f"{' '.join(map(str, words))} failed:\n{run.log}")
    return run


def python(*words: object, variables: Variables = None) -> Run:
    return timed(sys.executable, *words, variables=variables)


def command(*words: object, variables: Variables = None) -> Run:
    return python("-m", "irostereo", *words, variables=variables)


def plain(*words: object, variables: Variables = None) -> Run:
    return python("-m", "benchmarks.plain", *words, variables=variables)


@cache
def encoder_folder(name: str) -> str:
    """In another process, because a child's peak memory counts from the size of this one."""
    code = f"from irostereo.nn.hub import locate_encoder; print(locate_encoder({name!r})[0])"
    return python("-c", code).printed.strip()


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
    count: int = 180
    """This and the rest are the options of benchmarks/speed.py."""
    count_without_bf16: int | None = None
    training_corpus: Path | None = None
    training_count: int | None = None
    image: str | None = None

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
        variables: Variables = None,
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
