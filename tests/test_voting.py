import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo.classical.calibration import calibrated, fit_temperature, softmax
from irostereo.data.authors import Author
from irostereo.data.task import Task
from irostereo.ensemble.prediction import Options, Timeline, conclude
from irostereo.ensemble.voting import ballot, choose_members, member_weights, tally
from irostereo.errors import RecipeError
from irostereo.recipes.loader import load_recipe
from irostereo.saved.locate import find_model
from irostereo.saved.manifest import Length, read_manifest
from irostereo.systems.base import Outputs, Slot

rows = st.lists(st.lists(st.floats(-5, 5), min_size=3, max_size=3), min_size=1, max_size=9)
probabilities = rows.map(lambda logits: softmax(np.array(logits)))
BOTS = Task(
    columns=("type", "gender"),
    classes=(("bot", "bot"), ("human", "female"), ("human", "male")),
    measure="accuracy",
)


def test_soft_and_hard_votes_can_disagree():
    segments = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0]])
    assert ballot(segments, "soft") == pytest.approx([0.4, 0.6])
    assert ballot(segments, "hard") == pytest.approx([1, 0], abs=1e-6)


def test_probabilities_settle_a_tied_hard_vote():
    weak, strong = np.array([[0.6, 0.4]]), np.array([[0.1, 0.9]])
    assert ballot(np.concatenate([weak, strong]), "hard").argmax() == 1
    assert tally([ballot(weak, "hard"), ballot(strong, "hard")], [1, 1]).argmax() == 1


@given(probabilities, st.sampled_from(["soft", "hard"]))
def test_a_ballot_is_a_distribution(segments, vote):
    shares = ballot(segments, vote)
    assert shares.sum() == pytest.approx(1)
    assert shares.min() >= 0


@given(probabilities)
def test_a_hard_ballot_goes_to_a_most_chosen_class(segments):
    choices = np.bincount(segments.argmax(axis=1), minlength=3)
    assert choices[ballot(segments, "hard").argmax()] == choices.max()


@given(probabilities, st.floats(0.1, 10))
def test_calibration_keeps_the_winner(shares, temperature):
    winners = calibrated(shares, temperature).argmax(axis=1)
    assert shares[np.arange(len(shares)), winners] == pytest.approx(shares.max(axis=1))


def test_the_temperature_of_overconfident_logits_is_found():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 2)) * 2
    truth = (rng.random(4000) < softmax(logits)[:, 1]).astype(int)
    assert fit_temperature(3 * logits, truth) == pytest.approx(3, rel=0.1)


def test_the_paper_gives_the_cnn_half_the_vote():
    assert member_weights(load_recipe("paper")) == pytest.approx(
        {"ce": 1 / 6, "focal": 1 / 6, "cewf": 1 / 6, "conv": 1 / 2}
    )


def test_choosing_members():
    weights = {"yu.ce": 0.25, "yu.conv": 0.75, "yu.ext": 0, "svm": 1}
    assert choose_members(weights, None) == {"yu.ce": 0.25, "yu.conv": 0.75, "svm": 1}
    assert choose_members(weights, ["yu"]) == {"yu.ce": 0.25, "yu.conv": 0.75}
    assert choose_members(weights, ["yu.ext"]) == {"yu.ext": 0.25}
    assert choose_members(weights, ["yu=4", "svm=2"]) == {"yu.ce": 1, "yu.conv": 3, "svm": 2}
    for wrong in (["lr"], ["svm=-1"], ["svm=x"], ["svm=1", "yu"], []):
        with pytest.raises(RecipeError):
            choose_members(weights, wrong)


def test_the_first_column_is_decided_first():
    assert BOTS.decide(np.array([[0.4, 0.25, 0.35], [0.6, 0.3, 0.1]])).tolist() == [2, 0]


def test_a_member_can_be_named_without_its_system():
    weights = {"transformer.ce": 0.5, "transformer.focal": 0.5, "ngram": 0.2}
    assert choose_members(weights, ["ce=3", "ngram=1"]) == {"transformer.ce": 3, "ngram": 1}


def test_the_label_follows_the_calibrated_probabilities():
    """Sharpened, the bot's 0.45 outweighs the two human classes together."""
    part = read_manifest(find_model("ngram")).languages["en"]
    sharp = [Length(tweets=1, score=1, temperature=0.2)]
    part = part.model_copy(update={"task": BOTS, "lengths": sharp})
    outputs = Outputs({Slot("ngram", 0): np.array([[0.45, 0.3, 0.25]])})
    timeline = Timeline.read(Author("a", "en", ("hello",)), part)
    answer = conclude(timeline, outputs, part, {"ngram": 1}, Options())
    assert (answer.label, answer.probabilities["bot:::bot"] > 0.8) == ("bot:::bot", True)
