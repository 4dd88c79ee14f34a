import json
import shutil

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

import irostereo
from irostereo.classical.splits import stratified_parts
from irostereo.ensemble.held_out import HeldOut
from irostereo.errors import DataError, OutputError
from irostereo.nn.settings import Stage
from irostereo.recipes.loader import load_recipe, recipe_names
from irostereo.saved.workspace import open_workspace
from irostereo.systems.linear.ngram import NgramSystem
from irostereo.systems.transformer.system import TransformerSystem
from irostereo.training.corpus import load_corpora
from irostereo.training.sources import load_training_data
from tests import planted


def labels(predictions):
    return {author.id: author.label for author in predictions}


@pytest.mark.parametrize("recipe", recipe_names())
def test_a_saved_model_has_learnt_the_planted_signal(recipe, trained, unseen):
    folder = trained(recipe)
    assert labels(irostereo.load(folder).predict(unseen)) == planted.truth_of(unseen)
    assert {path.suffix for path in folder.rglob("*.*")} <= {
        ".safetensors",
        ".json",
        ".md",
        ".html",
    }
    assert not (folder / ".training").exists()


@pytest.mark.parametrize("recipe", ["compact", "paper"])
@pytest.mark.parametrize("member", ["ce", "focal", "cewf", "conv"])
def test_every_member_learns_by_itself(recipe, member, trained, unseen):
    answers = labels(irostereo.load(trained(recipe)).predict(unseen, members=[member]))
    assert len(answers.items() & planted.truth_of(unseen).items()) >= 11


@pytest.mark.parametrize("recipe", recipe_names())
def test_a_loaded_fold_reproduces_its_held_out_probabilities(recipe, trained, inputs):
    model = irostereo.load(trained(recipe))
    part = model.manifest.languages["en"]
    saved = HeldOut.read(model.folder / "en")
    authors = (
        load_training_data(**inputs(recipe), recipe=part.recipe)[0]["en"].split(1).held_out.authors
    )
    for member, ballots in saved.ballots["soft"].items():
        again = model.predict(
            {author.id: author.tweets for author in authors}, fold=1, members=[member]
        )
        shares = [list(author.probabilities.values()) for author in again]
        assert np.array(shares) == pytest.approx(ballots[saved.fold == 1], abs=1e-5)


def test_scores_say_when_held_out_authors_chose_the_epoch(trained):
    kinds = {
        name: irostereo.load(trained(name)).manifest.languages["en"].scores.validation
        for name in ("paper", "compact", "cnn")
    }
    assert kinds == {"paper": "selection", "compact": "out_of_fold", "cnn": "out_of_fold"}


@given(st.lists(st.integers(0, 2), min_size=1, max_size=60), st.integers(2, 6), st.integers(0, 9))
def test_parts_are_stratified(truth, parts, seed):
    truth = np.array(truth)
    assigned = stratified_parts(truth, parts, seed)
    for chosen in (assigned, *(assigned[truth == label] for label in range(3))):
        assert np.ptp(np.bincount(chosen, minlength=parts)) <= 1


