import click

from irostereo.cli import common
from irostereo.progress import log


@click.command(cls=common.Command)
@click.argument("model", required=False)
def fetch(model: str | None) -> None:
    """Download what MODEL needs, so that it runs without a network.

    A model on the hub, hf://OWNER/NAME, is brought up to date.
    """
    from irostereo.nn.hub import fetch_encoder
    from irostereo.saved.locate import default_models
    from irostereo.saved.manifest import read_manifest

    for folder in default_models(model, update=True):
        for reference in read_manifest(folder).downloads():
            log.info("%s is in %s", reference, fetch_encoder(reference))
        log.info("%s can run offline", model or folder.resolve().name)
