"""A pytest plug-in: where gensim cannot be installed, whatever would need it is skipped."""

from importlib.util import find_spec
from unittest.mock import patch

import pytest


@pytest.fixture(scope="session", autouse=find_spec("gensim") is None)
def _skip_training_word_vectors():
    with patch(
        "irostereo.systems.invariant.system.check_word_vectors",
        lambda settings: pytest.skip("needs gensim"),
    ):
        yield
