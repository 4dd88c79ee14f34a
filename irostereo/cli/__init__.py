"""The `irostereo` command. Each command imports what it needs only after parsing its arguments."""

import click

from irostereo import __version__
from irostereo.cli.common import CONTEXT
from irostereo.cli.compare import compare
from irostereo.cli.evaluate import evaluate
from irostereo.cli.explain import explain
from irostereo.cli.fetch import fetch
from irostereo.cli.info import info
from irostereo.cli.predict import predict
from irostereo.cli.train import train
from irostereo.cli.tune import tune


@click.group(
    commands=[predict, train, evaluate, compare, explain, tune, info, fetch],
    context_settings=CONTEXT,
)
@click.version_option(__version__)
def main() -> None:
    """Label authors from their tweets, and train the models that do it."""