def test_no_author_is_on_both_sides_of_a_fold(dataset, tmp_path):
    root = shutil.copytree(dataset, tmp_path / "data")
    for copy in range(4):
        shutil.copy(root / "en" / "s1-00.xml", root / "en" / f"copy{copy}.xml")
        with (root / "en" / "truth.txt").open("a") as truth:
            truth.write(f"copy{copy}:::I\n")
    corpus = load_corpora(root, load_recipe("ngram"))["en"]
    held_out = []
    for split in map(corpus.split, range(4)):
        outside = {author.tweets for author in split.held_out.authors}
        for part in (split.train, *split.for_stage(Stage(select="inner"), 0)):
            assert not outside & {author.tweets for author in part.authors}
        held_out += [author.id for author in split.held_out.authors]
    assert sorted(held_out) == sorted(planted.truth_of(root))


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        *((name, {}) for name in ("compact", "ngram", "svm", "cnn", "invariant")),
        ("compact", {"frozen_layers": 1, "training.epochs": 2, "conv.training.epochs": 2}),
        (
            "paper",
            {
                "members": {"cewf": 1, "conv": 1},
                "training.epochs": 2,
                "training.select": "inner",
                "conv.training.epochs": 2,
                "conv.training.select": "inner",
            },
        ),
    ],
)
def test_held_out_authors_leave_no_trace_in_their_fold(recipe, changes, dataset, encoder, tmp_path):
    truth = planted.truth_of(dataset)
    folds = {name: number // 2 % 2 for number, name in enumerate(truth)}
    (tmp_path / "folds.txt").write_text(
        "".join(f"{name}:::{fold}\n" for name, fold in folds.items())
    )
    changed = shutil.copytree(dataset, tmp_path / "changed")
    for name in (name for name, fold in folds.items() if fold == 0):
        (changed / "en" / f"{name}.xml").write_text(planted.author_xml([f"something else {name}"]))
        truth[name] = "I" if truth[name] == "NI" else "NI"
    (changed / "en" / "truth.txt").write_text(
        "".join(f"{name}:::{label}\n" for name, label in truth.items())
    )
    first, second = (
        irostereo.train(
            data,
            tmp_path / f"model-{data.name}",
            recipe=recipe,
            settings=planted.toy(recipe, encoder) | changes,
            folds_file=tmp_path / "folds.txt",
        ).manifest.files
        for data in (dataset, changed)
    )
    same = {name for name in first if "/fold" in name and first[name] == second[name]}
    assert same == {name for name in first if "/fold0" in name}


def interrupt_after(monkeypatch, system, members):
    fitted, fit = [], system.fit

    def counting(self, slot, split, advance):
        if len(fitted) == members:
            fitted.append("stopped")
            raise KeyboardInterrupt
        fitted.append(slot)
        return fit(self, slot, split, advance)

    monkeypatch.setattr(system, "fit", counting)
    return fitted


@pytest.mark.parametrize(("recipe", "members"), [("compact", 8), ("auto", 10)])
def test_a_resumed_run_redoes_nothing_and_gives_the_same_model(
    recipe, members, monkeypatch, trained, dataset, encoder, tmp_path
):
    whole = irostereo.load(trained(recipe)).manifest.files
    fitted = interrupt_after(monkeypatch, TransformerSystem, 3)
    settings = planted.toy(recipe, encoder)
    with pytest.raises(KeyboardInterrupt):
        irostereo.train(dataset, tmp_path, recipe=recipe, settings=settings)
    with pytest.raises(OutputError, match="other data or settings"):
        irostereo.train(dataset, tmp_path, recipe=recipe, settings={**settings, "seed": 9})
    resumed = irostereo.train(dataset, tmp_path, recipe=recipe, settings=settings)
    assert resumed.manifest.files == whole
    assert len(fitted) == len(set(fitted)) == members + 1


def test_a_finished_model_is_replaced_only_when_asked_and_only_by_a_finished_one(
    monkeypatch, trained, dataset, tmp_path
):
    folder = shutil.copytree(trained("svm"), tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    before = planted.files_of(folder)
    with pytest.raises(OutputError, match="--overwrite"):
        irostereo.train(dataset, folder, recipe="ngram")
    assert planted.files_of(folder) == before
    interrupt_after(monkeypatch, NgramSystem, 2)
    with pytest.raises(KeyboardInterrupt):
        irostereo.train(dataset, folder, recipe="ngram", overwrite=True)
    assert irostereo.load(folder).manifest.recipe == "svm"
    assert (
        irostereo.train(dataset, folder, recipe="ngram", overwrite=True).manifest.recipe == "ngram"
    )
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "en" / "svm").exists()


def test_a_folder_with_other_files_is_refused(dataset):
    with pytest.raises(OutputError, match="not a model"):
        irostereo.train(dataset, dataset, recipe="ngram", overwrite=True)


def test_two_runs_cannot_share_a_folder(dataset, tmp_path):
    with open_workspace(tmp_path), pytest.raises(OutputError, match="another run"):
        irostereo.train(dataset, tmp_path, recipe="ngram")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[1:], "no label for s1-00"),
        (lambda lines: [*lines, "ghost:::I"], "lists ghost"),
        (lambda lines: [*lines, lines[0]], "line 25: s1-00 is listed twice"),
        (lambda lines: ["s1-00", *lines[1:]], "line 1: expected id:::value"),
        (lambda lines: ["s1-00:::rare", *lines[1:]], "rare has 1"),
        (lambda lines: [line.replace("NI", "I") for line in lines], "two classes"),
    ],
)
def test_bad_truth_stops_training_before_anything_is_written(dataset, tmp_path, edit, message):
    truth = shutil.copytree(dataset, tmp_path / "data") / "en" / "truth.txt"
    truth.write_text("\n".join(edit(truth.read_text().splitlines())))
    with pytest.raises(DataError, match=message):
        irostereo.train(tmp_path / "data", tmp_path / "model", recipe="ngram")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("fold_of", "message"),
    [
        (lambda at: at % 2 + 1, "numbered 0, 1"),
        (lambda at: "x", "must be a number"),
        (lambda at: at % 2, "0 authors of the class"),
    ],
)
def test_bad_folds_files(dataset, tmp_path, fold_of, message):
    lines = (f"{name}:::{fold_of(at)}\n" for at, name in enumerate(planted.truth_of(dataset)))
    (tmp_path / "folds.txt").write_text("".join(lines))
    with pytest.raises(DataError, match=message):
        load_corpora(dataset, load_recipe("ngram"), tmp_path / "folds.txt")


