import click

from irostereo.cli import common


@click.command(cls=common.Command)
@click.argument("model", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the whole manifest.")
def info(model: str | None, as_json: bool) -> None:
    """Print what MODEL is and how it scored. Without MODEL: both default models."""
    from irostereo.report.card import description
    from irostereo.saved.locate import default_models
    from irostereo.saved.manifest import read_manifest

    manifests = list(map(read_manifest, default_models(model)))
    if as_json and len(manifests) > 1:
        raise click.UsageError("--json needs MODEL, such as irony or compact")
    cards = "\n".join(map(description, manifests)).rstrip()
    click.echo(manifests[0].model_dump_json(indent=2) if as_json else cards)
