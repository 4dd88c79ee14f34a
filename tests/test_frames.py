"""Data in memory, frames out, and a model that is saved only when asked."""

import copy
import csv
import gc
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.data.options import TableOptions
from irostereo.errors import DataError, OutputError, RecipeError
from tests import planted

FORMS = {
    "pandas": pd.DataFrame,
    "indexed": lambda rows: pd.DataFrame(rows).set_index("author"),
    "categories": lambda rows: pd.DataFrame(rows).astype("category"),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "pyarrow": pa.Table.from_pylist,
    "records": iter,
    "columns": lambda rows: pd.DataFrame(rows).to_dict("list"),
}


def timelines(source, **options):
    entries = open_dataset(source, TableOptions(**options))[0].entries
    return {entry.id: entry.read().tweets for entry in entries}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_trains_and_predicts_as_the_folder_does(form, dataset, trained):
    rows, from_folder = planted.rows_of(dataset), irostereo.load(trained("ngram"))
    model = irostereo.train(FORMS[form](rows), recipe="ngram")
    assert model.manifest.files == from_folder.manifest.files
    assert model.predict(FORMS[form](rows)) == from_folder.predict(dataset)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "@A", "7", "NA", None]),
            st.sampled_from(["hi", "hi, you", "RT @b: no", "nan", "é\nè", None]),
        ),
        max_size=8,
    ),
    st.sampled_from([pd.DataFrame, pl.DataFrame, lambda rows: pd.DataFrame(rows, dtype="string")]),
)
def test_a_frame_has_the_authors_of_its_parquet_file(tmp_path_factory, cells, frame):
    rows = [{"User ID": author, "text": text} for author, text in [("z", "first"), *cells]]
    path = tmp_path_factory.mktemp("table") / "t.parquet"
    pl.DataFrame(rows).write_parquet(path)
    assert timelines(frame(rows)) == timelines(path)


def test_the_ways_that_pandas_holds_a_table():
    expected = {"7": ("one", "two")}
    headless = pd.DataFrame(
        [[pd.Timestamp(0), 7.0, "one"], [pd.NaT, 7.0, "two"], [None, None, "x"]]
    )
    assert timelines(headless, author_column=2, text_column=3) == expected
    for kind in (list, tuple, np.array):
        assert (
            timelines(pd.DataFrame({"author": [7], "tweets": [kind(["one", "two"])]})) == expected
        )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"who": ["a"], "said": ["b"]}), "the columns are who, said"),
        (pd.DataFrame([["a", "b", "c"]], columns=["author", "text", "text"]), "'text' 2 times"),
        (pd.DataFrame({"author": [], "text": []}), "no tweets"),
        ([["a tweet"]], "not list of list"),
        (7, "not int"),
    ],
)
def test_unusable_data_is_explained(source, message):
    with pytest.raises(DataError, match=message):
        irostereo.load("ngram").predict(source)


def test_a_mapping_trains_with_labels(dataset, trained):
    labels = pd.Series(planted.truth_of(dataset) | {"new": None, "elsewhere": "I"})
    model = irostereo.train(timelines(dataset) | {"new": ["rain"]}, labels=labels, recipe="ngram")
    assert model.manifest.files == irostereo.load(trained("ngram")).manifest.files
    assert "-i DATASET" in model.manifest.command
    with pytest.raises(DataError, match="`labels`"):
        irostereo.train(timelines(dataset), recipe="ngram")


@pytest.mark.parametrize("backend", [None, "polars", "pyarrow"])
def test_a_frame_of_predictions_is_the_scores_file(backend, run, tmp_path):
    run("predict", "-i", planted.SAMPLE, "-m", "ngram", "--scores", tmp_path / "s.csv")
    with (tmp_path / "s.csv").open() as file:
        written = list(csv.DictReader(file))
    frame = irostereo.to_frame(irostereo.load("ngram").predict(planted.SAMPLE), backend)
    assert type(frame).__module__.startswith(backend or "pandas")
    rows = pa.table(frame).to_pylist()
    assert list(rows[0]) == list(written[0])
    assert [(row["id"], row["label"], f"{row['p_I']:.4f}") for row in rows] == [
        (row["id"], row["label"], row["p_I"]) for row in written
    ]
    with pytest.raises(RecipeError, match="backend"):
        irostereo.to_frame([], "excel")


def test_an_unsaved_model_is_kept_by_save_or_a_pickle_alone(dataset, unseen, trained, tmp_path):
    model = irostereo.train(dataset, recipe="ngram")
    answers, folder = model.predict(unseen), model.folder
    model.save(tmp_path / "m")
    assert planted.files_of(tmp_path / "m").keys() == planted.files_of(trained("ngram")).keys()
    with pytest.raises(OutputError, match="finished model"):
        model.save(tmp_path / "m")
    with pytest.raises(OutputError, match="not a model"):
        model.save(tmp_path, overwrite=True)
    irostereo.load(tmp_path / "m").save(tmp_path / "m", overwrite=True)
    pickled, copied = pickle.dumps(model), copy.deepcopy(model)
    del model
    gc.collect()
    assert not folder.parent.exists()
    for kept in (irostereo.load(tmp_path / "m"), pickle.loads(pickled), copied):
        assert kept.predict(unseen) == answers


def test_names_and_results_print_usefully(trained):
    assert {"AuthorProfiler", "load", "to_frame", "train"} <= set(dir(irostereo))
    model = irostereo.load(trained("ngram"))
    assert "I, NI; 24 authors; held-out accuracy for type 1.0000 (95% interval 0.862" in repr(model)
    assert repr(model.predict({"a": ["#URL#"]})[0]).endswith(
        "probabilities={'I': 0.500, 'NI': 0.500}, too_short=True)"
    )


def test_predicting_from_files_imports_no_frame_library(trained, dataset):
    code = (
        "import irostereo, sys; irostereo.load(sys.argv[1]).predict(sys.argv[2]);"
        "print({'narwhals', 'pandas', 'polars', 'scipy', 'sklearn', 'tqdm'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, trained("ngram"), dataset]
    assert subprocess.check_output(command, text=True) == "set()\n"
