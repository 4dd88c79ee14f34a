import csv
import random
import shutil

import pytest
from playwright.sync_api import sync_playwright

import irostereo
from irostereo.ensemble.prediction import Prediction
from irostereo.report.pages import write_prediction_report
from irostereo.saved.manifest import Length
from tests import planted

MARKUP = '</script><b id="markup">obviously</b> obviously'


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Opens a file offline, and fails on a script error or a request for anything else."""
    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda request: request.is_navigation_request() or problems.append(request.url)
    )
    yield lambda path: page.goto(path.as_uri()) and page
    assert not problems


@pytest.mark.parametrize(
    "recipe", ["compact", "paper", "ngram", "svm", "lr", "rf", "cnn", "invariant"]
)
def test_evidence_is_the_tweets_that_carry_the_signal(recipe, trained):
    rng = random.Random(0)
    ironic, sincere = (
        planted.timeline(rng, signal, count) for signal, count in (("obviously", 10), ("thanks", 2))
    )
    authors = {"mixed": ironic[:4] + sincere + ironic[4:]}
    model = irostereo.load(trained(recipe))
    (explained,), (plain,) = model.predict(authors, explain=True), model.predict(authors)
    assert (explained.label, explained.probabilities) == ("I", plain.probabilities)
    assert explained.tweets_for[0] in ironic
    assert explained.tweets_against[0] in sincere


@pytest.mark.parametrize("recipe", ["compact", "ngram", "cnn"])
def test_evidence_finds_its_tweet_in_a_huge_timeline(recipe, trained):
    tweets = ["obviously rain obviously table " * 3] * 1500
    tweets[1400] = "thanks rain thanks table " * 3 + "thanks"
    assert (
        irostereo.load(trained(recipe)).predict({"a": tweets}, explain=True)[0].tweets_against[0]
        == tweets[1400]
    )


def test_short_timelines_are_not_all_given_one_class(trained):
    rng = random.Random(5)
    authors = {f"{at}": planted.timeline(rng, planted.SIGNALS[at % 2], 1) for at in range(20)}
    predictions = irostereo.load(trained("ngram")).predict(authors)
    assert [one.label for one in predictions] == ["I", "NI"] * 10
    assert all(one.too_short for one in predictions)


@pytest.mark.parametrize(
    ("scores", "enough"), [((0.8, 0.92, 0.94), 20), ((0.95, 0.8, 0.94), 50), ((0.5, 0.6, 0.7), 100)]
)
def test_enough_tweets_follows_the_measured_scores(trained, scores, enough):
    lengths = [
        Length(tweets=tweets, score=score, temperature=1)
        for tweets, score in zip((5, 20, 50, 200), (*scores, 0.95), strict=True)
    ]
    part = irostereo.load(trained("ngram")).manifest.languages["en"]
    assert part.model_copy(update={"lengths": lengths}).enough_tweets == enough


@pytest.fixture
def predict(run, trained, tmp_path):
    rows = [
        ("=1+1", "thanks thanks rain"),
        ("a;@b", "thanks"),
        *(("<i>&", text) for text in [MARKUP, "rain"] * 6),
        ("../up", "x"),
    ]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("author", "text"), *rows])
    return lambda *options: run(
        "predict",
        "-i",
        tmp_path / "in.csv",
        "-o",
        tmp_path / "out",
        "-m",
        trained("ngram"),
        *options,
    )


def test_scores_hold_no_formula_and_flag_short_timelines(predict, tmp_path):
    result = predict("--scores", tmp_path / "scores.csv")
    assert (result.exit_code, "2 authors have too few tweets" in result.stderr) == (1, True)
    header, *rows = csv.reader((tmp_path / "scores.csv").read_text().splitlines())
    assert header == [
        "id",
        "lang",
        "label",
        "p_I",
        "p_NI",
        "agreement",
        "tweets",
        "too_short",
        "decided_by",
    ]
    assert [(row[0], row[2], *row[6:8]) for row in rows] == [
        ("'=1+1", "NI", "1", "yes"),
        ("a;'@b", "NI", "1", "yes"),
        ("<i>&", "I", "12", "no"),
    ]
    assert 'id="&lt;i&gt;&amp;"' in (tmp_path / "out" / "en" / "<i>&.xml").read_text()


@pytest.mark.parametrize("name", ["in.csv", "out/en/scores.csv", "truth.txt", "in.csv/scores.csv"])
def test_scores_are_not_written_where_they_would_do_harm(predict, tmp_path, name):
    before = planted.files_of(tmp_path)
    assert predict("--scores", tmp_path / name).exit_code == 2
    assert planted.files_of(tmp_path) == before


def test_the_report_shows_tweets_and_ids_as_text(predict, open_page, tmp_path):
    predict("--report", tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    page.get_by_role("cell", name="<i>&").click()
    assert page.locator("#for li").all_text_contents() == [MARKUP]
    assert page.locator("#markup, i").count() == 0
    assert "cannot name an answer file" in page.inner_text("body")


def test_the_report_sorts_and_searches_2000_authors(open_page, tmp_path):
    def author(at):
        label = ("I", "NI")[at % 2]
        return Prediction(
            f"a{at:04}",
            "en",
            {"type": label},
            {label: 1 - at / 4000},
            1,
            at + 1,
            False,
            (f"tweet {at}",),
        )

    write_prediction_report(
        tmp_path / "report.html", list(map(author, range(2000))), [], "toy", True
    )
    page = open_page(tmp_path / "report.html")
    rows, first = page.locator("tbody tr"), page.locator("tbody td").first
    assert (rows.count(), first.inner_text(), page.inner_text("#for")) == (
        2000,
        "a1999",
        "tweet 1999",
    )
    page.locator("th[data-key=tweets]").click()
    assert first.inner_text() == "a0000"
    page.check("#close")
    assert rows.count() == 1199
    page.fill("#search", "i")
    assert rows.count() == 599
    page.fill("#search", "a123")
    assert rows.count() == 10


def test_the_training_report(trained, open_page):
    page = open_page(trained("paper") / "report.html")
    assert page.locator("polyline").count() == 4 * 2 * 2  # members, loss and score, folds
    assert page.get_by_role("img", name="Share right").locator("circle").count() > 0
    assert all(
        text in page.inner_text("body") for text in ("answered NI", "fold 1", "selection scores")
    )


@pytest.mark.parametrize(("decided_by", "is_said"), [("ngram", True), ("full vote", False)])
def test_the_report_says_who_was_decided_early(decided_by, is_said, open_page, tmp_path):
    answer = Prediction("a", "en", {"type": "I"}, {"I": 0.9}, 1, 200, False, decided_by=decided_by)
    write_prediction_report(tmp_path / "report.html", [answer], [], "compact", True)
    remark = open_page(tmp_path / "report.html").inner_text("#remark")
    assert (f"Decided early, by {decided_by}." in remark) == is_said
