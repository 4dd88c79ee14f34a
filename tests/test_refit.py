import numpy as np
import pytest

import irostereo
from irostereo.errors import RecipeError
from irostereo.recipes.loader import load_recipe
from tests import planted


def shares(model, authors, **options):
    return np.array(
        [list(answer.probabilities.values()) for answer in model.predict(authors, **options)]
    )


def test_a_refit_learns_from_the_dev_set_and_leaves_the_scores_alone(dataset, tmp_path, caplog):
    # Only the dev set shows which class these two words belong to.
    words = {"I": "zebra", "NI": "quilt"}
    dev = [
        {"author": f"{label}{at}", "text": f"{word} {filler} {at}", "label": label}
        for label, word in words.items()
        for at in range(8)
        for filler in planted.FILLER
    ]
    plain, refitted = (
        irostereo.train(dataset, recipe="lr", dev=dev, settings={"refit": refit})
        for refit in (False, True)
    )
    asked = {
        label: [f"{word} {filler}" for filler in planted.FILLER] for label, word in words.items()
    }
    assert [answer.label for answer in refitted.predict(asked)] == list(words)
    assert len({answer.label for answer in plain.predict(asked)}) == 1
    assert refitted.manifest.languages["en"].scores == plain.manifest.languages["en"].scores
    assert shares(refitted, asked, fold=0) == pytest.approx(shares(plain, asked))
    assert "refitted on all 40 authors" in (refitted.folder / "README.md").read_text()

    for options, is_noticed in (({"fold": 0}, False), ({}, True)):
        caplog.clear()
        refitted.predict(dev, **options)
        assert ("trained the model" in caplog.text) == is_noticed


def test_a_refit_cannot_choose_its_epoch_on_held_out_authors():
    with pytest.raises(RecipeError, match="holds nobody out"):
        load_recipe("paper", {"refit": True})
