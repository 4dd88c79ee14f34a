import click

from irostereo.cli import common


@click.command(cls=common.Command)
@click.argument("model", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the whole manifest.")
def info(model: str | None, as_json: bool) -> None:
    """Print what MODEL is and how it scored."""
    from irostereo.card import describe
    from irostereo.manifest import read_manifest
    from irostereo.shipped import find_model

    manifest = read_manifest(find_model(model))
    click.echo(manifest.model_dump_json(indent=2) if as_json else describe(manifest).rstrip())
