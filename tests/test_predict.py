import errno
import json
import shutil
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.ensemble.prediction import Options
from irostereo.errors import DataError, ModelError
from irostereo.nn import hardware, packed
from irostereo.progress import unreported
from irostereo.systems.transformer import documents, loading, system
from tests import planted


@pytest.fixture
def data(unseen, tmp_path):
    return shutil.copytree(unseen, tmp_path / "data")


@pytest.fixture
def predict(run, trained, data, tmp_path):
    def call(*options, source=data, output=tmp_path / "out"):
        usual = {"-i": source, "-o": output, "-m": trained("ngram")}
        words = [word for pair in usual.items() if pair[0] not in options for word in pair]
        return run("predict", *words, *options)

    return call


def shares(predictions):
    return [answer.probabilities["I"] for answer in predictions]


@pytest.mark.parametrize("inside", ["", "en"])
@pytest.mark.parametrize("vote", ["soft", "hard"])
def test_answers_are_in_pans_format(predict, data, tmp_path, inside, vote):
    result = predict("--vote", vote, source=data / inside)
    assert result.exit_code == 0
    assert planted.files_of(tmp_path / "out") == {
        f"en/{name}.xml": f'<author id="{name}" lang="en" type="{label}"/>\n'.encode()
        for name, label in planted.truth_of(data).items()
    }
    first, *_, last = result.stderr.splitlines()
    assert "cpu, fp32" in first
    assert last.startswith("answered 12 of 12 authors (I 6, NI 6)")


@pytest.mark.parametrize("recipe", ["compact", "paper", "cnn", "svm", "invariant", "irony"])
def test_an_answer_does_not_depend_on_the_other_authors(recipe, trained, unseen):
    model = irostereo.load(trained(recipe))
    authors = [entry.read() for entry in open_dataset(unseen)[0].entries]
    alone = [model.predict({author.id: author.tweets}, lang="en")[0] for author in authors]
    # One batch, whatever size the recipe would choose.
    assert alone == model._predictor.answer((authors, Options()), unreported)


def test_threads_that_share_a_model_get_their_own_authors_answers(trained, unseen, monkeypatch):
    model = irostereo.load(trained("compact"))
    authors = [{entry.id: entry.read().tweets} for entry in open_dataset(unseen)[0].entries]
    predict_english = partial(model.predict, lang="en")
    expected = list(map(predict_english, authors))

    def slow_to_set(self, name, value):
        """Gives another thread time to replace what this one has just stored."""
        object.__setattr__(self, name, value)
        time.sleep(0.01 * (name == "_latest"))

    monkeypatch.setattr(documents.Reader, "__setattr__", slow_to_set, raising=False)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(predict_english, authors)) == expected


def test_the_logs_first_line_says_which_question_is_answered(run, tmp_path):
    table = planted.ROOT / "tests" / "timelines" / "everyday.csv"
    result = run("predict", "-i", table, "-o", tmp_path, "-m", "ngram", "--lang", "en")
    assert "Which class of the PAN 2022 corpus" in result.stderr.splitlines()[0]


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_batch_size_and_precision_change_no_answer(recipe, trained, unseen, monkeypatch):
    folder = trained(recipe)

    def predictions(precision):
        monkeypatch.setenv("IROSTEREO_PRECISION", precision)
        system.choose_hardware.cache_clear()
        model = irostereo.load(folder)
        assert model.hardware.endswith(precision)
        system.choose_hardware.cache_clear()
        return shares(model.predict(unseen))

    plain = predictions("fp32")
    assert predictions("bf16") == pytest.approx(plain, abs=0.02)
    assert predictions("fp16") == pytest.approx(plain, abs=0.02)
    monkeypatch.setattr(hardware, "_BATCH_TOKENS", {"cpu": 1, "cuda": 1})
    assert predictions("fp32") == pytest.approx(plain, abs=1e-3)
    monkeypatch.setattr(packed, "_OPERATORS", ("_not_in_this_torch",))
    monkeypatch.delattr(packed, "PackedLinear")
    assert predictions("fp32") == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("ahead", [(), ("cpu", "cuda")])
def test_large_members_run_one_at_a_time(ahead, trained, unseen, monkeypatch):
    monkeypatch.setattr(loading, "_LOADS_AHEAD", ahead)
    expected = irostereo.load(trained("paper")).predict(unseen, explain=True)
    monkeypatch.setattr(loading, "_PARAMETERS_IN_MEMORY", 1)
    held, judge = set(), system.TransformerSystem._judge

    def counting(self, document, members, *arguments):
        held.add(len(members))
        return judge(self, document, members, *arguments)

    monkeypatch.setattr(system.TransformerSystem, "_judge", counting)
    assert irostereo.load(trained("paper")).predict(unseen, explain=True) == expected
    assert held == {1}


def test_a_large_member_is_freed_before_the_next_is_loaded(trained, unseen, monkeypatch):
    model = irostereo.load(trained("paper"), device="cpu")
    monkeypatch.setattr(loading, "_PARAMETERS_IN_MEMORY", 1)
    alive, counts, load = weakref.WeakSet(), [], loading.Loader.classifier

    def watched(self, slot):
        counts.append(len(alive))
        alive.add(classifier := load(self, slot))
        return classifier

    monkeypatch.setattr(loading.Loader, "classifier", watched)
    model.predict(unseen)
    assert len(counts) > 1
    assert set(counts) == {0}


