import logging
import os

import pytest
from hypothesis import settings

from irostereo.errors import ModelError
from irostereo.nn.hub import fetch_encoder
from irostereo.saved.locate import find_model
from irostereo.saved.manifest import read_manifest
from tests import planted

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")
os.environ.pop("IROSTEREO_MODEL", None)
# As the command leaves it, so that no test depends on whether another has run that.
logging.getLogger("irostereo").setLevel(logging.INFO)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return planted.build_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return planted.write_dataset(tmp_path_factory.mktemp("dataset"), authors=24, seed=1)


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    return planted.write_dataset(tmp_path_factory.mktemp("unseen"), authors=12, seed=2)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory, dataset):
    """What a recipe trains on, as keywords."""
    irony = planted.write_irony_data(tmp_path_factory.mktemp("texts"))
    return lambda recipe: irony if recipe == "irony" else {"dataset": dataset}


@pytest.fixture(scope="session")
def trained(tmp_path_factory, inputs, encoder):
    """The folder of a recipe trained at toy size, once for all tests. Do not change it."""
    import irostereo

    folders = {}

    def get(recipe):
        if recipe not in folders:
            folder = tmp_path_factory.mktemp(recipe)
            irostereo.train(
                **inputs(recipe),
                output=folder,
                recipe=recipe,
                settings=planted.toy(recipe, encoder),
            )
            folders[recipe] = folder
        return folders[recipe]

    return get


@pytest.fixture(scope="session")
def real_encoder():
    (reference,) = read_manifest(find_model("compact")).downloads()
    try:
        return fetch_encoder(reference)
    except ModelError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def run():
    """Runs the command in this process, and lets no traceback pass."""
    from click.testing import CliRunner

    from irostereo.cli import main

    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
