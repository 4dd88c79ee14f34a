"""The two HTML reports, in a real browser and offline."""

import random
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import irostereo
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.prediction import Failure, Prediction
from irostereo.report.pages import ReportedRun, write_prediction_report, write_training_report
from irostereo.saved.manifest import EarlyExit, Exit
from tests import planted

MARKUP = '</script><b id="markup">obviously</b> obviously'
BOTS = ("bot:::bot", "human:::female", "human:::male")
PHONE, LAPTOP, DESKTOP = 390, 1024, 1400


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a file offline, and fails on a script error or a request for anything else."""
    context, problems = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda request: request.is_navigation_request() or problems.append(request.url)
    )

    def open_at(path, width=DESKTOP):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_at
    context.close()
    assert not problems


@pytest.fixture(scope="module")
def bots(tmp_path_factory):
    """Three classes in two label columns, and two languages."""
    root = tmp_path_factory.mktemp("bots")
    for seed, lang in enumerate(("en", "es")):
        planted.write_dataset(root / "data", 24, seed, BOTS, lang)
    return irostereo.train(root / "data", root / "model", recipe="ngram")


@pytest.fixture
def report(open_page, bots, tmp_path):
    def show(predictions, failures=(), width=DESKTOP, model=bots, is_calibrated=True):
        run = ReportedRun("toy", model.manifest, "my-data", is_calibrated)
        write_prediction_report(tmp_path / "report.html", predictions, failures, run)
        return open_page(tmp_path / "report.html", width)

    return show


def author(number, **changes):
    """Classes go round, languages alternate, and a higher number is a closer call."""
    label, sure = BOTS[number % 3], 0.99 - number / 25_000
    prediction = Prediction(
        id=f"{random.Random(number).getrandbits(128):032x}",
        lang=("en", "es")[number % 2],
        labels=dict(zip(("type", "gender"), label.split(":::"), strict=True)),
        probabilities={name: sure if name == label else (1 - sure) / 2 for name in BOTS},
        agreement=1,
        tweets=number + 2,
        too_short=False,
        tweets_for=(f"tweet {number}",),
        distinct_tweets=number + 2,
    )
    return replace(prediction, **changes)


def authors(count):
    return list(map(author, range(count)))


def ids(page):
    return page.locator("tbody .id").all_text_contents()


def fits(page, selector="html"):
    return page.locator(selector).evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_command_shows_tweets_and_ids_as_text(run, trained, open_page, tmp_path):
    texts = [MARKUP, "obviously fish &amp; chips &lt;3", "thanks &lt;b&gt;rain"]
    rows = [*(("<i>&", text) for text in texts), ("<u>\a", "x")]
    table, path = planted.write_table(tmp_path / "in.csv", "author,text", rows), tmp_path / "r.html"
    run("predict", "-i", table, "-o", tmp_path / "out", "-m", trained("ngram"), "--report", path)
    assert b'<meta name="generator" content="irostereo predict">' in path.read_bytes()[:1000]
    page = open_page(path)
    shown = {MARKUP, "obviously fish & chips <3", "thanks <b>rain"}
    assert set(page.locator(".tweet").all_text_contents()) == shown
    assert ids(page) == ["<i>&", "<u>\a"]
    assert page.locator("#markup, i, u, .tweet *").count() == 0
    assert "holds control characters" in page.inner_text("tbody")


def test_labels_are_text_in_both_reports(report, open_page, tmp_path):
    labels = ('"><i>a', "</script><i>b")
    data = planted.write_dataset(tmp_path / "data", 16, 0, labels)
    model = irostereo.train(data, tmp_path / "model", recipe="ngram")
    page = report(model.predict(data, explain=True), model=model)
    page.get_by_label("Label").select_option(labels[0])
    assert (page.locator("i").count(), len(ids(page))) == (0, 8)
    page = open_page(model.folder / "report.html")
    assert page.locator("i").count() == 0
    assert labels[1] in page.inner_text(".confusion")


def test_irony_is_spelt_out_with_its_share_and_its_tweets_scores(report, trained):
    rng, model = random.Random(0), irostereo.load(trained("irony"))
    ironic, sincere = planted.timeline(rng, "obviously", 9), planted.timeline(rng, "thanks", 3)
    (answer,) = model.predict({"a": ironic + sincere}, explain=True)
    page = report([answer], model=model)
    assert page.inner_text("h1") == "Does this author write ironically?"
    assert "my-data" in page.inner_text("header")
    assert "NI: writes sincerely" in page.inner_text("#overview")
    share = f"{answer.statistics['ironic_share']:.0%}"
    assert page.locator("tbody td").nth(3).inner_text() == share
    assert f"{share} of the distinct tweets score as ironic" in page.inner_text("#evidence")
    assert page.locator(".side h3").all_text_contents() == [
        "Tweets that speak most for I (writes ironically)",
        "Tweets that speak most for NI (writes sincerely)",
    ]
    for side, name, tweets in ((0, "I", answer.tweets_for), (1, "NI", answer.tweets_against)):
        text, score = page.locator(".side").nth(side).locator("li > *").all_text_contents()[:2]
        expected = 100 * answer.evidence_scores[tweets[0]][name]
        assert (text, score.split()[0]) == (tweets[0], name)
        assert float(score.split()[1].strip(">%")) == pytest.approx(expected, abs=0.11)


def test_every_class_is_shown_by_label_column(report):
    shares = dict(zip(BOTS, (0.466, 0.179, 0.355), strict=True))
    page = report([author(2, probabilities=shares, tweets_against=("beep",))])
    row = " ".join(page.inner_text("tbody tr").split())
    assert "close call human 53.4% bot 46.6% male 66.5% female 33.5%" in row
    page.get_by_text("Every combination").click()
    evidence = " ".join(page.inner_text("#evidence").split())
    assert "gender, if human male 66.5% female 33.5%" in evidence
    assert "bot 46.6% human, female 17.9% human, male 35.5%" in evidence
    assert "most for human, male tweet 2 Tweets that speak most against human, male" in evidence


def test_a_neural_model_says_who_was_decided_early(report, trained):
    model, rng = irostereo.load(trained("compact")), random.Random(0)
    cheap = Exit(name="ngram", members=["ngram"], share=1, threshold=0, temperature=1)
    exits = EarlyExit(exits=[cheap], decided=1, same=1)
    languages = model.manifest.languages
    languages["en"] = languages["en"].model_copy(update={"early_exit": exits})
    timelines = {
        name: planted.timeline(rng, "thanks", tweets) for name, tweets in (("a", 12), ("b", 3))
    }
    page = report(model.predict(timelines, explain=True, early_exit=True), model=model)
    page.fill("#search", "b")
    assert "Decided early" not in page.inner_text("#evidence")
    page.fill("#search", "")
    page.get_by_label("Remark").select_option("decided early")
    assert ids(page) == ["a"]
    assert "Decided early, by ngram." in page.inner_text("#evidence")


def test_timelines_without_evidence_get_a_sentence(report, trained):
    model = irostereo.load(trained("ngram"))
    timelines = {"single": ["thanks"], "same": ["thanks rain"] * 30, "wordless": ["#URL#", "1"]}
    page = report(model.predict(timelines, explain=True), model=model)
    assert "Nothing is known of 1 author" in page.inner_text("header")
    for name, sentence in {
        "single": "has only one tweet",
        "same": "These 30 tweets hold only one distinct text",
        "wordless": "nothing is known",
    }.items():
        page.fill("#search", name)
        assert sentence in page.inner_text("#evidence")
        assert page.locator("#evidence h3").count() == 0
    assert "%" not in page.inner_text("#evidence") + page.inner_text("tbody")


def test_vote_shares_are_not_passed_off_as_calibrated(report):
    assert "not calibrated" in report(authors(1), is_calibrated=False).inner_text("header")
    assert "not calibrated" not in report(authors(1)).inner_text("header")


@pytest.mark.parametrize("width", [PHONE, 700, LAPTOP, DESKTOP])
def test_rows_with_long_ids_stay_readable(report, width):
    page = report(authors(6), [Failure("f" * 200, "x" * 300)], width)
    assert all(row.bounding_box()["height"] < 100 for row in page.locator("tbody tr").all()[:6])
    assert page.locator("tbody .id").first.bounding_box()["width"] > 110
    assert fits(page)
    assert fits(page, "#list")


def test_a_pasted_id_shows_that_authors_tweets(report):
    page = report([author(at, id=name) for at, name in enumerate(("17", "170", "1", "117"))])
    page.fill("#search", " 17 ")
    page.press("#search", "Enter")
    assert (ids(page), page.inner_text(".tweet")) == (["17", "117", "170"], "tweet 0")
    page.fill("#search", "nobody")
    assert (ids(page), page.inner_text("#author")) == ([], "No author matches.")


def test_search_and_filters_go_by_whole_labels(report):
    page = report(authors(156))
    for text, found in {"male": 52, "Female": 52, "human": 104, "human:::male": 52}.items():
        page.fill("#search", text)
        assert page.inner_text("#count") == f"{found} of 156 authors"
    page.fill("#search", "")
    page.get_by_label("gender").select_option("male")
    page.get_by_label("Language").select_option("es")
    assert set(ids(page)) == {author(number).id for number in range(5, 156, 6)}


def test_back_restores_the_controls_and_the_table(report, bots):
    page = report(authors(420))
    page.fill("#search", "a")
    page.get_by_label("type").select_option("bot")
    page.get_by_role("button", name="Tweets").click()
    page.locator("tbody tr").nth(3).click()
    before = ids(page), page.inner_text("#count"), page.inner_text("#author")
    page.goto((bots.folder / "report.html").as_uri())
    page.go_back()
    assert (page.input_value("#search"), page.get_by_label("type").input_value()) == ("a", "bot")
    assert (ids(page), page.inner_text("#count"), page.inner_text("#author")) == before


def test_sorting_and_filtering_start_at_the_top(report):
    page = report([author(number, id=str(number + 1)) for number in range(300)])
    assert ids(page)[0] == "298"  # the closest call on the first column
    by_id = page.get_by_role("button", name="Author")
    for change, first in (
        (by_id.click, ["1", "2", "3"]),
        (by_id.click, ["300", "299", "298"]),
        (lambda: page.get_by_label("Language").select_option("en"), ["299", "297", "295"]),
    ):
        page.locator("#list").evaluate("list => list.scrollTop = 2000")
        change()
        assert ids(page)[:3] == first
        assert page.locator("#list").evaluate("list => list.scrollTop") == 0


def test_a_tap_on_a_phone_brings_the_evidence_into_view(report):
    page = report(authors(50), width=PHONE)
    row = page.locator("tbody tr").nth(20)
    row.click()
    expect(page.locator("#evidence h2")).to_have_text(ids(page)[20])
    expect(page.locator(".tweet")).to_be_in_viewport()
    page.get_by_role("button", name="Back to the table").click()
    expect(row).to_be_in_viewport()


def test_the_keyboard_alone_is_enough(report):
    page = report(authors(250), width=PHONE)
    page.locator("th:visible button").last.focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#evidence h2")).to_have_text(ids(page)[2])
    expect(page.locator(".tweet")).to_be_in_viewport()
    for key in ("Escape", "End"):
        page.keyboard.press(key)
    expect(page.locator("tbody tr").nth(249)).to_be_focused()
    for key in ("Home", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#evidence")).to_be_focused()


def test_failures_are_said_first_and_can_be_found(report):
    page = report(authors(124), [Failure(name, f"{name}: no tweets") for name in ("lost", "gone")])
    expect(page.get_by_text("2 of 126 authors could not be answered")).to_be_in_viewport()
    page.fill("#search", "lost")
    assert "lost: no tweets" in page.inner_text("#evidence")
    page.get_by_role("button", name="See why").click()
    assert ids(page) == ["gone", "lost"]
    assert ids(report([], [Failure("lost", "no tweets")])) == ["lost"]


def test_10000_authors_are_drawn_as_they_are_reached(report):
    page = report(authors(10_000))
    for text in ("a", "", "human"):
        page.fill("#search", text)
        assert len(ids(page)) == 100
    assert page.inner_text("#count") == "6,666 of 10,000 authors"
    page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    expect(page.locator("tbody tr")).to_have_count(200)


def test_printing_gives_the_whole_table(report):
    page = report(authors(250))
    pages = len(re.findall(rb"/Type\s*/Page\b", page.pdf()))
    assert (len(ids(page)), pages > 7) == (250, True)


def cells(page, selector):
    return [" ".join(row.split()) for row in page.locator(selector).all_inner_texts()]


def test_the_training_report_sets_each_column_against_the_baseline(bots, open_page, tmp_path):
    folder = shutil.copytree(bots.folder, tmp_path / "model")
    counts = [10, 0, 0, 1, 1, 4, 0, 3, 1]
    truth, answers = np.divmod(np.repeat(np.arange(9), counts), 3)
    ballots = {
        "ngram": np.array([[0.98, 0.01, 0.01], [0.01, 0.5, 0.49], [0.01, 0.49, 0.5]])[answers]
    }
    HeldOut(truth, np.arange(20) % 2, {"soft": ballots, "hard": ballots}).write(folder / "es")
    write_training_report(folder, bots.manifest)
    page = open_page(folder / "report.html")
    rows = cells(page, "#summary tbody tr")
    assert [row.split(":")[0] for row in rows] == ["en"] * 3 + ["es"] * 3
    assert rows[3].startswith("es: type 20 authors 0.950 0.764 to 0.991 0.500 0.950 0.333 More")
    assert rows[4].startswith("es: gender 20 authors 0.600 0.387 to 0.781 0.500")
    assert "Not clearly more accurate than always answering “bot”" in rows[4]
    assert rows[5] == (
        "es: gender among human authors 10 authors 0.200 0.057 to 0.510 0.600 0.211 0.375 Less "
        "accurate than always answering “female”. Weakest on “female”: it finds 1 of 6 authors."
    )
    assert cells(page, "#language-es .confusion tr")[1:] == [
        "bot 10 100.0% 0 0 10 100.0%",
        "human, female 1 16.7% 1 16.7% 4 66.7% 6 16.7%",
        "human, male 0 3 75.0% 1 25.0% 4 25.0%",
        "total 11 4 5 20",
        "precision 90.9% 25.0% 20.0%",
    ]
    assert cells(page, "#language-en .members tbody th") == ["ngram, soft vote, hard vote"]
    assert "Accuracy for" not in page.inner_text("body")
    assert fits(open_page(folder / "report.html", PHONE))


def test_learning_curves_are_labelled_and_fit_a_phone(trained, open_page):
    page = open_page(trained("paper") / "report.html", PHONE)
    assert page.locator("polyline").count() == 4 * 2 * 2  # members, loss and score, folds
    assert page.get_by_role("img", name="Share of right").locator("circle").count() > 0
    assert "These scores run high" in page.inner_text("body")
    curve = page.locator("figure").last
    assert curve.locator("text.title").all_text_contents() == ["epoch", "validation score"]
    assert curve.locator(".tick").count() >= 5
    assert curve.locator(".key").all_text_contents() == ["fold 0", "fold 1"]
    assert fits(page)