def test_the_command_ends_with_the_table_and_the_model_names_no_author(run, dataset, tmp_path):
    result = run("train", "-i", dataset, "-o", tmp_path, "--recipe", "ngram", "--set", "seed=3")
    assert result.exit_code == 0
    assert "| fold 3 |" in result.stdout
    assert "--set seed=3" in json.loads((tmp_path / "manifest.json").read_text())["command"]
    for content in planted.files_of(tmp_path).values():
        assert not any(word.encode() in content for word in ("s1-00", "obviously", str(dataset)))
    assert "no verdict on a person" in run("info", tmp_path).stdout


def test_any_systems_share_an_ensemble(dataset, unseen, encoder, tmp_path):
    (tmp_path / "mix.toml").write_text(
        '[systems.yu]\nextends = "compact"\nmembers = { ce = 1 }\nweight = 3\n'
        '[systems.lr]\nextends = "lr"'
    )
    settings = {**planted.toy("compact", encoder), "frozen_layers": 1}
    model = irostereo.train(
        dataset, tmp_path / "model", recipe=tmp_path / "mix.toml", settings=settings
    )
    both, yu, lr = (
        np.array([author.probabilities["I"] for author in model.predict(unseen, members=members)])
        for members in (["yu", "lr"], ["yu.ce"], ["lr"])
    )
    assert both == pytest.approx(0.75 * yu + 0.25 * lr)
    assert labels(model.predict(unseen)) == planted.truth_of(unseen)


def test_samples_of_held_out_authors_keep_every_class(monkeypatch, dataset, unseen, tmp_path):
    """The toy ids alternate between the classes, so every second author would be one class."""
    seen = []

    def recording(logits, truth):
        seen.append(set(truth.tolist()))
        return 1.0

    monkeypatch.setattr("irostereo.training.cross_validation._AUTHORS_CUT_SHORT", 6)
    monkeypatch.setattr("irostereo.ensemble.held_out.fit_temperature", recording)
    irostereo.train(dataset, tmp_path, recipe="ngram", dev=unseen)
    assert seen
    assert all(classes == {0, 1} for classes in seen)


def test_no_local_path_is_saved_with_a_model(trained, encoder):
    for name, content in planted.files_of(trained("compact")).items():
        assert str(encoder.parent).encode() not in content, name
    assert encoder.name in irostereo.load(trained("compact")).manifest.command


def test_a_run_killed_in_its_last_clean_up_can_be_overwritten(monkeypatch, dataset, tmp_path):
    def killed(path, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(shutil, "rmtree", killed)
        with pytest.raises(KeyboardInterrupt):
            irostereo.train(dataset, tmp_path, recipe="ngram")
    before = irostereo.load(tmp_path).manifest.files
    assert (
        irostereo.train(dataset, tmp_path, recipe="ngram", overwrite=True).manifest.files == before
    )


def test_no_folder_is_removed_around_the_open_lock(monkeypatch, dataset, tmp_path):
    """NFS and Windows refuse that."""
    remove, removed = shutil.rmtree, []

    def strict(path, **options):
        if (path / "lock").exists():
            FileLock(path / "lock", timeout=0).acquire().lock.release()
        removed.append(path.name)
        remove(path, **options)

    monkeypatch.setattr(shutil, "rmtree", strict)
    irostereo.train(dataset, tmp_path, recipe="ngram")
    assert ".training" in removed


def test_a_system_without_a_vote_leaves_the_decision_rule_alone(dataset):
    def by_column(**weights):
        settings = {f"{name}.weight": weight for name, weight in weights.items()}
        return load_corpora(dataset, load_recipe("compact", {"ngram.weight": 1} | settings))[
            "en"
        ].task.by_column

    assert (by_column(transformer=0), by_column(transformer=1)) == (True, False)


@pytest.mark.parametrize("frozen_layers", ["all", 1])
def test_the_cnn_reads_only_its_share_of_tokens(dataset, encoder, tmp_path, frozen_layers):
    settings = planted.toy("compact", encoder) | {
        "members": {"cewf": 1, "conv": 1},
        "frozen_layers": frozen_layers,
        "conv.corpus_tokens": 24 * 20,
        "conv.solo_epochs": 9,
        "conv.training.epochs": 1,
        "training.epochs": 1,
    }
    model = irostereo.train(dataset, recipe="compact", settings=settings, cache=tmp_path)
    opening = ["rain table green river"] * 6
    timelines = {word: [*opening, *[f"{word} {word} rain"] * 6] for word in planted.SIGNALS[:2]}
    for member, reads_the_rest in (("conv", False), ("cewf", True)):
        first, second = (
            answer.probabilities for answer in model.predict(timelines, members=member)
        )
        assert (first != pytest.approx(second, abs=1e-3)) == reads_the_rest
    if frozen_layers == "all":
        assert max(len(load_file(path)["values"]) for path in tmp_path.glob("*-states*")) <= 20
