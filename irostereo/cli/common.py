"""What all commands share: logging, exit statuses and options."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from irostereo.errors import IrostereoError
from irostereo.progress import log

CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
PATH = click.Path(path_type=Path, readable=False)

SOME_UNANSWERED = 1
NOTHING_DONE = 2
INTERRUPTED = 130


class _Format(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + record.getMessage()


class Command(click.Command):
    """Logs plain lines to stderr, and ends an expected failure with its message alone."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "context_settings": CONTEXT})

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click's options take a fixed number of values, so `--external A B` is spelt out."""
        spelt: list[str] = []
        for word in args:
            if spelt[-2:-1] == ["--external"] and not word.startswith("-"):
                spelt.append("--external")
            spelt.append(word)
        return super().parse_args(ctx, spelt)

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler()
        handler.setFormatter(_Format())
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except (IrostereoError, OSError) as error:
            log.error("%s", error)
            sys.exit(NOTHING_DONE)
        except KeyboardInterrupt:
            log.error("interrupted; what was finished is kept")
            sys.exit(INTERRUPTED)
        finally:
            log.removeHandler(handler)


def _split(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    return None if text is None else text.split(",")


device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="auto takes a GPU if one works.",
)
ray_option = click.option(
    "--ray",
    metavar="ADDRESS|local",
    help="Spread the work over a Ray cluster, or over this machine's GPUs or cores.",
)
vote_option = click.option(
    "--vote",
    type=click.Choice(["soft", "hard"]),
    default="soft",
    show_default=True,
    help="Average probabilities, or count decisions.",
)
members_option = click.option(
    "--members",
    metavar="A,B",
    callback=_split,
    help="Only these members vote; A=2,B=1 weighs them.",
)
recipe_option = click.option(
    "--recipe",
    metavar="NAME|FILE.toml",
    default="compact",
    show_default=True,
    help="compact, paper, roberta-irony, ngram, svm, lr, rf, cnn, invariant, "
    "invariant-grid, blend, irony, or your own file.",
)
set_option = click.option(
    "--set",
    "assignments",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change one setting of the recipe. Repeatable.",
)
training_data_option = click.option(
    "-i",
    "--input",
    "dataset",
    type=PATH,
    metavar="DATASET",
    required=True,
    help="Labelled authors: a PAN folder or zip archive, or a CSV or JSON Lines file.",
)
dev_option = click.option(
    "--dev", type=PATH, metavar="DATASET", help="A fixed validation set, in place of folds."
)
external_option = click.option(
    "--external",
    type=PATH,
    metavar="FILE...",
    multiple=True,
    help="Tweet-level irony data to pre-train the encoder on.",
)
