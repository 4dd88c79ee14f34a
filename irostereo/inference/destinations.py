"""Where a run writes, checked beforehand to destroy nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irostereo.data.answers import SCORES_HEADER, TWEET_SCORES_HEADER, AnswerFolder
from irostereo.errors import OutputError
from irostereo.store import require_writable

_START_BYTES = 100_000
# Reports that lack the generator are known by their title.
_REPORT_HEAD = re.compile(
    r'(?s).{0,1000}?(<meta name="generator" content="irostereo predict">'
    r"|<title>\d+ authors, labelled by )"
)


@dataclass(frozen=True)
class Destinations:
    """The folder for the answers, and the files beside it. Each is optional."""

    answers: Path | None = None
    scores: Path | None = None
    report: Path | None = None
    tweet_scores: Path | None = None

    def check(self, languages: Sequence[str], inputs: Sequence[Path]) -> AnswerFolder | None:
        """Raises `OutputError` unless all can be written, replacing only earlier results."""
        answers = AnswerFolder(self.answers, languages, inputs) if self.answers else None
        if (
            self.scores
            and self.tweet_scores
            and self.scores.resolve() == self.tweet_scores.resolve()
        ):
            raise OutputError(f"{self.scores}: given for both --scores and --tweet-scores")
        for option, path, suffixes, start in (
            ("--scores", self.scores, (".csv",), SCORES_HEADER),
            ("--tweet-scores", self.tweet_scores, (".csv",), TWEET_SCORES_HEADER),
            ("--report", self.report, (".html", ".htm"), _REPORT_HEAD),
        ):
            if path is None:
                continue
            if path.suffix.lower() not in suffixes or (path.exists() and not path.is_file()):
                raise OutputError(f"{path}: expected the name of a {suffixes[0]} file")
            if answers and answers.holds(path):
                raise OutputError(
                    f"{path}: only answers may be in a language folder, or the evaluator crashes"
                )
            if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
                raise OutputError(f"{path}: would overwrite the input")
            if path.exists() and not _is_empty_or_starts_with(path, start):
                raise OutputError(
                    f"{path}: {option} would overwrite a file that it did not write; "
                    "choose another name, or remove the file"
                )
            require_writable(path.parent)
        return answers


def _is_empty_or_starts_with(path: Path, start: re.Pattern[str]) -> bool:
    with path.open("rb") as file:
        text = file.read(_START_BYTES).decode("utf-8-sig", errors="replace")
    return not text or bool(start.match(text))
