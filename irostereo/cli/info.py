import click

from irostereo.cli import common


@click.command(cls=common.Command)
@click.argument("model", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the whole manifest.")
def info(model: str | None, as_json: bool) -> None:
    """Print what MODEL is and how it scored."""
    from irostereo.report.card import describe
    from irostereo.saved.locate import find_model
    from irostereo.saved.manifest import read_manifest

    manifest = read_manifest(find_model(model))
    click.echo(manifest.model_dump_json(indent=2) if as_json else describe(manifest).rstrip())