@pytest.mark.parametrize(
    "recipe", ["compact", "paper", "cnn", "svm", "ngram", "roberta-irony", "irony"]
)
def test_odd_timelines_get_real_probabilities(recipe, trained):
    authors = {
        "nothing left": ["#URL#"],
        "one mark": ["!"],
        "long": ["rain " * 300],
        "invisible": ["\u200d"],
    }
    for answer in irostereo.load(trained(recipe)).predict(authors):
        assert sum(answer.probabilities.values()) == pytest.approx(1)


def test_unreadable_files_are_named_and_the_rest_answered(predict, data, trained, tmp_path):
    (data / "en" / "cut.xml").write_text("<author>\n<documents><document>hal")
    (data / "en" / "empty.xml").write_text("<author><documents/></author>")
    (data / "es").mkdir()
    (data / "es" / "other.xml").write_text(planted.author_xml(["hola"], "es"))
    result = predict()
    assert result.exit_code == 1
    for cause in (
        "cut.xml, line 2: malformed XML",
        "empty.xml: no tweets",
        "other.xml: is in 'es'",
    ):
        assert cause in result.stderr
    assert len(planted.files_of(tmp_path / "out")) == 12
    with pytest.raises(DataError, match=r"cut\.xml"):
        irostereo.load(trained("ngram")).predict(data)


def test_no_dataset_is_ever_overwritten(predict, data, unseen, tmp_path):
    (tmp_path / "link").symlink_to(data)
    twin = shutil.copytree(data, tmp_path / "twin")
    for source, output in [
        (data, data),
        (data / "en", data),
        (data, data / "en"),
        (data, tmp_path / "link"),
        (data, twin),
    ]:
        result = predict(source=source, output=output)
        assert (result.exit_code, "overwrite" in result.stderr) == (2, True)
    assert planted.files_of(data) == planted.files_of(twin) == planted.files_of(unseen)


def test_other_files_are_kept_and_leftover_answers_reported(predict, tmp_path):
    (tmp_path / "out" / "en").mkdir(parents=True)
    (tmp_path / "out" / "tira.log").write_text("kept")
    (tmp_path / "out" / "en" / "old.xml").write_text('<author id="old" lang="en" type="I"/>')
    assert "old.xml" in predict().stderr
    assert (tmp_path / "out" / "tira.log").read_text() == "kept"


def test_a_full_disk_leaves_only_whole_answers(predict, tmp_path, trained, monkeypatch):
    trained("ngram")
    written, write = [], Path.write_bytes

    def filling(path, content):
        assert path.parent == tmp_path / "out"
        written.append(path)
        if len(written) > 3:
            write(path, content[:5])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", filling)
    result = predict()
    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert [content[-3:] for content in planted.files_of(tmp_path / "out").values()] == [
        b"/>\n"
    ] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fold", "4"], "folds 0 to 3"),
        (["--members", "ce"], "no member 'ce'"),
        (["-m", "compcat"], "shipped models"),
        (["-i", "nowhere"], "no such file"),
    ],
)
def test_nothing_is_done_after_a_wrong_option(predict, tmp_path, options, message):
    result = predict(*options)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def transformer(manifest):
    return manifest["languages"]["en"]["recipe"]["systems"]["transformer"]


MEMBER = "en/transformer/fold0-ce.safetensors"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / MEMBER).unlink(), "fold0-ce.safetensors: No such file"),
        (
            lambda folder: (folder / MEMBER).write_bytes(
                (folder / MEMBER).read_bytes()[:-2] + b"zz"
            ),
            "damaged",
        ),
        (lambda folder: (folder / "manifest.json").write_text("{"), "damaged"),
        (
            lambda folder: edit_manifest(folder, lambda it: it.update(format_version=99)),
            "upgrade irostereo",
        ),
        (
            lambda folder: edit_manifest(folder, lambda it: it["files"].update({"../x": "0"})),
            "damaged",
        ),
        (
            lambda folder: edit_manifest(folder, lambda it: transformer(it).update(head_size=7)),
            "does not match",
        ),
        (
            lambda folder: edit_manifest(folder, lambda it: transformer(it).update(scheme="plain")),
            "would drift",
        ),
        (
            lambda folder: edit_manifest(
                folder, lambda it: it["languages"]["en"].update(systems={})
            ),
            "damaged",
        ),
    ],
)
def test_a_damaged_model_is_an_error(trained, unseen, tmp_path, damage, message):
    folder = shutil.copytree(trained("compact"), tmp_path / "model")
    damage(folder)
    with pytest.raises(ModelError, match=message):
        irostereo.load(folder).predict(unseen)


def test_tiras_variables_stand_in_for_the_options_and_ngram_needs_no_torch(
    trained, unseen, tmp_path
):
    variables = {
        "inputDataset": str(unseen),
        "outputDir": str(tmp_path),
        "IROSTEREO_MODEL": str(trained("ngram")),
    }
    command = [sys.executable, "-X", "importtime", planted.ROOT / "predict.py"]
    result = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    imported = {line.rsplit("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "transformers", "sklearn"}
    assert len(list((tmp_path / "en").iterdir())) == 12


def test_a_report_names_an_unreadable_file_but_not_its_folders(predict, data, tmp_path):
    (data / "en" / "cut.xml").write_text("<author>")
    assert predict("--report", tmp_path / "page.html").exit_code == 1
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "cut.xml" in page
    assert tmp_path.name not in page
