"""What all commands share: logging, exit statuses and options."""

import atexit
import gc
import logging
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from irostereo.data.label_columns import parse_names
from irostereo.data.problems import printable
from irostereo.errors import IrostereoError
from irostereo.progress import above_bars, log

CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
PATH = click.Path(path_type=Path, readable=False)

PARTLY_DONE = 1
NOTHING_DONE = 2
INTERRUPTED = 130

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

Function = TypeVar("Function", bound=Callable[..., None])


class _Log(logging.StreamHandler):  # type: ignore[type-arg]
    """Plain lines, with nothing in them for a terminal to act on."""

    has_errors = False

    def emit(self, record: logging.LogRecord) -> None:
        with above_bars():
            super().emit(record)

    def format(self, record: logging.LogRecord) -> str:
        self.has_errors |= record.levelno >= logging.ERROR
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + "\n".join(map(printable, record.getMessage().split("\n")))


class Command(click.Command):
    """Logs plain lines to stderr, and ends an expected failure with its message alone.

    A command that logs an error and goes on, as it does past a bad row, ends with status 1.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "context_settings": CONTEXT})

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click's options take a fixed number of values, so `--external A B` is spelt out."""
        spelt: list[str] = []
        for word in args:
            if spelt[-2:-1] == ["--external"] and not word.startswith("-"):
                spelt.append("--external")
            spelt.append(word)
        # click would keep the last of two values without a word.
        _, _, given = self.make_parser(ctx).parse_args(list(spelt))
        for option, count in Counter(given).items():
            takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if takes_one and count > 1:
                raise click.UsageError(f"{' / '.join(option.opts)} can be given only once", ctx)
        return super().parse_args(ctx, spelt)

    def invoke(self, ctx: click.Context) -> Any:
        # Importing torch makes very many lasting objects. Searching them for garbage, again and
        # again and once more at the exit, takes a quarter of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        handler = _Log()
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            super().invoke(ctx)
        except (IrostereoError, OSError) as error:
            log.error("%s", error)
            sys.exit(NOTHING_DONE)
        except MemoryError:
            log.error("out of memory; what was finished is kept")
            sys.exit(NOTHING_DONE)
        except KeyboardInterrupt:
            log.error("interrupted; what was finished is kept")
            sys.exit(INTERRUPTED)
        finally:
            log.removeHandler(handler)
        if handler.has_errors:
            sys.exit(PARTLY_DONE)


def _split(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    return None if text is None else text.split(",")


def _column_names(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    return None if text is None else parse_names(text)


def table_options(command: Function) -> Function:
    """Adds the options that the command gets as `TableKeywords`."""
    for name, metavar, meaning in reversed(_TABLE_OPTIONS):
        command = click.option(name, metavar=metavar, help=meaning)(command)
    return command


_TABLE_OPTIONS = (
    ("--author-column", "C", "A table's authors: a name, a dotted path or a number from 1."),
    ("--text-column", "C", "A table's tweets."),
    ("--label-column", "C", "A table's labels."),
    ("--split", "TEXT", "What separates the tweets in a cell that holds several."),
    ("--encoding", "NAME", "A table's encoding, such as cp1252, if it is not UTF-8."),
)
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
columns_option = click.option(
    "--columns",
    metavar="A,B",
    callback=_column_names,
    help="Names for the truth's label columns; - leaves one out. Default: as PAN names them.",
)
recipe_option = click.option(
    "--recipe",
    metavar="NAME|FILE.toml",
    default="auto",
    show_default=True,
    help="auto, compact, paper, roberta-irony, ngram, svm, lr, rf, cnn, invariant, "
    "invariant-grid, blend, irony, or your own file.",
)
set_option = click.option(
    "--set",
    "assignments",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change one setting of the recipe. Repeatable.",
)


def dataset_option(meaning: str, **more: Any) -> Callable[[Function], Function]:
    return click.option(
        "-i",
        "--input",
        "dataset",
        type=PATH,
        metavar="DATASET",
        required=True,
        help=meaning,
        **more,
    )


training_data_option = dataset_option(
    "Labelled authors: a PAN folder, a table or export, or a folder or zip of those."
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
